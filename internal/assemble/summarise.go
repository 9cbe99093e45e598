package assemble

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// UsageBucket is the grain of Usage.
const UsageBucket = int64(15 * time.Minute)

// maxMessages is how many of each share's messages a digest keeps.
const maxMessages = 200

// A TimeRange narrows a family in time. Bounds are inclusive, and zero means none.
type TimeRange struct {
	From, To int64 // Only what began between these counts.
	AsOf     int64 // What happened later is not known yet.
}

// Until is the last moment that the cut includes.
func (c TimeRange) Until() int64 {
	return min(cmp.Or(c.To, math.MaxInt64), cmp.Or(c.AsOf, math.MaxInt64))
}

// Holds reports whether a moment is within the cut.
func (c TimeRange) Holds(at int64) bool { return at >= c.From && at <= c.Until() }

// Meets reports whether any of a stretch of time is within the cut.
func (c TimeRange) Meets(first, last int64) bool { return last >= c.From && first <= c.Until() }

// End is an end as the cut knows it: zero if it is yet to come.
func (c TimeRange) End(end int64) int64 {
	if c.AsOf != 0 && end > c.AsOf {
		return 0
	}
	return end
}

// Sum is what the item adds to the totals.
func (c TimeRange) Sum(it *Item) (sum Sum) {
	switch {
	case !c.Holds(it.When()) || c.End(it.End) != it.End:
	case it.Counts():
		sum.Tokens = it.Tokens
		sum.Cost = it.Price.Cost
		if it.Kind == fact.Request {
			sum.Requests = 1
		}
		if !it.Price.Priced {
			sum.Unpriced = it.Tokens.Total()
			sum.Claimed = it.Cost
		}
	case it.Kind == fact.Request && it.Is(fact.Failed):
		sum.Failed = 1
	}
	return sum
}

// Blank is an empty share of the work that a turn belongs to.
func (t *Turn) Blank() *SessionSummary {
	s := t.In
	share := &SessionSummary{
		Labels: t.Labels, Session: s.ID, Type: s.Name, Title: s.Title, Workflow: s.Series,
		Advisor: s.Is(fact.Advisor), Person: t.Is(fact.Person),
	}
	if s.Launch != nil {
		share.Title = cmp.Or(share.Title, s.Launch.Title)
	}
	for up := s.Starter; up != nil; up = up.Starter {
		share.Lineage = append(share.Lineage, up.ID)
	}
	return share
}

// Summary sums up the family within a cut. It lists one by one the requests that
// ended since recentFrom.
func (f *SessionTree) Summary(cut TimeRange, recentFrom int64) *Summary {
	d := &Summary{RecentFrom: recentFrom}
	delegated := f.delegations(cut)
	for _, s := range f.Sessions {
		var shares []*SessionSummary
		var latest *SessionSummary
		for _, t := range s.Turns {
			i := slices.IndexFunc(shares, func(share *SessionSummary) bool { return share.Labels == t.Labels && share.Person == t.Is(fact.Person) })
			if i < 0 {
				i = len(shares)
				shares = append(shares, t.Blank())
			}
			if shares[i].add(t, cut, recentFrom) && (latest == nil || t.TurnKind != Synthetic) {
				latest = shares[i]
			}
		}
		if latest != nil {
			latest.Now = s.now(cut)
		}
		for _, share := range shares {
			share.Findings = s.signs(share, cut, f.prices, delegated[s])
		}
		d.Sessions = append(d.Sessions, shares...)
	}
	around := map[model.Labels]*SessionSummary{}
	for _, it := range f.Around {
		if end := cut.End(it.End); it.Start <= cut.Until() && (end == 0 || end >= cut.From) {
			if around[it.Labels] == nil {
				around[it.Labels] = &SessionSummary{Labels: it.Labels}
				d.Sessions = append(d.Sessions, around[it.Labels])
			}
			share := around[it.Labels]
			share.note(it, cut)
			if it.Kind == fact.Flow {
				share.Flows = append(share.Flows, Stretch{Start: it.Start, End: end, Name: it.Name, Title: it.Title, Detail: it.Detail})
			}
		}
	}
	d.Sessions = slices.DeleteFunc(d.Sessions, func(share *SessionSummary) bool { return share.First == 0 })
	for _, share := range d.Sessions {
		d.First = min(cmp.Or(d.First, share.First), share.First)
		d.Last = max(d.Last, share.Last)
		share.Messages = share.Messages[max(len(share.Messages)-maxMessages, 0):]
	}
	return d
}

// note widens the share's time to hold what is known of a thing.
func (s *SessionSummary) note(it *Item, cut TimeRange) {
	s.First = min(cmp.Or(s.First, it.Start), it.Start)
	s.Last = max(s.Last, it.Start, it.At, cut.End(it.End), min(it.Seen, cut.Until()))
}

// add counts a turn, and reports whether any of it is within the cut.
func (s *SessionSummary) add(t *Turn, cut TimeRange, recentFrom int64) (within bool) {
	within = t.TurnKind != Synthetic && cut.Meets(t.Start, t.Last)
	if within {
		entry := TurnEntry{Start: t.Start, End: cut.End(t.End), TurnKind: t.TurnKind, Earlier: t.Start < cut.From}
		if entry.End != 0 {
			entry.Status = t.Status
			if t.Is(fact.Failed) {
				entry.Status = cmp.Or(t.Status, model.StatusFailed)
			}
		}
		s.Turns = append(s.Turns, entry)
		s.Title = cmp.Or(s.Title, t.Title)
		s.Counted = s.Counted || t.TurnKind != Startup
		s.note(&Item{Fact: t.Fact}, cut)
	}
	if within {
		s.Skew = max(s.Skew, t.Skew)
	}
	if t.Failure != nil && cut.Holds(t.Failure.At) {
		s.Failure = t.Failure
	}
	for _, it := range t.Items {
		if !cut.Holds(it.When()) || it.Kind == fact.MetricPoint && !it.Counts() {
			continue
		}
		within = true
		s.note(it, cut)
		s.tally(it, cut)
		if sum := cut.Sum(it); sum != (Sum{}) {
			s.spend(it, &sum, recentFrom)
		}
	}
	s.Counted = s.Counted && !s.Advisor && !s.Person && !s.Metered
	return within
}

func (s *SessionSummary) spend(it *Item, sum *Sum, recentFrom int64) {
	key := Usage{Bucket: it.When() / UsageBucket * UsageBucket, Model: it.Price.Model, Purpose: it.Purpose}
	i := len(s.Usage) - 1
	for i >= 0 && (s.Usage[i].Bucket != key.Bucket || s.Usage[i].Model != key.Model || s.Usage[i].Purpose != key.Purpose) {
		i--
		if i >= 0 && s.Usage[i].Bucket < key.Bucket {
			i = -1 // Items come by time; a repeated row would only be summed again.
		}
	}
	if i < 0 {
		i = len(s.Usage)
		s.Usage = append(s.Usage, key)
	}
	s.Usage[i].Add(sum)
	s.Counted = true
	s.Metered = it.Is(fact.Sessionless)
	if it.Is(fact.Exclusive) {
		s.Exclusive++
	}
	if at := max(it.End, it.Start); at >= recentFrom && sum.Failed == 0 {
		s.Recent = append(s.Recent, Spend{at, key.Model, sum.Requests, sum.Tokens.Total(), sum.Tokens.Output, sum.Cost})
	}
}

func (s *SessionSummary) tally(it *Item, cut TimeRange) {
	ended := cut.End(it.End) != 0
	switch it.Kind {
	case fact.Tool:
		i := slices.IndexFunc(s.Tools, func(t ToolTally) bool { return t.Name == it.Name })
		if i < 0 {
			i = len(s.Tools)
			s.Tools = append(s.Tools, ToolTally{Name: it.Name})
		}
		s.Tools[i].Calls++
		if ended && it.Is(fact.Failed) {
			s.Tools[i].Errors++
		}
		s.Counted = true
	case fact.Handoff:
		s.Handoffs = append(s.Handoffs, Note{At: it.Start, From: cmp.Or(it.From, s.Agent), To: it.To})
	case fact.Message:
		note := Note{At: it.Start, From: it.Sender(), To: it.To, Text: it.Title}
		if it.Is(fact.Failed) {
			note.Error = cmp.Or(it.Detail, "not delivered")
		}
		s.Messages = append(s.Messages, note)
	case fact.UnreadLine:
		s.Unread++
	}
	if key, ok := it.Outcome(); ok && ended {
		i := slices.IndexFunc(s.Outcomes, func(o OutcomeTally) bool { o.Count = 0; return o == key })
		if i < 0 {
			i = len(s.Outcomes)
			s.Outcomes = append(s.Outcomes, key)
		}
		s.Outcomes[i].Count++
	}
}

// Sender names who sent a message.
func (it *Item) Sender() string {
	if it.Turn.In.Starter != nil {
		return cmp.Or(it.From, it.Turn.In.Title, it.Turn.In.Name, it.Turn.Agent)
	}
	return cmp.Or(it.From, it.Turn.Agent)
}

// Outcome says how a side request ended. What sits inside one is part of it.
func (it *Item) Outcome() (OutcomeTally, bool) {
	if it.Purpose == "" || it.Kind != fact.Outcome && it.Kind != fact.Request || it.Parent != nil && it.Parent.Purpose == it.Purpose {
		return OutcomeTally{}, false
	}
	otherwise := "accepted"
	if it.Is(fact.Failed) {
		otherwise = "failed"
	}
	return OutcomeTally{Purpose: it.Purpose, Outcome: cmp.Or(it.Status, otherwise), Detail: it.Detail}, true
}
