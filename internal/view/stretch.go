package view

import (
	"cmp"
	"math"
	"path"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/assemble"
)

// A Stretch is a whole run, or the work of another group between two silences.
type Stretch struct {
	Group
	First, Last int64
}

// ID is the run's id, or a name made of the group's and the stretch's start.
func (s Stretch) ID() string {
	if s.Kind == Run {
		return s.Name
	}
	return path.Base(strings.ReplaceAll(s.Name, `\`, "/")) + time.Unix(0, s.First).UTC().Format("@20060102-150405")
}

// Range holds the stretch and nothing else of its group.
func (s Stretch) Range() assemble.TimeRange {
	if s.Kind == Run {
		return assemble.TimeRange{}
	}
	return assemble.TimeRange{From: max(s.First-assemble.IdleGap/2, 0), To: s.Last + assemble.IdleGap/2}
}

// Stretches lists those of each group, earliest first.
func Stretches(shares []*assemble.SessionSummary) map[Group][]Stretch {
	return StretchesBy(shares, math.MaxInt64)
}

// StretchesBy is Stretches without what is dated in the future.
func StretchesBy(shares []*assemble.SessionSummary, now int64) map[Group][]Stretch {
	groups := map[Group][]Stretch{}
	for _, s := range shares {
		group := GroupOf(&s.Labels)
		groups[group] = appendActivity(groups[group], group, s)
	}
	for group, busy := range groups {
		busy = slices.DeleteFunc(busy, func(s Stretch) bool { return IsFuture(s.First, now) })
		for i := range busy {
			if IsFuture(busy[i].Last, now) {
				busy[i].Last = busy[i].First
			}
		}
		slices.SortFunc(busy, func(a, b Stretch) int { return cmp.Compare(a.First, b.First) })
		var joined []Stretch
		for _, next := range busy {
			if i := len(joined) - 1; i >= 0 && (group.Kind == Run || next.First-joined[i].Last < assemble.IdleGap) {
				joined[i].Last = max(joined[i].Last, next.Last)
			} else {
				joined = append(joined, next)
			}
		}
		groups[group] = joined
		if len(joined) == 0 {
			delete(groups, group)
		}
	}
	return groups
}

// appendActivity adds the times at which a share was at work. A session that was
// only opened has none.
func appendActivity(busy []Stretch, group Group, s *assemble.SessionSummary) []Stretch {
	from := len(busy)
	for i, t := range s.Turns {
		if t.End == 0 && i == len(s.Turns)-1 {
			t.End = s.Last
		}
		busy = append(busy, Stretch{group, t.Start, max(t.Start, t.End)})
	}
	turns := busy[from:]
	for _, u := range s.Usage {
		first := max(u.Bucket, s.First)
		last := min(u.Bucket+assemble.UsageBucket-1, s.Last)
		if i := sort.Search(len(turns), func(i int) bool { return turns[i].First > last }); i == 0 || turns[i-1].Last < first {
			busy = append(busy, Stretch{group, first, max(first, last)})
		}
	}
	if len(busy) == from && (s.Session == "" || len(s.Tools)+len(s.Outcomes)+len(s.Messages)+len(s.Todos)+len(s.Tasks) > 0) {
		busy = append(busy, Stretch{group, s.First, s.Last})
	}
	return busy
}
