package storage

import (
	"cmp"
	"context"
	"strings"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// A Reading sets the facts of a file that is read from its start against those that are stored.
//
// What the same version of the reader has stored before is left out, whichever file or machine it
// came from. So a file that is touched, moved, or rewritten with one more message adds only what is
// new, and one that is truncated removes nothing.
//
// What an older version said is replaced, by Store.Replace, once the file has been read:
//
//   - If the file still holds all that a generation was read from (see Source.Since), that
//     generation goes whole. This is how a mended reader takes something back.
//   - Other older facts may be of lines that are gone, and are then the only record of that work.
//     They go only if the file has them still; see outdated.go.
//
// Facts from receivers, and from other readers, are never touched.
type Reading struct {
	Source Source

	// Former are the streams in which earlier generations of the file have facts.
	Former []ID
	// Incomplete says that the file could not be read to its end, so no generation goes whole.
	Incomplete bool
	// LostUpto is the time up to which the file has lost its facts, which therefore stay.
	LostUpto model.Time
	// Partial says that the reading did not begin at the start of the file, so it replaces nothing.
	Partial bool
	// Renews says that another version has read the file before.
	Renews bool
	// Repairs says that the reading is to replace damaged blocks, also those that name no file or another.
	Repairs bool

	index    Index
	streams  map[ID]*storedStream
	replaces bool
	pruned   bool
	scratch  Fingerprinter
}

// A storedStream is what the store held of one stream when a Reading first met it.
type storedStream struct {
	known     map[uint64]bool // The fingerprints of the facts that need not be stored again.
	places    map[placeKey]model.Labels
	moves     map[string]moves // By session.
	tombstone Tombstone
	outdated  *outdatedFacts // Nil if there are none.
	replaced  bool           // It has blocks that may have to go.
	hasUsage  bool           // The reading has a request with usage in it, so the file is its transcript.
}

// A placeKey is a session, and with a workspace, its work in that folder.
type placeKey struct{ session, workspace string }

// NewReading begins a reading. The index is nil if the store is known to be empty.
func NewReading(index Index, source Source) *Reading {
	return &Reading{Source: source, index: index, streams: map[ID]*storedStream{}}
}

// Replaces reports whether the reading, as far as it has come, must be stored with Store.Replace.
func (r *Reading) Replaces() bool { return !r.Partial && (r.replaces || r.Renews) }

// MetPruned reports whether the file has work in a stream that was pruned.
func (r *Reading) MetPruned() bool { return r.pruned }

// Add takes the next facts of the file, and returns those that are not stored yet. It reuses the slice.
func (r *Reading) Add(ctx context.Context, facts []fact.Fact) ([]fact.Fact, error) {
	if r.index == nil {
		return facts, nil
	}
	if err := r.load(ctx, facts); err != nil {
		return nil, err
	}
	kept := 0
	for i := range facts {
		f := &facts[i]
		stream := r.streams[StreamOf(f)]
		stream.hasUsage = stream.hasUsage || isBilled(f)
		stream.keepPlace(f)
		stream.followMove(f, r.Source.Generation)
		if stream.outdated != nil {
			stream.outdated.restate(f)
		}
		if r.isStored(stream, f) {
			continue
		}
		if kept != i {
			facts[kept] = *f
		}
		kept++
	}
	clear(facts[kept:])
	return facts[:kept], nil
}

func isBilled(f *fact.Fact) bool { return f.Kind == fact.Request && f.Is(fact.HasUsage) }

func (r *Reading) isStored(stream *storedStream, f *fact.Fact) bool {
	if len(stream.known) == 0 {
		return false
	}
	if stream.known[r.scratch.Of(f)] {
		return true
	}
	if stream.tombstone.Content == 0 {
		return false
	}
	redacted := *f
	redacted.Redact()
	return stream.known[r.scratch.Of(&redacted)]
}

// load reads what is stored of the streams that the reading has not met before.
func (r *Reading) load(ctx context.Context, facts []fact.Fact) error {
	var unmet []ID
	for i := range facts {
		if id := StreamOf(&facts[i]); r.streams[id] == nil {
			r.streams[id] = new(storedStream)
			unmet = append(unmet, id)
		}
	}
	if len(unmet) == 0 {
		return nil
	}
	tombstones, err := r.index.Tombstones(ctx, unmet)
	if err != nil {
		return err
	}
	for id, tombstone := range tombstones {
		r.streams[id].tombstone = tombstone
		r.pruned = true
	}
	return r.index.Blocks(ctx, unmet, r.note)
}

// UnknownReader is the Reader of blocks that only say that a file is not understood. They are no history:
// any later generation that names their stream among its Former ones takes them back, even after a move.
const UnknownReader = "unknown"

// An age is how a stored block stands to a Reading.
type age uint8

const (
	unrelated  age = iota
	current        // This version of the reader wrote it.
	outdated       // An older one did.
	superseded     // An older one did, from lines that have all been read again.
	unsourced      // Format 1 did. Each of its facts has an age of its own.
)

func (r *Reading) ageOf(old *Source) age {
	isEarlier := old.hasFileOf(&r.Source) && old.Generation < r.Source.Generation
	isSameReader := old.Reader == r.Source.Reader && old.Person == r.Source.Person
	switch {
	case old.IsUnknown():
		return unsourced
	case old.File == "":
		return unrelated
	case old.Reader == UnknownReader && old.Generation < r.Source.Generation:
		return superseded
	case isEarlier && old.Generation >= r.Source.Since:
		return superseded
	case isSameReader && old.Version == r.Source.Version:
		return current
	case isSameReader && (isEarlier || old.Version < r.Source.Version):
		return outdated
	}
	return unrelated
}

// isOutdated reports whether an older reader wrote a fact of a block of some age.
func (r *Reading) isOutdated(f *fact.Fact, blockAge age) bool {
	if blockAge == unsourced {
		return f.Source == fact.FromTranscript && f.Version < r.Source.Version
	}
	return blockAge == outdated || blockAge == superseded
}

// note learns what a stored block says.
func (r *Reading) note(b Block) {
	blockAge := r.ageOf(&b.Source)
	if blockAge == unrelated {
		return
	}
	stream := r.streams[b.Stream]
	facts, damage := Unpack(nil, []Block{b})
	replaced := damage != nil || blockAge == superseded && len(facts) > 0
	for i := range facts {
		f := &facts[i]
		stream.notePlace(f)
		stream.noteOpening(f, b.Source.Generation)
		if !r.isOutdated(f, blockAge) {
			if stream.known == nil {
				stream.known = map[uint64]bool{}
			}
			stream.known[r.scratch.Of(f)] = true
			continue
		}
		if stream.outdated == nil {
			stream.outdated = newOutdatedFacts()
		}
		stream.outdated.add(f)
		replaced = replaced || f.Kind != fact.Session
	}
	stream.replaced = stream.replaced || replaced
	r.replaces = r.replaces || replaced
}

// notePlace remembers the labels that a session was given when it was first read, which its file does not hold.
func (s *storedStream) notePlace(f *fact.Fact) {
	if f.Kind != fact.Session || f.Source != fact.FromTranscript {
		return
	}
	if s.places == nil {
		s.places = map[placeKey]model.Labels{}
	}
	// The texts are copied, so that they do not keep their block in memory.
	session := placeKey{session: strings.Clone(f.Session)}
	if s.places[session].Host == "" {
		s.places[session] = model.Labels{Host: strings.Clone(f.Host)}
	}
	work := placeKey{session.session, strings.Clone(f.Workspace)}
	if work != session && s.places[work].Project == "" {
		s.places[work] = model.Labels{Project: strings.Clone(f.Project), Checkout: strings.Clone(f.Checkout), Main: strings.Clone(f.Main)}
	}
}

// keepPlace gives a session those labels again: the host may have been renamed since, or the checkout deleted.
func (s *storedStream) keepPlace(f *fact.Fact) {
	if f.Kind != fact.Session || f.Source != fact.FromTranscript {
		return
	}
	f.Host = cmp.Or(s.places[placeKey{session: f.Session}].Host, f.Host)
	if first := s.places[placeKey{f.Session, f.Workspace}]; first.Project != "" {
		f.Project = first.Project
		f.Main = cmp.Or(first.Main, f.Main)
		f.Checkout = first.Checkout
	}
}
