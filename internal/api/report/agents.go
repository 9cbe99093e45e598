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
	Ended       State = "ended" // Its process has.
	Interrupted State = "interrupted"
)

// rank orders states by which an agent takes from its sessions first.
func (s State) rank() int {
	return slices.Index([]State{Waiting, Working, Stale, Failed, Idle, Ended, Interrupted}, s)
}

// IsLive reports whether a turn is open and known to be going on.
func (s State) IsLive() bool { return s == Waiting || s == Working }

// IsOpen reports whether a turn is open.
func (s State) IsOpen() bool { return s.IsLive() || s == Stale }

// An Agent is a root of the tree: the work of one name in one run or, outside runs, in one checkout.
// There each live session is an Agent of its own. Its Activity and its Place are those of its foremost session.
type Agent struct {
	Key   string `json:"key"` // It tells agents of one name apart, and stays the same from one status to the next.
	Name  string `json:"name"`
	Title string `json:"title,omitempty"`
	Activity
	Place
	Run           string `json:"run,omitempty"`
	Role          string `json:"role,omitempty"`
	Workspace     string `json:"workspace,omitempty"`
	User          string `json:"user,omitempty"`
	Host          string `json:"host,omitempty"`
	Account       string `json:"account,omitempty"`
	Conversations int64  `json:"conversations"`
	Turns         int64  `json:"turns"`
	Price                // Its subagents' and advisors' included.
	// Sessions are those that are live or have something running, or else the latest. The foremost is first.
	Sessions []Session `json:"sessions"`
}

// A Place is where a top-level session works.
type Place struct {
	Project  string `json:"project,omitempty"`
	Checkout string `json:"checkout,omitempty"`
	Branch   string `json:"branch,omitempty"`
	Pane     string `json:"pane,omitempty"` // In tmux, on the machine that was asked.
}

// PlaceName is a checkout's last part, with its branch, such as "shop-pay (refunds)".
func PlaceName(checkout, branch string) string {
	if checkout == "" {
		return branch
	}
	name := model.Group{Name: checkout}.ShortName()
	if branch == "" || branch == name {
		return name
	}
	return name + " (" + branch + ")"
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
	StopsAt     time.Time `json:"stops_at,omitzero"`   // The end of a stop's grace period.
}

// A node gathers one agent's summaries of one session.
type node struct {
	*model.SessionSummary // The one with the latest turn.
	price                 Price
	turn                  model.TurnEntry // An open one, else the latest.
	last                  model.Time      // The latest sign of life, its subagents' included.
	failure               *model.Failure  // Of the command that it ran in.
	life                  model.Life      // Of its own process, or else of the one that it runs in.
	turns                 int64
	children              []*node
}

func (n *node) add(s *model.SessionSummary) {
	n.price.add(s)
	n.last = max(n.last, s.Last)
	if s.Life != (model.Life{}) {
		n.life = s.Life
	}
	if isTopLevel(s) {
		n.turns += s.TurnsBegun()
	}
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

// totalPrice includes all below the node.
func (n *node) totalPrice() Price {
	price := n.price
	for _, child := range n.children {
		price.plus(child.totalPrice())
	}
	return price
}

// rootsOf makes a node of each session of each agent, and lists those that are below no other.
func rootsOf(work *model.Result) (roots []*node) {
	type key struct{ agent, run, session string }
	nodes := map[key]*node{}
	var ordered []*node
	failures := map[string]*model.Failure{} // By launch.
	exits := map[string]model.Time{}        // By launch, where hmz run was killed with its command.
	for _, s := range work.Sessions {
		if s.Failure != nil {
			failures[s.Qualify(s.Launch)] = s.Failure
		}
		if s.Exited != 0 && s.Session == s.Launch {
			exits[s.Qualify(s.Launch)] = s.Exited
		}
		if s.Session == "" || s.Person || s.Metered {
			continue
		}

		own := key{s.Agent, s.Run, s.Qualify(s.Session)}
		if nodes[own] == nil {
			nodes[own] = new(node)
			ordered = append(ordered, nodes[own])
		}
		nodes[own].add(s)
	}

	for _, n := range ordered {
		i := slices.IndexFunc(n.Lineage, func(id string) bool { return nodes[key{n.Agent, n.Run, n.Qualify(id)}] != nil })
		if i >= 0 {
			above := nodes[key{n.Agent, n.Run, n.Qualify(n.Lineage[i])}]
			above.children = append(above.children, n)
			continue
		}
		n.failure = failures[n.Qualify(n.Launch)]
		n.life.Exited = cmp.Or(n.life.Exited, exits[n.Qualify(n.Launch)])
		roots = append(roots, n)
	}
	return withoutEmpty(roots)
}

// withoutEmpty drops the sessions with no work, and the launches that are over. Such a launch adds
// nothing to the agent that it turned out to be, unless it alone shows a failure.
func withoutEmpty(roots []*node) []*node {
	type agentLaunch struct{ agent, launch string }
	hasWorked := map[agentLaunch]bool{}
	for _, n := range roots {
		if n.Counted && n.Launch != "" {
			hasWorked[agentLaunch{n.Agent, n.Launch}] = true
		}
	}

	return slices.DeleteFunc(roots, func(n *node) bool {
		isEmpty := n.turn.Start == 0 && len(n.children) == 0
		isPastLaunch := n.turn.Kind == model.Startup && n.turn.End != 0
		return !n.Counted && (isEmpty || isPastLaunch && (n.failure == nil || hasWorked[agentLaunch{n.Agent, n.Launch}]))
	})
}

// compareSessions puts open sessions first, and of the others the latest: a later success outdates a failure.
func compareSessions(a, b Session) int {
	byState := cmp.Compare(a.State.rank(), b.State.rank())
	if a.State.IsOpen() || b.State.IsOpen() {
		return cmp.Or(byState, b.Since.Compare(a.Since), strings.Compare(a.ID, b.ID))
	}
	return cmp.Or(b.Since.Compare(a.Since), byState, strings.Compare(a.ID, b.ID))
}
