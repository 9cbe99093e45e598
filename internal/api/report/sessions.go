package report

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/model"
)

// Sessions lists top-level sessions, the latest first.
type Sessions struct {
	About
	Sessions []ListedSession `json:"sessions"`
	Total    int             `json:"total_sessions"` // On all pages.
	Next     int             `json:"next,omitempty"` // The offset of the next page, if there is one.
}

// A ListedSession is one of them, with its subagents' work. Its labels are those of its latest turn.
type ListedSession struct {
	ID         string    `json:"id"`
	Title      string    `json:"title"`
	CLI        string    `json:"cli"`
	Agent      string    `json:"agent"`
	Run        string    `json:"run"`
	Project    string    `json:"project"`
	Checkout   string    `json:"checkout"`
	Workspace  string    `json:"workspace"`
	Branch     string    `json:"branch"`
	Host       string    `json:"host"`
	User       string    `json:"user,omitempty"`
	Pane       string    `json:"pane"` // In tmux, on the machine that was asked.
	Launch     string    `json:"-"`
	State      State     `json:"state"`
	WaitingFor string    `json:"waiting_for"`
	Started    time.Time `json:"started"`
	LastSeen   time.Time `json:"last_seen"`
	Turns      int64     `json:"turns"`
	Spending

	Commits      []Commit      `json:"commits"`
	PullRequests []PullRequest `json:"pull_requests"`
	Files        []string      `json:"files"` // Those that it wrote.

	Resume      string `json:"resume"` // A command for a shell. Empty if none is known.
	IsResumable bool   `json:"-"`      // Its id is its CLI's own.
}

// A Commit is one that a session made.
type Commit struct {
	Hash   string    `json:"hash"`
	Branch string    `json:"branch"`
	At     time.Time `json:"at"`
}

// A PullRequest is one that a session opened, or that its CLI tied to it.
type PullRequest struct {
	URL string    `json:"url"`
	At  time.Time `json:"at"`
}

// A SessionFilter lets through the sessions that fit some value of each list that is not empty.
type SessionFilter struct {
	States []State
	CLIs   []string
	// Files are files or folders in which they wrote. One that is not absolute is the end of a path.
	Files []string
}

// SessionStates lists the states that a top-level session can be in.
func SessionStates() []string {
	return []string{string(Waiting), string(Working), string(Stale), string(Failed), string(Idle), string(Ended)}
}

// ParseStates reads lists such as "waiting,working".
func ParseStates(lists []string) (states []State, err error) {
	for _, list := range lists {
		for name := range strings.SplitSeq(strings.ToLower(list), ",") {
			name = strings.TrimSpace(name)
			if !slices.Contains(SessionStates(), name) {
				return nil, fmt.Errorf("a session is never %q, only %s", name, strings.Join(SessionStates(), ", "))
			}
			states = append(states, State(name))
		}
	}
	return states, nil
}

func (f *SessionFilter) lets(s *ListedSession) bool {
	isItsCLI := func(cli string) bool { return strings.EqualFold(cli, s.CLI) }
	wrote := func(name string) bool {
		return slices.ContainsFunc(s.Files, func(file string) bool { return namesFile(name, file) })
	}
	return (len(f.States) == 0 || slices.Contains(f.States, s.State)) &&
		(len(f.CLIs) == 0 || slices.ContainsFunc(f.CLIs, isItsCLI)) &&
		(len(f.Files) == 0 || slices.ContainsFunc(f.Files, wrote))
}

// namesFile reports whether what the user typed is a file, or a folder that holds it.
func namesFile(name, file string) bool {
	if strings.HasPrefix(name, "/") || model.IsWindowsPath(name) {
		return model.IsWithin(file, name)
	}
	if model.IsWindowsPath(file) {
		name = strings.ToLower(strings.ReplaceAll(name, `\`, "/"))
	}
	return strings.Contains("/"+model.PathKey(file)+"/", "/"+path.Clean(name)+"/")
}

// SessionsOf lists the sessions of some work. It leaves Resume empty.
func SessionsOf(work *model.Result, filter SessionFilter) *Sessions {
	tallies := map[string]*sessionTally{}
	for _, s := range work.Sessions {
		if s.Session != "" {
			entry(tallies, s.Qualify(s.Root())).add(work, s)
		}
	}
	reporter := sessionReporter{now: work.Now, staleAfter: work.StaleAfter}
	for _, n := range rootsOf(work) {
		tallies[n.Qualify(n.Root())].consider(n, reporter.root(n).Activity)
	}

	list := []ListedSession{}
	for _, t := range tallies {
		if t.foremost == nil {
			continue
		}
		s := t.listed(work)
		if filter.lets(&s) {
			list = append(list, s)
		}
	}
	slices.SortFunc(list, func(a, b ListedSession) int {
		return cmp.Or(b.LastSeen.Compare(a.LastSeen), strings.Compare(a.ID, b.ID), strings.Compare(a.User, b.User))
	})

	about := Describe(work)
	if len(list) == 0 && len(work.Sessions) > 0 {
		about.Notes = append(about.Notes, "no session fits")
	}
	return &Sessions{About: about, Sessions: list, Total: len(list)}
}

// Cut keeps one page of the sessions.
func (s *Sessions) Cut(page Page) { s.Sessions, s.Next = cut(s.Sessions, page, "sessions", &s.About) }

// A sessionTally gathers the summaries of a top-level session and of all below it.
type sessionTally struct {
	foremost   *node // Of its agents, the one that says where it stands.
	activity   Activity
	title      string
	extent     model.Extent
	turns      int64
	sum        model.Sum
	hasSkipped bool
	deliveries []model.Delivery
	files      []string
}

func (t *sessionTally) add(work *model.Result, s *model.SessionSummary) {
	t.extent.First = min(cmp.Or(t.extent.First, s.First), s.First)
	t.extent.Last = max(t.extent.Last, s.Last)
	if isTopLevel(s) {
		t.title = cmp.Or(t.title, s.Title)
		t.turns += s.TurnsBegun()
	}
	addUsage(&t.sum, s)
	t.hasSkipped = t.hasSkipped || work.LacksSomeOf(s)
	t.deliveries = append(t.deliveries, s.Deliveries...)
	for _, write := range s.Writes {
		t.files = append(t.files, write.File)
	}
}

// consider takes an agent for the foremost if it is busier than the one before, or as busy and later.
func (t *sessionTally) consider(n *node, activity Activity) {
	if t.foremost != nil {
		order := cmp.Or(
			cmp.Compare(len(n.Lineage), len(t.foremost.Lineage)),
			compareSessions(Session{ID: n.Agent, Activity: activity}, Session{ID: t.foremost.Agent, Activity: t.activity}),
		)
		if order >= 0 {
			return
		}
	}
	t.foremost = n
	t.activity = activity
}

func (t *sessionTally) listed(work *model.Result) ListedSession {
	n := t.foremost
	id := n.Root()
	extent := t.extent.Within(work.Range)
	slices.Sort(t.files)
	s := ListedSession{
		ID: id, Title: cmp.Or(t.title, n.Title), CLI: t.activity.CLI, Agent: n.Agent, Run: n.Run,
		Project: n.Project, Checkout: n.Checkout, Workspace: n.Workspace, Branch: n.Branch,
		Host: n.Host, User: n.User, Launch: n.Launch,
		State: t.activity.State, WaitingFor: t.activity.WaitingFor,
		Started: extent.First.UTC(), LastSeen: extent.Last.UTC(), Turns: t.turns, Spending: spendingOf(&t.sum),
		Commits: []Commit{}, PullRequests: []PullRequest{}, Files: append([]string{}, slices.Compact(t.files)...),
		IsResumable: n.CLI != "" && id != n.Launch,
	}
	s.IsFloor = s.IsFloor || t.hasSkipped || work.HasGaps()
	if s.State == Interrupted { // Only a subagent of it was selected.
		s.State = Idle
	}

	slices.SortStableFunc(t.deliveries, func(a, b model.Delivery) int { return cmp.Compare(a.At, b.At) })
	seen := map[string]bool{}
	for _, d := range t.deliveries {
		switch {
		case seen[d.Commit+d.PullRequest]:
		case d.Commit != "":
			s.Commits = append(s.Commits, Commit{Hash: d.Commit, Branch: d.Branch, At: d.At.UTC()})
		default:
			s.PullRequests = append(s.PullRequests, PullRequest{URL: d.PullRequest, At: d.At.UTC()})
		}
		seen[d.Commit+d.PullRequest] = true
	}
	return s
}
