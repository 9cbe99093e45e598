package storage

import (
	"maps"
	"slices"

	"github.com/hmz/hmz/internal/fact"
)

// sift returns the facts of a stored block that stay, and reports whether any go.
func (r *Reading) sift(b Block) (rest []fact.Fact, changed bool) {
	blockAge := r.ageOf(&b.Source)
	if blockAge == unrelated {
		return nil, false
	}
	if blockAge == superseded && !r.Incomplete {
		return r.lostOf(b)
	}
	stream := r.streams[b.Stream]
	if stream == nil {
		return nil, false
	}
	facts, damage := Unpack(nil, []Block{b})
	if damage != nil {
		isRestored := b.Source.hasFileOf(&r.Source) || r.Repairs && stream.hasUsage
		return nil, isRestored && !r.Incomplete
	}
	old := stream.outdated
	// A file that only mentions a session, such as its parent's, does not stand for its transcript.
	if old == nil || old.hasUsage && !stream.hasUsage {
		return nil, false
	}
	count := len(facts)
	facts = slices.DeleteFunc(facts, func(f fact.Fact) bool {
		switch {
		case !r.isOutdated(&f, blockAge):
			return false
		case f.Kind == fact.UnreadLine && b.Source.hasFileOf(&r.Source) && !r.Incomplete && old.spans(latestTime(&f)):
			return true // The reading has stated again what it still does not understand.
		case !stream.hasUsage && !b.Source.hasFileOf(&r.Source):
			return old.hasLostItsKey(&f)
		}
		return old.isRestated(&f) || blockAge == unsourced && old.isPassedOver(&f)
	})
	return facts, len(facts) < count
}

// lostOf is sift for a superseded block.
func (r *Reading) lostOf(b Block) (rest []fact.Fact, changed bool) {
	if r.LostUpto == 0 {
		return nil, true
	}
	facts, damage := Unpack(nil, []Block{b})
	count := len(facts)
	facts = slices.DeleteFunc(facts, func(f fact.Fact) bool { return latestTime(&f) > r.LostUpto })
	return facts, damage != nil || len(facts) < count
}

// A Replacement is the finished readings of one call of Store.Replace, by the streams that they may change.
type Replacement map[ID][]*Reading

// ReplacementOf is for a backend's Replace.
func ReplacementOf(readings []*Reading) Replacement {
	replacement := Replacement{}
	for _, r := range readings {
		for id, stream := range r.streams {
			if stream.replaced || r.Renews {
				replacement[id] = append(replacement[id], r)
			}
		}
		for _, id := range r.Former {
			if r.streams[id] == nil {
				replacement[id] = append(replacement[id], r)
			}
		}
	}
	return replacement
}

// Streams lists, sorted, the streams whose blocks are to be passed to Apply.
func (p Replacement) Streams() []ID { return slices.Sorted(maps.Keys(p)) }

// Renewed lists the streams of the files that another version has read before.
func (p Replacement) Renewed() []ID {
	return slices.DeleteFunc(p.Streams(), func(stream ID) bool {
		return !slices.ContainsFunc(p[stream], func(r *Reading) bool { return r.Renews })
	})
}

// Apply reports whether a stored block is to be deleted. If some of its facts stay, rest holds them.
func (p Replacement) Apply(b Block) (rest []Block, deleted bool) {
	for _, r := range p[b.Stream] {
		facts, changed := r.sift(b)
		if !changed {
			continue
		}
		if len(facts) == 0 {
			return nil, true
		}
		b = b.withFacts(facts)
		rest = []Block{b}
	}
	return rest, rest != nil
}
