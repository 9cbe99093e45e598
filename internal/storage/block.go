package storage

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// buffers are reused from one block to the next.
type buffers struct{ metadata, content, packed []byte }

var bufferPool = sync.Pool{New: func() any { return new(buffers) }}

// IDOf hashes the name of a stream or a link.
func IDOf(name string) ID { return ID(xxhash.Sum64String(name)) }

// Of is the node of that name among a user's, so that no tree has the work of two users. The hash is a
// strong one, since nobody may find a name that leads into another's tree.
func (id ID) Of(user string) ID {
	if user == "" {
		return id
	}
	sum := sha256.Sum256(binary.LittleEndian.AppendUint64([]byte(user), uint64(id)))
	return ID(binary.LittleEndian.Uint64(sum[:]))
}

// StreamOf is the stream that a fact is stored in.
func StreamOf(f *fact.Fact) ID { return IDOf(f.Stream()).Of(f.User) }

// Pack turns the facts of one user into one block for each stream.
func Pack(facts []fact.Fact) []Block {
	var names []string
	streams := map[string][]*fact.Fact{}
	for i := range facts {
		name := facts[i].Stream()
		stream, known := streams[name]
		if !known {
			names = append(names, name)
		}
		streams[name] = append(stream, &facts[i])
	}
	blocks := make([]Block, len(names))
	for i, name := range names {
		blocks[i] = pack(StreamOf(streams[name][0]), streams[name])
		blocks[i].Links = linksOf(name, streams[name])
	}
	return blocks
}

func pack(stream ID, facts []*fact.Fact) Block {
	buf := bufferPool.Get().(*buffers)
	defer bufferPool.Put(buf)
	compress := func(data []byte) []byte {
		buf.packed = deflate(buf.packed, data)
		return slices.Clone(buf.packed)
	}
	buf.metadata, buf.content = fact.Encode(buf.metadata[:0], buf.content[:0], facts)
	block := Block{Stream: stream, Metadata: compress(buf.metadata)}
	if slices.ContainsFunc(facts, (*fact.Fact).HasContent) {
		block.Content = compress(buf.content)
		block.Filter = filterOf(facts, len(buf.content))
	}
	for _, f := range facts {
		block.Last = max(block.Last, latestTime(f))
	}
	return block
}

func latestTime(f *fact.Fact) model.Time { return model.Time(max(f.Start, f.End, f.At, f.Seen)) }

// Date sets the Last of each block that names a future time to when it was written.
// A producer's wrong clock would otherwise exempt the block from retention.
func Date(blocks []Block, written model.Time) {
	now := time.Now()
	for i := range blocks {
		if blocks[i].Last > model.TimeOf(now) && ClockIsPlausible(now) {
			blocks[i].Last = min(written, model.TimeOf(now))
		}
	}
}

// ClockIsPlausible reports whether this machine's clock can be right. One that says a time
// before hmz was written has been reset, and would make all work seem to be in the future.
func ClockIsPlausible(now time.Time) bool { return now.Year() >= 2026 }

// Merge packs the facts of one or more blocks of one stream and source as one block, with no Links.
func Merge(blocks []Block) (Block, error) {
	facts, err := Unpack(nil, blocks)
	if err != nil {
		return Block{}, err
	}
	merged := pack(blocks[0].Stream, pointersTo(facts))
	latest := slices.MaxFunc(blocks, func(a, b Block) int { return cmp.Compare(a.Last, b.Last) })
	merged.Last = latest.Last
	merged.Source = blocks[0].Source
	return merged, nil
}

// WithoutText returns the block with no prompts, answers, titles or other text, and
// reports whether it had any. Links and Last are kept.
func (b *Block) WithoutText() (_ Block, hadText bool, err error) {
	facts, err := Unpack(nil, []Block{*b})
	if err != nil {
		return Block{}, false, err
	}
	for i := range facts {
		before := facts[i]
		facts[i].Redact()
		hadText = hadText || facts[i] != before
	}
	return b.withFacts(facts), hadText, nil
}

// withFacts returns a block of the given facts with b's Stream, Source, Links and Last.
func (b *Block) withFacts(facts []fact.Fact) Block {
	block := pack(b.Stream, pointersTo(facts))
	block.Source = b.Source
	block.Links = b.Links
	block.Last = b.Last
	return block
}

func pointersTo(facts []fact.Fact) []*fact.Fact {
	pointers := make([]*fact.Fact, len(facts))
	for i := range facts {
		pointers[i] = &facts[i]
	}
	return pointers
}

// linksOf returns, sorted, the nodes other than the stream that the facts name.
func linksOf(stream string, facts []*fact.Fact) []ID {
	var links []ID
	previous := new(fact.Fact).Links() // Neighbouring facts mostly have the same links.
	for _, f := range facts {
		for i, name := range f.Links() {
			if name != "" && name != stream && name != previous[i] {
				links = append(links, IDOf(name).Of(f.User))
				previous[i] = name
			}
		}
	}
	slices.Sort(links)
	return slices.Compact(links)
}

// Inflate appends the block's encoded facts to metadata and content.
func (b *Block) Inflate(metadata, content []byte) (_, _ []byte, err error) {
	if b.Plain {
		return append(metadata, b.Metadata...), append(content, b.Content...), nil
	}
	metadata, err = Inflate(metadata, b.Metadata)
	if err == nil {
		content, err = Inflate(content, b.Content)
	}
	return metadata, content, err
}

// Unpack appends the facts of blocks to facts.
func Unpack(facts []fact.Fact, blocks []Block) (_ []fact.Fact, err error) {
	buf := bufferPool.Get().(*buffers)
	defer bufferPool.Put(buf)
	// Facts are large, so all are counted before any is decoded.
	count := 0
	type offsets struct{ metadata, content int }
	starts := make([]offsets, len(blocks)+1)
	buf.metadata = buf.metadata[:0]
	buf.content = buf.content[:0]
	for i := range blocks {
		buf.metadata, buf.content, err = blocks[i].Inflate(buf.metadata, buf.content)
		if err != nil {
			return nil, err
		}
		count += fact.Count(buf.metadata[starts[i].metadata:])
		starts[i+1] = offsets{len(buf.metadata), len(buf.content)}
	}

	facts = slices.Grow(facts, count)
	for i := range blocks {
		from := starts[i]
		to := starts[i+1]
		metadata := string(buf.metadata[from.metadata:to.metadata])
		content := string(buf.content[from.content:to.content])
		facts, err = fact.Decode(facts, metadata, content)
		if err != nil {
			return nil, err
		}
	}
	return facts, nil
}
