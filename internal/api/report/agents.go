package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/model"
)

// A State is what an agent or a session is up to.
type State string

// The states. Only a subagent is shown as interrupted.
const (
	Waiting     State = "waiting"
	Working     State = "working"
	Stale       State = "stale"
	Failed      State = "failed" // Its latest command under hmz run did not exit with 0.
	Idle        State = "idle"
	Interrupted State = "interrupted"
)

// rank orders states by which an agent takes from its sessions first.
func (s State) rank() int {
	return slices.Index([]State{Waiting, Working, Stale, Failed, Idle, Interrupted}, s)
}

// IsLive reports whether a turn is open and known to be going on.
func (s State) IsLive() bool { return s == Waiting || s == Working }

// IsOpen reports whether a turn is open.
func (s State) IsOpen() bool { return s.IsLive() || s == Stale }

// An Agent is a root of the tree. Its Activity is that of its foremost session.
type Agent struct {
	Name string `json:"name"`
	Activity
	Run           string `json:"run,omitempty"`
	Role          string `json:"role,omitempty"`
	Workspace     string `json:"workspace,omitempty"`
	Branch        string `json:"branch,omitempty"`
	Host          string `json:"host,omitempty"`
	Account       string `json:"account,omitempty"`
	Conversations int64  `json:"conversations"`
	Turns         int64  `json:"turns"`
	Price                // Its subagents' and advisors' included.
	// Sessions are those that are not idle or have something running, or else the latest.
	Sessions []Session `json:"sessions"`
}

// Activity is where a session stands.
type Activity struct {
	State       State     `json:"state"`
	Since       time.Time `json:"since,omitzero"`
	Seconds     float64   `json:"seconds,omitempty"` // Since then, if the state is live.
	CLI         string    `json:"cli,omitempty"`
	Model       string    `json:"model,omitempty"`
	Effort      string    `json:"effort,omitempty"`
	Tier        string    `json:"tier,omitempty"`
	Context     int64     `json:"context_tokens,omitempty"`
	Window      int64     `json:"context_window,omitempty"`
	ContextLeft *int64    `json:"context_left,omitempty"`
	Tool        string    `json:"tool,omitempty"`
	Doing       string    `json:"doing,omitempty"`
	WaitingFor  string    `json:"waiting_for,omitempty"`
	ExitCode    int       `json:"exit_code,omitempty"` // If it has failed.
}

// A node gathers one agent's shares of one session.
type node struct {
	*model.SessionSummary // The one with the latest turn.
	price                 Price
	turn                  model.TurnEntry // An open one, else the latest.
	last                  model.Time      // The latest sign of life, its subagents' included.
	failure               *model.Failure  // Of the command that it ran in.
	children              []*node
}

func (n *node) add(s *model.SessionSummary) {
	n.price.add(s)
	n.last = max(n.last, s.Last)
	if n.SessionSummary == nil {
		n.SessionSummary = s
	}
	for _, t := range s.Turns {
		// A launched command gives way to the turns that it reports.
		if (t.End == 0) == (n.turn.End == 0) && t.Start >= n.turn.Start || t.End == 0 && n.turn.End != 0 || n.turn.Start == 0 {
			n.SessionSummary = s
			n.turn = t
		}
	}
}

// A grove is all that one agent holds.
type grove struct {
	roots         []*node
	price         Price
	turns         int64
	conversations int64
}

func grovesOf(v *model.Result) map[string]*grove {
	groves := map[string]*grove{}
	nodes := map[[2]string]*node{}
	var ordered []*node
	failures := map[string]*model.Failure{} // By launch.
	for _, s := range v.Sessions {
		if s.Failure != nil {
			failures[s.Launch] = s.Failure
		}
		if s.Session == "" || s.Person || s.Metered {
			continue
		}
		g := entry(groves, s.Agent)
		key := [2]string{s.Agent, s.Session}
		if nodes[key] == nil {
			ordered = append(ordered, entry(nodes, key))
		}
		nodes[key].add(s)
		g.price.add(s)
		if isTopLevel(s) {
			g.turns += s.TurnsBegun()
		}
	}
	for _, n := range ordered {
		g := groves[n.Agent]
		if i := slices.IndexFunc(n.Lineage, func(above string) bool { return nodes[[2]string{n.Agent, above}] != nil }); i >= 0 {
			above := nodes[[2]string{n.Agent, n.Lineage[i]}]
			above.children = append(above.children, n)
		} else {
			n.failure = failures[n.Launch]
			g.roots = append(g.roots, n)
		}
	}
	for name, g := range groves {
		g.roots = slices.DeleteFunc(g.roots, func(n *node) bool { return !n.Counted && n.turn.Start == 0 && len(n.children) == 0 })
		for _, n := range g.roots {
			if n.Counted {
				g.conversations++
			}
		}
		// A launch that is over adds nothing to the agent that it turned out to be, unless it alone shows a failure.
		shown := map[*model.Failure]bool{nil: true}
		for _, n := range g.roots {
			shown[n.failure] = shown[n.failure] || n.Counted
		}
		isLaunch := func(n *node) bool {
			return !n.Counted && n.turn.Kind == model.Startup && n.turn.End != 0 && shown[n.failure]
		}
		g.roots = slices.DeleteFunc(g.roots, isLaunch)
		if len(g.roots) == 0 {
			delete(groves, name)
		}
	}
	return groves
}

func agentsOf(v *model.Result, staleAfter time.Duration) []Agent {
	groves := grovesOf(v)
	agents := make([]Agent, 0, len(groves))
	tree := tree{now: v.Now, staleAfter: staleAfter}
	for _, name := range sortedKeys(groves) {
		g := groves[name]
		var shown []Session
		var foremost Session
		var labels model.Labels
		for i, n := range g.roots {
			s := tree.session(n)
			if s.State.IsOpen() || (s.hasWork() || s.State == Failed) && v.Now.Sub(n.last) < model.IdleGap {
				shown = append(shown, s)
			}
			if i == 0 || compareSessions(s, foremost) < 0 {
				foremost = s
				labels = n.Labels
			}
		}
		if !slices.ContainsFunc(shown, func(s Session) bool { return s.ID == foremost.ID }) {
			shown = append(shown, foremost)
		}
		slices.SortFunc(shown, compareSessions)
		agents = append(agents, Agent{
			name, foremost.Activity, labels.Run, labels.Role, labels.Workspace, labels.Branch, labels.Host, labels.Account,
			g.conversations, g.turns, g.price, shown,
		})
	}
	return agents
}

// compareSessions puts open sessions first, and of the others the latest: a later success outdates a failure.
func compareSessions(a, b Session) int {
	byState := cmp.Compare(a.State.rank(), b.State.rank())
	if a.State.IsOpen() || b.State.IsOpen() {
		return cmp.Or(byState, b.Since.Compare(a.Since), strings.Compare(a.ID, b.ID))
	}
	return cmp.Or(b.Since.Compare(a.Since), byState, strings.Compare(a.ID, b.ID))
}
