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
	At        time.Time  `json:"at,omitzero"` // Set if a past moment was asked about.
	State     State      `json:"state"`       // The first that any agent has.
	Started   time.Time  `json:"started,omitzero"`
	LastSeen  time.Time  `json:"last_seen,omitzero"`
	Totals    Totals     `json:"totals"`
	Flows     []Flow     `json:"flows"` // Those that are running, innermost last.
	Agents    []Agent    `json:"agents"`
	Handovers []Handover `json:"handovers"`
	Models    []Model    `json:"models"`
	Comms     []Message  `json:"comms"` // The latest, oldest first.
	Stats     Outcomes   `json:"stats"`
	Alerts    []Alert    `json:"alerts"`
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

// A Rate is spending over the view's window, or the work's age if that is less.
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
	Kind  string    `json:"kind"`
	Run   string    `json:"run,omitempty"`
	Agent string    `json:"agent,omitempty"`
	Text  string    `json:"text"`
	Since time.Time `json:"since,omitzero"`
}

// maxComms is how many messages a status lists.
const maxComms = 200

// StatusOf reads the status. An open turn that is silent for staleAfter is stale.
func StatusOf(v *model.Result, staleAfter time.Duration) *Status {
	first, last := v.Span()
	s := &Status{
		About: Describe(v), At: v.Range.AsOf.UTC(), State: Idle, Started: first.UTC(), LastSeen: last.UTC(), Alerts: []Alert{},
		Agents: agentsOf(v, staleAfter), Handovers: handoversOf(v), Comms: commsOf(v), Stats: outcomesOf(v),
	}
	for i := range s.Agents {
		if a := &s.Agents[i]; a.State.rank() < s.State.rank() {
			s.State = a.State
		}
	}
	s.Flows = runningFlows(v)
	s.Totals = countsOf(v.Sessions)
	s.Models, s.Totals.Spending, s.Totals.Rate = modelsOf(v, first)
	return s
}

func countsOf(shares []*model.SessionSummary) (t Totals) {
	counted := map[string]bool{}
	for _, s := range shares {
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
		case counted[s.Session]:
		case isTopLevel(s):
			t.Sessions++
		default:
			t.Subagents++
		}
		counted[s.Session] = true
	}
	return t
}

func modelsOf(v *model.Result, first model.Time) (models []Model, total Spending, rate Rate) {
	type account struct {
		model.Sum
		recent model.Spend
	}
	accounts := map[string]*account{}
	all := new(account)
	for _, s := range v.Sessions {
		addUsage(&all.Sum, s)
		for i := range s.Usage {
			entry(accounts, s.Usage[i].Model).Add(&s.Usage[i].Sum)
		}
		for _, r := range s.Recent {
			if r.At > v.Now.Add(-v.Window) && !model.IsFuture(r.At, v.Now) {
				entry(accounts, r.Model).recent.Add(r)
				all.recent.Add(r)
			}
		}
	}
	window := max(seconds(min(v.Window, v.Now.Sub(first))), 1)
	rateOf := func(r model.Spend) Rate {
		return Rate{float64(r.Tokens) / window, r.Cost.Dollars() / window, ratio(float64(r.Output), float64(r.Requests))}
	}
	models = make([]Model, 0, len(accounts))
	for _, name := range sortedKeys(accounts) {
		models = append(models, Model{name, spendingOf(&accounts[name].Sum), rateOf(accounts[name].recent)})
	}
	return models, totalOf(v, &all.Sum), rateOf(all.recent)
}

func handoversOf(v *model.Result) []Handover {
	takers := map[string]*[]string{}
	for h := range analysis.Handovers(v) {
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
func runningFlows(v *model.Result) []Flow {
	var open []*model.SessionSummary
	lastSeen := map[model.Group]model.Time{}
	for _, s := range v.Sessions {
		group := model.GroupOf(&s.Labels)
		lastSeen[group] = max(lastSeen[group], s.Last)
		if len(s.Flows) > 0 {
			open = append(open, s)
		}
	}
	flows := []Flow{}
	for _, s := range open {
		for _, f := range s.Flows {
			if f.End == 0 && model.IdleFor(lastSeen[model.GroupOf(&s.Labels)], v.Now) < model.IdleGap {
				flows = append(flows, Flow{f.Name, s.Run, f.Title, f.Detail, f.Start.UTC()})
			}
		}
	}
	slices.SortStableFunc(flows, func(a, b Flow) int { return cmp.Or(strings.Compare(a.Run, b.Run), a.Since.Compare(b.Since)) })
	return flows
}

func commsOf(v *model.Result) []Message {
	comms := []Message{}
	for _, s := range v.Sessions {
		for _, m := range s.Messages {
			comms = append(comms, Message{m.At.UTC(), m.From, m.To, m.Text, m.Error})
		}
	}
	slices.SortStableFunc(comms, func(a, b Message) int { return a.At.Compare(b.At) })
	return comms[max(len(comms)-maxComms, 0):]
}

// Price is a cost where only the dollars matter.
type Price struct {
	Cost    model.Money `json:"cost_usd"`
	IsFloor bool        `json:"cost_is_floor,omitempty"`
}

func (p *Price) add(s *model.SessionSummary) {
	for i := range s.Usage {
		p.Cost += s.Usage[i].Cost
		p.IsFloor = p.IsFloor || s.Usage[i].Unpriced > 0
	}
}
