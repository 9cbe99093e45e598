package assemble

import (
	"cmp"
	"slices"

	"github.com/hmz/hmz/internal/fact"
)

// joinWaits gives what a hook said of a wait to the source that also timed it.
func (t *turn) joinWaits() {
	for _, hook := range t.items {
		if hook.Kind != fact.Wait || hook.Source != fact.FromHook {
			continue
		}
		i := slices.IndexFunc(t.items, hook.isSameWait)
		if i < 0 {
			continue
		}

		timed := t.items[i]
		if timed.Name == "" {
			timed.Name = hook.Name
			timed.Title = cmp.Or(hook.Title, timed.Title)
		}
		timed.Detail = cmp.Or(timed.Detail, hook.Detail)
		timed.Source |= fact.FromHook
		hook.discarded = true
	}
	t.items = slices.DeleteFunc(t.items, isDiscarded)
}

// isSameWait reports whether another source's item is the wait that a hook reported.
func (it *item) isSameWait(other *item) bool {
	if other.Kind != fact.Wait || other.Source&fact.FromHook != 0 || !agree(it.Name, other.Name) {
		return false
	}
	return elapsed(it.Start, other.Start) <= clockSlack && (other.End == 0 || other.End > it.Start)
}

// agree reports whether two texts are equal, or either is not known.
func agree(a, b string) bool { return a == "" || b == "" || a == b }

// closeWaits ends each open wait at the first sign that the person has answered.
func (t *turn) closeWaits() {
	for _, wait := range t.items {
		willReportItsEnd := wait.Is(fact.Announced) && t.End == 0
		if wait.Kind == fact.Wait && wait.End == 0 && !willReportItsEnd {
			t.closeWait(wait)
		}
	}
}

func (t *turn) closeWait(wait *item) {
	answeredBy := func(at int64) {
		if at >= wait.Start && (wait.End == 0 || at < wait.End) {
			wait.End = at
		}
	}

	if t.End != 0 {
		answeredBy(max(t.End, wait.Start))
	}
	for _, it := range t.items {
		switch {
		case it.Kind == fact.Request && it.isWork():
			answeredBy(it.Start - 1)
		case it.Kind == fact.Wait && it.Source != fact.FromHook && it != wait:
			answeredBy(it.End)
		case it.Kind == fact.Tool && (wait.Name == "" || wait.Name == it.Name) && agree(wait.Title, it.Title):
			answeredBy(it.End)
		}
	}
}

// holdOpen makes a turn last as long as a wait that began as it ended, such as for the approval of its plan.
func (t *turn) holdOpen() {
	for _, it := range t.items {
		switch {
		case !it.Is(fact.HoldsTurn):
		case it.End == 0:
			t.End = 0
		case t.End != 0:
			t.End = max(t.End, it.End)
		}
	}
}
