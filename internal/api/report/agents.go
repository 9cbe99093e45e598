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

// A node gathers one agent's summaries of one session.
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
		if n.prefers(t) {
			n.SessionSummary = s
			n.turn = t
		}
	}
}

// prefers reports whether a turn says more of where the session stands than the node's: an
// open one before an ended one, and else the later. So a launched command gives way to its turns.
func (n *node) prefers(t model.TurnEntry) bool {
	isOpen := t.End == 0
	switch {
	case n.turn.Start == 0:
		return true
	case isOpen != (n.turn.End == 0):
		return isOpen
	}
	return t.Start >= n.turn.Start
}

// An agentTree is the sessions of one agent, with their subagents below them.
type agentTree struct {
	roots         []*node
	price         Price
	turns         int64
	conversations int64
}

// agentTreesOf arranges the sessions by the name of their agent.
func agentTreesOf(work *model.Result) map[string]*agentTree {
	type agentSession struct{ agent, session string }
	trees := map[string]*agentTree{}
	nodes := map[agentSession]*node{}
	var ordered []*node
	failures := map[string]*model.Failure{} // By launch.
	for _, s := range work.Sessions {
		if s.Failure != nil {
			failures[s.Launch] = s.Failure
		}
		if s.Session == "" || s.Person || s.Metered {
			continue
		}

		key := agentSession{s.Agent, s.Session}
		if nodes[key] == nil {
			nodes[key] = new(node)
			ordered = append(ordered, nodes[key])
		}
		nodes[key].add(s)

		tree := entry(trees, s.Agent)
		tree.price.add(s)
		if isTopLevel(s) {
			tree.turns += s.TurnsBegun()
		}
	}

	for _, n := range ordered {
		i := slices.IndexFunc(n.Lineage, func(id string) bool { return nodes[agentSession{n.Agent, id}] != nil })
		if i >= 0 {
			above := nodes[agentSession{n.Agent, n.Lineage[i]}]
			above.children = append(above.children, n)
			continue
		}
		n.failure = failures[n.Launch]
		tree := trees[n.Agent]
		tree.roots = append(tree.roots, n)
		if n.Counted {
			tree.conversations++
		}
	}

	for name, tree := range trees {
		tree.prune()
		if len(tree.roots) == 0 {
			delete(trees, name)
		}
	}
	return trees
}

// prune drops the sessions with no work, and the launches that are over. Such a launch adds
// nothing to the agent that it turned out to be, unless it alone shows a failure.
func (tree *agentTree) prune() {
	shownFailures := map[*model.Failure]bool{}
	for _, n := range tree.roots {
		if n.Counted && n.failure != nil {
			shownFailures[n.failure] = true
		}
	}

	tree.roots = slices.DeleteFunc(tree.roots, func(n *node) bool {
		isEmpty := n.turn.Start == 0 && len(n.children) == 0
		isPastLaunch := n.turn.Kind == model.Startup && n.turn.End != 0
		return !n.Counted && (isEmpty || isPastLaunch && (n.failure == nil || shownFailures[n.failure]))
	})
}

func agentsOf(work *model.Result, staleAfter time.Duration) []Agent {
	trees := agentTreesOf(work)
	reporter := sessionReporter{now: work.Now, staleAfter: staleAfter}
	agents := make([]Agent, 0, len(trees))
	for _, name := range sortedKeys(trees) {
		agents = append(agents, reporter.agent(name, trees[name]))
	}
	return agents
}

func (r sessionReporter) agent(name string, tree *agentTree) Agent {
	var shown []Session
	var foremost Session
	var labels model.Labels
	for i, n := range tree.roots {
		s := r.session(n)
		isRecent := r.now.Sub(n.last) < model.IdleGap
		if s.State.IsOpen() || isRecent && (s.hasWork() || s.State == Failed) {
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

	return Agent{
		Name:          name,
		Activity:      foremost.Activity,
		Run:           labels.Run,
		Role:          labels.Role,
		Workspace:     labels.Workspace,
		Branch:        labels.Branch,
		Host:          labels.Host,
		Account:       labels.Account,
		Conversations: tree.conversations,
		Turns:         tree.turns,
		Price:         tree.price,
		Sessions:      shown,
	}
}

// compareSessions puts open sessions first, and of the others the latest: a later success outdates a failure.
func compareSessions(a, b Session) int {
	byState := cmp.Compare(a.State.rank(), b.State.rank())
	if a.State.IsOpen() || b.State.IsOpen() {
		return cmp.Or(byState, b.Since.Compare(a.Since), strings.Compare(a.ID, b.ID))
	}
	return cmp.Or(b.Since.Compare(a.Since), byState, strings.Compare(a.ID, b.ID))
}
