package storage

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// outdatedFacts is what an older reader said in one stream, when it is not known which lines it
// said that of. It tells the facts that a new reading replaces from those of lines that are gone.
//
// A thing is restated if the reading has its key. It is also restated if the reading has a thing of
// the same kind that ends at the same instant, under a key that it did not have: the mended reader
// keys it differently.
//
// Format 1 did not record which file a fact came from, so nothing but this can take one back. There
// a fact also goes if the reading passed over its time without restating it, unless the file has
// plainly lost lines: a request that its vendor named is missing from the same stretch.
//
// The facts that describe a session always stay, since several files may each know a part. For
// the same reason a file that is not the stream's transcript replaces only what would else count twice.
type outdatedFacts struct {
	endings  map[ending][]thing   // The old things that end so.
	named    map[thing]model.Time // The old requests that have a stable id, and when they end.
	hasUsage bool

	// Of the reading.
	stated, rekeyed map[thing]bool
	kinds           map[fact.Kind]bool
	first, last     model.Time
	lostLines       func() bool // Valid once the reading has ended.
}

// A thing is what some facts are about. One with no key is known by its time.
type thing struct {
	kind fact.Kind
	key  uint64
}

type ending struct {
	kind fact.Kind
	at   model.Time
}

func thingOf(f *fact.Fact) thing {
	if f.Key == "" {
		return thing{f.Kind, uint64(latestTime(f))}
	}
	return thing{f.Kind, uint64(IDOf(f.Key))}
}

func newOutdatedFacts() *outdatedFacts {
	o := &outdatedFacts{
		endings: map[ending][]thing{},
		named:   map[thing]model.Time{},
		stated:  map[thing]bool{},
		rekeyed: map[thing]bool{},
		kinds:   map[fact.Kind]bool{fact.UnreadLine: true}, // A mended reader may read every line.
		first:   math.MaxInt64,
	}
	o.lostLines = sync.OnceValue(func() bool {
		for request, at := range o.named {
			if !o.stated[request] && !o.rekeyed[request] && o.spans(at) {
				return true
			}
		}
		return false
	})
	return o
}

// add notes a stored fact.
func (o *outdatedFacts) add(f *fact.Fact) {
	at := latestTime(f)
	if f.Kind == fact.Session || at == 0 {
		return
	}
	end := ending{f.Kind, at}
	o.endings[end] = append(o.endings[end], thingOf(f))
	o.hasUsage = o.hasUsage || isBilled(f)
	if isBilled(f) && !f.Is(fact.NoStableID) {
		o.named[thingOf(f)] = at
	}
}

// restate notes a fact of the reading.
func (o *outdatedFacts) restate(f *fact.Fact) {
	if f.Kind == fact.Session {
		return
	}
	o.kinds[f.Kind] = true
	o.stated[thingOf(f)] = true
	at := latestTime(f)
	if at == 0 {
		return
	}
	o.first = min(o.first, at, cmp.Or(model.Time(f.Start), at))
	o.last = max(o.last, at)
	if same := o.endings[ending{f.Kind, at}]; !slices.Contains(same, thingOf(f)) {
		for _, old := range same {
			o.rekeyed[old] = true
		}
	}
}

func (o *outdatedFacts) spans(at model.Time) bool { return o.first <= at && at <= o.last }

func (o *outdatedFacts) isRestated(f *fact.Fact) bool {
	return o.stated[thingOf(f)] || o.rekeyed[thingOf(f)]
}

func (o *outdatedFacts) hasLostItsKey(f *fact.Fact) bool {
	return o.rekeyed[thingOf(f)] && !o.stated[thingOf(f)]
}

func (o *outdatedFacts) isPassedOver(f *fact.Fact) bool {
	return o.kinds[f.Kind] && o.spans(latestTime(f)) && !o.lostLines()
}
