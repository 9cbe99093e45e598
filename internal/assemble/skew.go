package assemble

import (
	"time"

	"github.com/hmz/hmz/internal/fact"
)

// How far outside its parent a span may begin before their clocks are taken to disagree.
const (
	earlyStart = int64(5 * time.Second)
	lateStart  = int64(time.Minute) // Work may be queued for a while.
)

// skew is how far an item's clock must be from its parent's. Nothing begins before what
// caused it. A late start says something only of a subagent, or of another machine's work.
func (it *Item) skew() int64 {
	parent := it.Parent
	if parent == nil || it.Source&parent.Source&fact.FromSpan == 0 {
		return 0
	}
	if early := parent.Start - it.Start; early > earlyStart {
		return early
	}
	isAwaited := it.Kind == fact.Turn && !it.Is(fact.Advisor) && !parent.Is(fact.Person) || it.Host != "" && parent.Host != "" && it.Host != parent.Host
	if late := it.Start - parent.End; isAwaited && parent.End != 0 && late > lateStart {
		return late
	}
	return 0
}

// noteSkews marks the turns in which clocks disagree.
func (f *folding) noteSkews() {
	for _, it := range f.items {
		if it.Turn != nil {
			it.Turn.Skew = max(it.Turn.Skew, it.skew())
		}
	}
}
