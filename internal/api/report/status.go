package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/model"
)

// Status says who is working, who handed to whom, and what it costs.
type Status struct {
	About
	At         time.Time    `json:"at,omitzero"` // Set if a past moment was asked about.
	State      State        `json:"state"`       // The first that any agent has.
	Started    time.Time    `json:"started,omitzero"`
	LastSeen   time.Time    `json:"last_seen,omitzero"`
	Totals     Totals       `json:"totals"`
	Flows      []Flow       `json:"flows"` // Those that are running, innermost last.
	Agents     []Agent      `json:"agents"`
	Handovers  []Handover   `json:"handovers"`
	Models     []Model      `json:"models"`
	Comms      []Message    `json:"comms"` // The latest, oldest first.
	TotalComms int64        `json:"total_comms"`
	Quotas     []QuotaLevel `json:"quotas"`
	Stats      Outcomes     `json:"stats"`
	Alerts     []Alert      `json:"alerts"`
}

// Totals count the selection. Sessions and turns are top-level ones.
type Totals struct {
	Sessions   int64 `json:"sessions"`
	Subagents  int64 `json:"subagents"`
	Turns      int64 `json:"turns"`
	ToolCalls  int64 `json:"tool_calls"`
	ToolErrors int64 `json:"tool_errors"`
	Spending
	Rate
}

// A Rate is spending over the selected window, or the work's age if that is less.
type Rate struct {
	TokensPerSecond  float64 `json:"tokens_per_second"`
	DollarsPerSecond float64 `json:"usd_per_second"`
	Juice            float64 `json:"juice"` // Output tokens for each request.
}

// A Model is what was spent on one.
type Model struct {
	Model string `json:"model"`
	Spending
	Rate
}

// A Flow is a named stretch of a run.
type Flow struct {
	Name   string    `json:"name"`
	Run    string    `json:"run,omitempty"`
	Title  string    `json:"title,omitempty"`
	Detail string    `json:"detail,omitempty"`
	Since  time.Time `json:"since"`
}

// A Handover counts the times that one agent's turn was followed by another's.
type Handover struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Count int64  `json:"count"`
}

// A Message went from one agent to another, unless it has an error.
type Message struct {
	At    time.Time `json:"at"`
	From  string    `json:"from"`
	To    string    `json:"to"`
	Text  string    `json:"text"`
	Error string    `json:"error,omitempty"`
}

// An Alert is something that the run's owner should look at.
type Alert struct {
	Kind     string    `json:"kind"`
	Run      string    `json:"run,omitempty"`
	Agent    string    `json:"agent,omitempty"`
	User     string    `json:"user,omitempty"`
	Session  string    `json:"session,omitempty"`
	Checkout string    `json:"checkout,omitempty"`
	Text     string    `json:"text"`
	Since    time.Time `json:"since,omitzero"`
}

// maxComms is how many messages a status lists.
const maxComms = 200

// StatusOf makes the status of some work.
func StatusOf(work *model.Result) *Status {
	first, last := work.Span()
	s := &Status{
		About:     Describe(work),
		At:        work.Range.AsOf.UTC(),
		State:     Idle,
		Started:   first.UTC(),
		LastSeen:  last.UTC(),
		Totals:    countsOf(work.Sessions),
		Flows:     runningFlows(work),
		Agents:    agentsOf(work),
		Handovers: handoversOf(work),
		Comms:     commsOf(work),
		Stats:     outcomesOf(work),
		Alerts:    []Alert{},
		Quotas:    []QuotaLevel{},
	}
	for _, session := range work.Sessions {
		s.TotalComms += session.Sent
	}
	for i := range s.Agents {
		if a := &s.Agents[i]; a.State.rank() < s.State.rank() {
			s.State = a.State
		}
	}
	s.Models, s.Totals.Spending, s.Totals.Rate = modelsOf(work, first)
	return s
}

func countsOf(sessions []*model.SessionSummary) (t Totals) {
	counted := map[string]bool{}
	for _, s := range sessions {
		for _, tool := range s.Tools {
			t.ToolCalls += tool.Calls
			t.ToolErrors += tool.Errors
		}
		if !s.Counted {
			continue
		}
		if isTopLevel(s) {
			t.Turns += s.TurnsBegun()
		}
		switch {
		case counted[s.Qualify(s.Session)]:
		case isTopLevel(s):
			t.Sessions++
		default:
			t.Subagents++
		}
		counted[s.Qualify(s.Session)] = true
	}
	return t
}

func modelsOf(work *model.Result, first model.Time) (models []Model, total Spending, rate Rate) {
	type account struct {
		model.Sum
		recent model.Spend
	}
	accounts := map[string]*account{}
	all := new(account)
	for _, s := range work.Sessions {
		addUsage(&all.Sum, s)
		for i := range s.Usage {
			entry(accounts, s.Usage[i].Model).Add(&s.Usage[i].Sum)
		}
		for _, r := range s.Recent {
			if r.At > work.Now.Add(-work.Window) && !model.IsFuture(r.At, work.Now) {
				entry(accounts, r.Model).recent.Add(r)
				all.recent.Add(r)
			}
		}
	}

	window := max(seconds(min(work.Window, work.Now.Sub(first))), 1)
	rateOf := func(r model.Spend) Rate {
		return Rate{
			TokensPerSecond:  float64(r.Tokens) / window,
			DollarsPerSecond: r.Cost.Dollars() / window,
			Juice:            ratio(float64(r.Output), float64(r.Requests)),
		}
	}
	models = make([]Model, 0, len(accounts))
	for _, name := range sortedKeys(accounts) {
		own := accounts[name]
		models = append(models, Model{Model: name, Spending: spendingOf(&own.Sum), Rate: rateOf(own.recent)})
	}
	return models, totalOf(work, &all.Sum), rateOf(all.recent)
}

func handoversOf(work *model.Result) []Handover {
	takers := map[string]*[]string{}
	for h := range analysis.Handovers(work) {
		list := entry(takers, h.From.Agent)
		*list = append(*list, h.To.Agent)
	}

	handovers := []Handover{}
	for _, from := range sortedKeys(takers) {
		list := *takers[from]
		slices.Sort(list)
		for i, to := range list {
			if i == 0 || to != list[i-1] {
				handovers = append(handovers, Handover{From: from, To: to})
			}
			handovers[len(handovers)-1].Count++
		}
	}
	return handovers
}

// runningFlows lists the open flows of the runs that have not fallen silent. One
// whose process died never ends.
func runningFlows(work *model.Result) []Flow {
	var open []*model.SessionSummary
	lastSeen := map[model.Group]model.Time{}
	for _, s := range work.Sessions {
		group := model.GroupOf(&s.Labels)
		lastSeen[group] = max(lastSeen[group], s.Last)
		if len(s.Flows) > 0 {
			open = append(open, s)
		}
	}

	flows := []Flow{}
	for _, s := range open {
		for _, f := range s.Flows {
			if f.End == 0 && model.IdleFor(lastSeen[model.GroupOf(&s.Labels)], work.Now) < model.IdleGap {
				flows = append(flows, Flow{
					Name:   f.Name,
					Run:    s.Run,
					Title:  f.Title,
					Detail: f.Detail,
					Since:  f.Start.UTC(),
				})
			}
		}
	}
	slices.SortStableFunc(flows, func(a, b Flow) int {
		return cmp.Or(strings.Compare(a.Run, b.Run), a.Since.Compare(b.Since))
	})
	return flows
}

func commsOf(work *model.Result) []Message {
	comms := []Message{}
	for _, s := range work.Sessions {
		for _, m := range s.Messages {
			comms = append(comms, Message{At: m.At.UTC(), From: m.From, To: m.To, Text: m.Text, Error: m.Error})
		}
	}
	slices.SortStableFunc(comms, func(a, b Message) int { return a.At.Compare(b.At) })
	return comms[max(len(comms)-maxComms, 0):]
}
