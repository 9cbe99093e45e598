package assemble

import (
	"cmp"
	"slices"

	"github.com/hmz/hmz/internal/model"
)

// maxMessages is how many messages a SessionSummary keeps.
const maxMessages = 200

// Summarize sums up a session tree within a range of time. It lists one by one the requests that
// ended since recentFrom. It leaves the Findings empty: analysis.AddFindings fills them.
func Summarize(tree *model.SessionTree, within model.TimeRange, recentFrom model.Time) *model.Summary {
	summary := new(model.Summary)
	Extend(summary, tree, within, recentFrom)
	summary.Finish()
	return summary
}

// Extend adds a tree's turns to an unfinished summary of the turns before them. Adding all
// turns at once, or a few at a time, gives the same summary once it is finished.
func Extend(summary *model.Summary, tree *model.SessionTree, within model.TimeRange, recentFrom model.Time) {
	earlier := map[string][]*model.SessionSummary{}
	for _, s := range summary.Sessions {
		earlier[s.Session] = append(earlier[s.Session], s)
	}

	z := summarizer{within: within, recentFrom: recentFrom}
	for _, s := range tree.Sessions {
		known := earlier[s.ID]
		summary.Sessions = append(summary.Sessions, z.session(s, known)[len(known):]...)
	}
	summary.Sessions = append(summary.Sessions, z.runItems(tree.RunItems)...)
	summary.RecentFrom = max(summary.RecentFrom, recentFrom)
}

type summarizer struct {
	within     model.TimeRange
	recentFrom model.Time
}

// session adds a session's turns to its summaries, of which there is one for each set of labels.
func (z summarizer) session(s *model.Session, summaries []*model.SessionSummary) []*model.SessionSummary {
	var latest *model.SessionSummary
	for _, own := range summaries {
		if own.Progress.IsLatest {
			latest = own
		}
	}

	for _, t := range s.Turns {
		i := slices.IndexFunc(summaries, func(own *model.SessionSummary) bool {
			return own.Labels == t.Labels && own.Person == t.Person
		})
		if i < 0 {
			i = len(summaries)
			summaries = append(summaries, &model.SessionSummary{
				Labels: t.Labels, Person: t.Person,
				Session: s.ID, Lineage: s.Lineage(), Type: s.Type, Workflow: s.Workflow, Advisor: s.Advisor,
			})
		}

		isWithin := z.addTurn(summaries[i], t)
		if isWithin && (latest == nil || t.Kind != model.Synthetic) {
			latest = summaries[i]
		}
	}

	for _, own := range summaries {
		own.Title = cmp.Or(s.Task(), own.Progress.FirstPrompt)
		own.Opened = s.Start
		own.Life = model.Life{}
		own.Messages = own.Messages[max(len(own.Messages)-maxMessages, 0):]
		own.Progress.IsLatest = own == latest
		own.SessionState = model.SessionState{}
	}
	if latest != nil {
		latest.SessionState = stateOf(s, z.within)
		latest.Life = s.Life
	}
	return summaries
}

// runItems makes a summary for each set of labels that flows and programs have.
func (z summarizer) runItems(items []*model.Item) []*model.SessionSummary {
	var summaries []*model.SessionSummary
	byLabels := map[model.Labels]*model.SessionSummary{}
	for _, it := range items {
		end := z.within.End(it.End)
		if !z.within.Meets(it.Start, cmp.Or(end, model.Forever)) {
			continue
		}

		s := byLabels[*it.Labels]
		if s == nil {
			s = &model.SessionSummary{Labels: *it.Labels}
			byLabels[*it.Labels] = s
			summaries = append(summaries, s)
		}
		z.widenToItem(s, it)
		if it.Kind == model.KindFlow {
			flow := model.Interval{Start: it.Start, End: end, Name: it.Name, Title: it.Title, Detail: it.Detail}
			s.Flows = append(s.Flows, flow)
		}
		if it.Kind == model.KindQuota {
			s.Quotas = appendReading(s.Quotas, *it.Quota)
		}
	}
	return summaries
}

// appendReading keeps only the first and the last of a quota's readings in a row that say the same.
func appendReading(readings []model.QuotaReading, next model.QuotaReading) []model.QuotaReading {
	var same []int
	for i := len(readings) - 1; i >= 0 && len(same) < 2; i-- {
		if r := &readings[i]; r.Quota == next.Quota {
			if r.BasisPoints != next.BasisPoints || !r.SharesWindow(&next) {
				break
			}
			same = append(same, i)
		}
	}
	if len(same) == 2 {
		readings = slices.Delete(readings, same[0], same[0]+1)
	}
	return append(readings, next)
}

// widen extends a summary's time to hold what is known of a turn or an item.
func (z summarizer) widen(s *model.SessionSummary, start, end, seen model.Time) {
	s.First = min(cmp.Or(s.First, start), start)
	s.Last = max(s.Last, start, z.within.End(end), min(seen, z.within.Until()))
}

func (z summarizer) widenToItem(s *model.SessionSummary, it *model.Item) {
	z.widen(s, it.Start, it.End, it.Seen)
	s.Last = max(s.Last, it.When)
}

// addTurn counts a turn and its items, and reports whether any of that is within the range.
func (z summarizer) addTurn(s *model.SessionSummary, t *model.Turn) bool {
	isWithin := t.Kind != model.Synthetic && z.within.Meets(t.Start, t.Last)
	if isWithin {
		s.Turns = append(s.Turns, z.turnEntry(t, s.Turns))
		s.Progress.FirstPrompt = cmp.Or(s.Progress.FirstPrompt, t.Title)
		s.Counted = s.Counted || t.Kind != model.Startup
		s.Skew = max(s.Skew, t.Skew)
		z.widen(s, t.Start, t.End, t.Seen)
	}
	if t.Failure != nil && z.within.Holds(t.Failure.At) {
		s.Failure = t.Failure
	}

	for _, it := range t.Items {
		if !z.within.Holds(it.When) || it.Kind == model.KindMetricPoint && !it.IsBilled() {
			continue
		}
		isWithin = true
		z.widenToItem(s, it)
		z.countItem(s, it)
		if sum := z.within.Sum(it); sum != (model.Sum{}) {
			z.addUsage(s, it, &sum)
		}
	}
	s.Counted = s.Counted && !s.Advisor && !s.Person && !s.Metered
	return isWithin
}

func (z summarizer) turnEntry(t *model.Turn, before []model.TurnEntry) model.TurnEntry {
	entry := model.TurnEntry{Start: t.Start, End: z.within.End(t.End), Kind: t.Kind, Earlier: t.Start < z.within.From}
	if n := len(before); n == 0 || t.Start.Sub(max(before[n-1].Start, before[n-1].End)) >= model.IdleGap {
		entry.Title = t.Title
	}
	if entry.End != 0 {
		entry.Status = t.Status
		if t.Failed {
			entry.Status = cmp.Or(t.Status, model.StatusFailed)
		}
	}
	return entry
}

func (z summarizer) addUsage(s *model.SessionSummary, it *model.Item, sum *model.Sum) {
	request := it.Request
	price := &request.Price
	row := usageRow(s, it.When, price, it.Purpose)
	row.Add(sum)
	if request.Billed && price.Priced && !price.ByProducer && request.ProducerCost > 0 && !request.CostIsGuess {
		row.Check.Add(model.CostCheck{Own: price.Cost, Producer: request.ProducerCost})
	}
	s.Counted = true
	s.Metered = request.Sessionless
	if request.Exclusive {
		s.Exclusive++
	}

	if at := max(it.End, it.Start); at >= z.recentFrom && sum.Failed == 0 {
		s.Recent = append(s.Recent, model.Spend{
			At: at, Model: request.Price.Model,
			Requests: sum.Requests, Tokens: sum.Tokens.Total(), Output: sum.Tokens.Output, Cost: sum.Cost,
		})
	}
}

// usageRow finds or adds a row of Usage. Items come by time, so the search stops at an earlier
// bucket: a row that is then added twice is only summed again.
func usageRow(s *model.SessionSummary, at model.Time, price *model.Price, purpose string) *model.Usage {
	bucket := at.Truncate(model.UsageBucket)
	border := lastBorder(s, at)
	for i := len(s.Usage) - 1; i >= 0; i-- {
		row := &s.Usage[i]
		isSamePrice := row.Model == price.Model && row.PriceRow == price.Row && row.Gap == price.Gap
		if row.Bucket == bucket && isSamePrice && row.Purpose == purpose && (row.First > border) == (at > border) {
			return row
		}
		if i > 0 && s.Usage[i-1].Bucket < bucket {
			break
		}
	}
	s.Usage = append(s.Usage, model.Usage{
		Bucket: bucket, First: at, Model: price.Model, Purpose: purpose, PriceRow: price.Row, Gap: price.Gap,
	})
	return &s.Usage[len(s.Usage)-1]
}

// countItem adds an item to all of a summary but its usage.
func (z summarizer) countItem(s *model.SessionSummary, it *model.Item) {
	ended := z.within.End(it.End) != 0
	switch it.Kind {
	case model.KindToolCall:
		countToolCall(s, it.Name, ended && it.Failed)
		for _, d := range it.ToolCall.Deliveries {
			if ended {
				addDelivery(s, it, d)
			}
		}
	case model.KindEvent:
		if it.Name == model.CompactedEvent {
			s.CountCompaction(it.Turn.Session.CLIVersion)
		}
		if it.Name == model.PullRequestEvent && it.Status != "" {
			addDelivery(s, it, model.Delivery{PullRequest: it.Status})
		}
	case model.KindHandoff:
		note := model.Note{At: it.Start, From: cmp.Or(it.Message.From, s.Agent), To: it.Message.To}
		s.Handoffs = append(s.Handoffs, note)
	case model.KindMessage:
		note := model.Note{At: it.Start, From: it.Sender(), To: it.Message.To, Text: it.Title}
		if it.Failed {
			note.Error = cmp.Or(it.Detail, "not delivered")
		}
		s.Messages = append(s.Messages, note)
		s.Sent++
	case model.KindUnreadLine:
		s.CountUnread(it)
	}

	if outcome, ok := it.Outcome(); ok && ended {
		countOutcome(s, outcome)
	}
}

func countToolCall(s *model.SessionSummary, tool string, failed bool) {
	i := slices.IndexFunc(s.Tools, func(t model.ToolTally) bool { return t.Name == tool })
	if i < 0 {
		i = len(s.Tools)
		s.Tools = append(s.Tools, model.ToolTally{Name: tool})
	}
	s.Tools[i].Calls++
	if failed {
		s.Tools[i].Errors++
	}
	s.Counted = true
}

func countOutcome(s *model.SessionSummary, outcome model.OutcomeTally) {
	i := slices.IndexFunc(s.Outcomes, func(o model.OutcomeTally) bool {
		return o.Purpose == outcome.Purpose && o.Outcome == outcome.Outcome && o.Detail == outcome.Detail
	})
	if i < 0 {
		i = len(s.Outcomes)
		s.Outcomes = append(s.Outcomes, outcome)
	}
	s.Outcomes[i].Count++
}
