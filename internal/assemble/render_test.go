package assemble_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/hmz/hmz/internal/assemble/assembletest"
	"github.com/hmz/hmz/internal/model"
)

// The functions of this file render what was assembled as the text that the tables expect.

var kindNames = map[model.TurnKind]string{
	model.Continued: "continued", model.Startup: "startup", model.Synthetic: "outside",
}

func itemsOf(r Result) []*model.Item {
	var items []*model.Item
	for t := range r.Tree.Turns {
		items = append(items, t.Items...)
	}
	return items
}

// sightings lists the real turns and all items, with the sources that saw each: "call 1-2 transcript+log".
func sightings(r Result) string {
	kinds := map[model.ItemKind]string{
		model.KindRequest: "request", model.KindToolCall: "call", model.KindWait: "wait", model.KindOutcome: "outcome",
	}
	var l List
	add := func(kind string, start, end model.Time, sources model.Sources, failed bool) {
		l.Add(kind, During(start, end), strings.Join(sources.Names(), "+"), When(failed, "failed"))
	}
	for t := range r.Tree.Turns {
		if t.Kind != model.Synthetic {
			add("turn", t.Start, t.End, t.Sources, t.Failed)
		}
		for _, it := range t.Items {
			add(kinds[it.Kind], it.Start, it.End, it.Sources, it.Failed)
		}
	}
	return l.String()
}

// turnName is a turn's key. One that no source reported is "implied", or "outside" if it is no real turn.
func turnName(t *model.Turn) string {
	switch {
	case t.Kind == model.Synthetic:
		return "outside"
	case t.Implied:
		return "implied"
	}
	return t.Key
}

// layout lists the turns with the keys of their items: "session:turn[item item]".
func layout(r Result) string {
	var l List
	for t := range r.Tree.Turns {
		var keys []string
		for _, it := range t.Items {
			keys = append(keys, it.Key)
		}
		l.Add(fmt.Sprintf("%s:%s%v", t.Session.ID, turnName(t), keys))
	}
	return l.String()
}

// subagents lists who started each: "child under parent by call".
func subagents(r Result) string {
	var l List
	for _, s := range r.Tree.Sessions {
		switch {
		case s.Parent == nil:
		case s.ParentCall == nil:
			l.Add(s.ID, "under", s.Parent.ID)
		default:
			l.Add(s.ID, "under", s.Parent.ID, "by", s.ParentCall.Key)
		}
	}
	return l.String()
}

// depth counts the sessions and the longest chain of parents.
func depth(r Result) string {
	longest := 0
	for _, s := range r.Tree.Sessions {
		length := 0
		for up := s.Parent; up != nil; up = up.Parent {
			length++
		}
		longest = max(longest, length)
	}
	return fmt.Sprintf("%d sessions, %d deep", len(r.Tree.Sessions), longest)
}

// endings lists the turns with their times: "t 1-5 interrupted".
func endings(r Result) string {
	var l List
	for t := range r.Tree.Turns {
		l.Add(t.Key, During(t.Start, t.End), kindNames[t.Kind], t.Status)
	}
	return l.String()
}

func waits(r Result) string {
	var l List
	for _, it := range itemsOf(r) {
		if it.Kind == model.KindWait {
			l.Add(During(it.Start, it.End), it.Name)
		}
	}
	return l.String()
}

// owners lists "agent/run" for each turn.
func owners(r Result) string {
	var l List
	for t := range r.Tree.Turns {
		l.Add(t.Agent + UnlessZero("/%s", t.Run))
	}
	return l.String()
}

// pricesPaid lists what each request cost, and by whose price.
func pricesPaid(r Result) string {
	var l List
	for _, it := range itemsOf(r) {
		l.Add(Dollars(it.Request.Price.Cost), it.Request.Price.Row, When(!it.Request.Price.Priced, "unpriced"))
	}
	return l.String()
}

func sum(s model.Sum) string {
	var l List
	l.Add(
		UnlessZero("requests=%d", s.Requests), UnlessZero("failed=%d", s.Failed), UnlessZero("tokens=%d", s.Tokens.Total()),
		Dollars(s.Cost), UnlessZero("unpriced=%d", s.Unpriced), UnlessZero("claimed=%s", Dollars(s.Claimed)),
	)
	return l.String()
}

// totals adds up the usage of the whole summary.
func totals(r Result) string {
	var total model.Sum
	for _, s := range r.Summary.Sessions {
		for _, usage := range s.Usage {
			total.Add(&usage.Sum)
		}
	}
	return sum(total)
}

var summaries = PerSession(func(l *List, s *model.SessionSummary) {
	l.Add(
		s.Session, s.Agent, During(s.First, s.Last), UnlessZero("turns=%d", s.TurnsBegun()),
		UnlessZero("under=%s", strings.Join(s.Lineage, "<")), When(!s.Counted, "uncounted"),
	)
})

var turnIndex = PerSession(func(l *List, s *model.SessionSummary) {
	for _, t := range s.Turns {
		l.Add(During(t.Start, t.End), t.Status, When(!t.Counts(), "uncounted"))
	}
})

var buckets = PerSession(func(l *List, s *model.SessionSummary) {
	for _, u := range s.Usage {
		l.Add(Clock(u.Bucket), u.Model, u.Purpose, UnlessZero("tokens=%d", u.Tokens.Total()))
	}
})

// recentSince lists the single requests that a summary still holds once it forgets those before a time.
func recentSince(second int) func(Result) string {
	render := PerSession(func(l *List, s *model.SessionSummary) {
		for _, spend := range s.Recent {
			l.Add(Clock(spend.At), Dollars(spend.Cost))
		}
	})
	return func(r Result) string {
		r.Summary.DropRecent(model.Time(Nanos(second)))
		return render(r)
	}
}

var tallies = PerSession(func(l *List, s *model.SessionSummary) {
	for _, tool := range s.Tools {
		l.Add(tool.Name, UnlessZero("calls=%d", tool.Calls), UnlessZero("errors=%d", tool.Errors))
	}
	for _, outcome := range s.Outcomes {
		l.Add(outcome.Purpose, outcome.Outcome, UnlessZero("x%d", outcome.Count))
	}
	for _, flow := range s.Flows {
		l.Add("flow", flow.Name, During(flow.Start, flow.End))
	}
	l.Add(UnlessZero("unread=%d", s.Unread), UnlessZero("exclusive=%d", s.Exclusive))
})

var notes = PerSession(func(l *List, s *model.SessionSummary) {
	for _, note := range s.Handoffs {
		l.Add(note.From, "hands to", note.To)
	}
	for _, note := range s.Messages {
		l.Add(note.From, "tells", note.To, note.Text, UnlessZero("(%s)", note.Error))
	}
})

var state = PerSession(func(l *List, s *model.SessionSummary) {
	l.Add(s.Model, s.Effort, UnlessZero("context=%d", s.Context), UnlessZero("window=%d", s.Window))
	l.Add(UnlessZero("doing %s", s.Doing))
	for _, running := range s.Calls {
		l.Add("running", running.Name)
	}
	if s.Wait != nil {
		l.Add("waiting since", Clock(s.Wait.Start))
	}
})

var todos = PerSession(func(l *List, s *model.SessionSummary) {
	for _, todo := range s.Todos {
		l.Add(todo.Text, todo.Status)
	}
})

var tasks = PerSession(func(l *List, s *model.SessionSummary) {
	for _, task := range s.Tasks {
		l.Add(task.ID, During(task.Start, task.End), task.Status, UnlessZero("firings=%d", task.Firings))
	}
})

var failures = PerSession(func(l *List, s *model.SessionSummary) {
	if s.Failure != nil {
		l.Add(s.Failure.String(), "at", Clock(s.Failure.At))
	}
})

var skews = PerSession(func(l *List, s *model.SessionSummary) { l.Add(UnlessZero("%v", s.Skew)) })

// everything renders the sessions and the whole summary, a part on each line.
func everything(t *testing.T, r Result) string {
	t.Helper()
	summary, err := json.Marshal(r.Summary)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join([]string{layout(r), sightings(r), subagents(r), endings(r), owners(r), string(summary)}, "\n")
}
