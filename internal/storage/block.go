package storage

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/hmz/hmz/internal/fact"
)

type scratch struct{ heads, bodies, packed []byte }

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// IDOf hashes the name of a stream or a link.
func IDOf(name string) ID { return ID(xxhash.Sum64String(name)) }

// Pack turns facts into one block for each stream.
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
		blocks[i] = pack(IDOf(name), streams[name])
		blocks[i].Links = linksOf(name, streams[name])
	}
	return blocks
}

func pack(stream ID, facts []*fact.Fact) Block {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	compress := func(data []byte) []byte {
		s.packed = deflate(s.packed, data)
		return slices.Clone(s.packed)
	}
	s.heads, s.bodies = fact.Encode(s.heads[:0], s.bodies[:0], facts)
	block := Block{Stream: stream, Metadata: compress(s.heads)}
	if slices.ContainsFunc(facts, func(f *fact.Fact) bool { return f.Content != fact.Content{} }) {
		block.Content = compress(s.bodies)
	}
	for _, f := range facts {
		block.Last = max(block.Last, lastOf(f))
	}
	return block
}

func lastOf(f *fact.Fact) int64 { return max(f.Start, f.End, f.At, f.Seen) }

// Date makes the blocks that name a time in the future age from when they were written.
// A wrong clock would otherwise keep them from every pruning.
func Date(blocks []Block, written int64) {
	now := time.Now()
	for i := range blocks {
		if blocks[i].Last > now.UnixNano() && IsPlausible(now) {
			blocks[i].Last = min(written, now.UnixNano())
		}
	}
}

// IsPlausible reports whether this machine's clock can be right. One that says a time
// before hmz was written has been reset, and would make all work seem to be in the future.
func IsPlausible(now time.Time) bool { return now.Year() >= 2026 }

// Merge packs the facts of some blocks of one stream as one, without its links.
func Merge(blocks []Block) (Block, error) {
	facts, err := Unpack(nil, blocks)
	if err != nil {
		return Block{}, err
	}
	merged := pack(blocks[0].Stream, pointersTo(facts))
	merged.Last = slices.MaxFunc(blocks, func(a, b Block) int { return cmp.Compare(a.Last, b.Last) }).Last
	return merged, nil
}

// WithoutText is the block with no prompts, answers, titles or other text, and
// whether it had any. It keeps the block's links and age.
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
	return b.holding(facts), hadText, nil
}

// holding is a block of other facts with b's stream, links and age.
func (b *Block) holding(facts []fact.Fact) Block {
	block := pack(b.Stream, pointersTo(facts))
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

func linksOf(stream string, facts []*fact.Fact) []ID {
	var links []ID
	before := new(fact.Fact).Links()
	for _, f := range facts {
		for i, name := range f.Links() {
			if name != "" && name != stream && name != before[i] {
				links = append(links, IDOf(name))
				before[i] = name
			}
		}
	}
	slices.Sort(links)
	return slices.Compact(links)
}

// Nodes lists, sorted, every name through which the facts join a family.
func Nodes(facts []fact.Fact) []ID { return linksOf("", pointersTo(facts)) }

// Inflate appends the block's encoded facts to heads and bodies.
func (b *Block) Inflate(heads, bodies []byte) (_, _ []byte, err error) {
	if b.Plain {
		return append(heads, b.Metadata...), append(bodies, b.Content...), nil
	}
	heads, err = Inflate(heads, b.Metadata)
	if err == nil {
		bodies, err = Inflate(bodies, b.Content)
	}
	return heads, bodies, err
}

// Unpack appends the facts of blocks to facts.
func Unpack(facts []fact.Fact, blocks []Block) (_ []fact.Fact, err error) {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	// Facts are large, so all are counted before any is decoded.
	count := 0
	starts := make([][2]int, len(blocks)+1)
	s.heads = s.heads[:0]
	s.bodies = s.bodies[:0]
	for i := range blocks {
		s.heads, s.bodies, err = blocks[i].Inflate(s.heads, s.bodies)
		if err != nil {
			return nil, err
		}
		count += fact.Count(s.heads[starts[i][0]:])
		starts[i+1] = [2]int{len(s.heads), len(s.bodies)}
	}
	facts = slices.Grow(facts, count)
	for i := range blocks {
		from := starts[i]
		to := starts[i+1]
		facts, err = fact.Decode(facts, string(s.heads[from[0]:to[0]]), string(s.bodies[from[1]:to[1]]))
		if err != nil {
			return nil, err
		}
	}
	return facts, nil
}
