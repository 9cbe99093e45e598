package assemble

import (
	"time"

	"github.com/hmz/hmz/internal/fact"
)

// How far outside its parent a span may begin before their clocks are taken to disagree.
const (
	earlyStart = 5 * time.Second
	lateStart  = time.Minute // Work may be queued for a while.
)

// skew is how far an item's clock must be from its parent's. Nothing begins before what
// caused it. A late start says something only of a subagent, or of another machine's work.
func (it *item) skew() time.Duration {
	parent := it.parent
	if parent == nil || it.Source&parent.Source&fact.FromSpan == 0 {
		return 0
	}
	if early := elapsed(it.Start, parent.Start); early > earlyStart {
		return early
	}

	isSubagent := it.Kind == fact.Turn && !it.Is(fact.Advisor) && !parent.Is(fact.Person)
	isRemote := it.Host != "" && parent.Host != "" && it.Host != parent.Host
	if late := elapsed(parent.End, it.Start); (isSubagent || isRemote) && parent.End != 0 && late > lateStart {
		return late
	}
	return 0
}

// noteSkews marks the turns in which clocks disagree.
func (a *assembler) noteSkews() {
	for _, it := range a.items {
		if it.turn != nil {
			it.turn.skew = max(it.turn.skew, it.skew())
		}
	}
}
