package report

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/model"
)

// Runs lists runs and stretches of work, the latest first.
type Runs struct {
	About
	Runs       []Run       `json:"runs"`
	Total      int         `json:"total_runs"`           // On all pages.
	Next       int         `json:"next,omitempty"`       // The offset of the next page, if there is one.
	Unfiltered *Unfiltered `json:"unfiltered,omitempty"` // If the list was filtered.
}

// A Run is one of them. Its ID selects it.
type Run struct {
	ID         string    `json:"id"`
	Kind       string    `json:"kind"`       // run, or what a stretch is of: workspace or service.
	Workspace  string    `json:"workspace"`  // The first that it worked in.
	Workspaces []string  `json:"workspaces"` // All of them.
	Projects   []string  `json:"projects"`
	Title      string    `json:"title"`
	State      State     `json:"state"`
	Started    time.Time `json:"started"`
	LastSeen   time.Time `json:"last_seen"`
	Agents     []string  `json:"agents"`
	Users      []string  `json:"users,omitempty"`
	Sessions   int       `json:"sessions"`
	Turns      int64     `json:"turns"`
	// FailedCommands counts those under hmz run that did not exit with 0. ExitCode is the latest one's.
	FailedCommands int `json:"failed_commands,omitempty"`
	ExitCode       int `json:"exit_code,omitempty"`
	Spending
}

type runTally struct {
	Run
	sum              model.Sum
	agents, sessions map[string]bool
	workspaces       map[string]bool
	projects         map[string]bool
	first            model.Time            // Of its stretch.
	latest           *model.SessionSummary // The last that joined it.
	titleFrom        model.Time            // When the work began that gave it its title.
	passes           bool                  // Some of its work passes the filter.
	extent           model.Extent
	open             bool
	waits            bool
	hasSkipped       bool
	lastSeen         model.Time // Of its sessions that are not dated in the future.
	failures         []*model.SessionSummary
	ends             []turnEnd
}

// A turnEnd is when an agent ended a turn in one launch.
type turnEnd struct {
	agent, launch string
	at            model.Time
}

// noteFailures makes a run that is over failed, unless each agent that failed has worked again since.
func (t *runTally) noteFailures() {
	slices.SortStableFunc(t.failures, func(a, b *model.SessionSummary) int { return cmp.Compare(a.Failure.At, b.Failure.At) })
	for _, s := range t.failures {
		t.FailedCommands++
		t.ExitCode = s.Failure.Code
		triedAgain := slices.ContainsFunc(t.ends, func(end turnEnd) bool {
			return end.agent == s.Agent && end.launch != s.Launch && end.at > s.Failure.At
		})
		if t.State == Idle && !triedAgain {
			t.State = Failed
		}
	}
}

// A RunFilter picks among whole runs.
type RunFilter struct {
	Work func(*model.Labels) bool // Some of a run's work must pass it.
	Run  func(*Run) bool
}

// RunsOf lists the runs and stretches of some work. The filter may be nil.
func RunsOf(work *model.Result, filter *RunFilter) *Runs {
	counter := runCounter{
		filter:      filter,
		work:        work,
		stretches:   model.Stretches(work.Sessions),
		opened:      make(map[string]model.Time, len(work.Sessions)),
		tallies:     map[model.Stretch]*runTally{},
		hasFailures: slices.ContainsFunc(work.Sessions, func(s *model.SessionSummary) bool { return s.Failure != nil }),
	}
	for _, s := range work.Sessions {
		counter.add(s)
	}
	for _, s := range work.Sessions {
		counter.widen(s)
	}

	runs := make([]Run, 0, len(counter.tallies))
	for stretch, t := range counter.tallies {
		t.ID = stretch.ID()
		t.Kind = stretch.Kind
		if work.Extent != (model.Extent{}) && len(counter.tallies) == 1 {
			t.ID = work.Name
			t.extent = work.Extent
		}
		extent := t.extent.Within(work.Range)
		t.Started = extent.First.UTC()
		t.LastSeen = extent.Last.UTC()
		t.Workspaces = sortedKeys(t.workspaces)
		t.Projects = sortedKeys(t.projects)
		t.Agents = sortedKeys(t.agents)
		t.Sessions = len(t.sessions)
		t.Spending = spendingOf(&t.sum)
		t.IsFloor = t.IsFloor || t.hasSkipped || work.HasGaps()

		idle := min(model.IdleFor(stretch.Last, work.Now), work.Now.Sub(t.lastSeen))
		t.State = stateOf(t.open, t.waits, idle, work.StaleAfter)
		t.noteFailures()
		if filter == nil || t.passes && filter.Run(&t.Run) {
			runs = append(runs, t.Run)
		}
	}

	slices.SortFunc(runs, func(a, b Run) int {
		return cmp.Or(b.LastSeen.Compare(a.LastSeen), strings.Compare(a.ID, b.ID))
	})
	list := &Runs{About: Describe(work), Runs: runs, Total: len(runs)}
	if filter != nil {
		list.Unfiltered = counter.unfiltered()
	}
	return list
}

// A runCounter divides the work of sessions among the stretches of their groups.
type runCounter struct {
	work        *model.Result
	filter      *RunFilter
	stretches   map[model.Group][]model.Stretch
	tallies     map[model.Stretch]*runTally
	opened      map[string]model.Time // When each session was.
	hasFailures bool                  // Without any, the ends of turns are not needed.
}

// add takes the summaries by their first activity.
func (c *runCounter) add(s *model.SessionSummary) {
	c.opened[s.Qualify(s.Session)] = cmp.Or(c.opened[s.Qualify(s.Session)], s.Opened, s.First)
	stretches := c.stretches[model.GroupOf(&s.Labels)]
	if len(stretches) == 0 {
		return
	}

	if len(s.Turns)+len(s.Usage) == 0 {
		c.join(s, stretches, s.First)
	}
	if s.Failure != nil {
		t := c.join(s, stretches, s.First)
		t.failures = append(t.failures, s)
	}
	for _, turn := range s.Turns {
		t := c.join(s, stretches, turn.Start)
		t.addTurn(s, turn)
		t.considerTitle(s, turn, c.opened[s.Qualify(s.Session)])
		if c.hasFailures {
			t.ends = append(t.ends, turnEnd{agent: s.Agent, launch: s.Launch, at: turn.End})
		}
	}
	for i := range s.Usage {
		// A bucket may begin before its stretch does, but never within the one before.
		c.join(s, stretches, s.Usage[i].Bucket).sum.Add(&s.Usage[i].Sum)
	}
}

// widen does what model.Stretch.ExtentAmong does, for the stretches at a session's start and end.
func (c *runCounter) widen(s *model.SessionSummary) {
	stretches := c.stretches[model.GroupOf(&s.Labels)]
	if len(stretches) == 0 {
		return
	}
	for _, at := range []model.Time{s.First, s.Last} {
		i := sort.Search(len(stretches)-1, func(i int) bool { return stretches[i].Range().Until() >= at })
		if t := c.tallies[stretches[i]]; t != nil {
			t.extent.Widen(s, stretches[i].Range())
		}
	}
}

// join makes a session part of the first stretch that had not ended by a moment, and returns its tally.
func (c *runCounter) join(s *model.SessionSummary, stretches []model.Stretch, at model.Time) *runTally {
	i := sort.Search(len(stretches)-1, func(i int) bool { return stretches[i].Last >= at })
	t := c.tallies[stretches[i]]
	if t == nil {
		t = &runTally{
			agents:     map[string]bool{},
			sessions:   map[string]bool{},
			workspaces: map[string]bool{},
			projects:   map[string]bool{},
			first:      stretches[i].First,
			extent:     model.Extent{First: stretches[i].First, Last: stretches[i].Last},
		}
		c.tallies[stretches[i]] = t
	}
	if t.latest != s {
		t.latest = s
		t.addNames(s)
		t.passes = t.passes || c.filter != nil && c.filter.Work(&s.Labels)
	}
	t.hasSkipped = t.hasSkipped || c.work.LacksSomeOf(s)
	if !model.IsFuture(s.Last, c.work.Now) {
		t.lastSeen = max(t.lastSeen, min(s.Last, stretches[i].Last))
	}
	return t
}

func (t *runTally) addTurn(s *model.SessionSummary, turn model.TurnEntry) {
	if turn.Counts() && s.Counted && isTopLevel(s) {
		t.Turns++
	}
	if turn.End == 0 && !s.Person && !s.Advisor {
		t.open = true
		t.waits = t.waits || s.Wait != nil
	}
}

func (t *runTally) addNames(s *model.SessionSummary) {
	if s.Workspace != "" {
		t.workspaces[s.Workspace] = true
	}
	if s.Project != "" {
		t.projects[s.Project] = true
	}
	if at, found := slices.BinarySearch(t.Users, s.User); !found && s.User != "" {
		t.Users = slices.Insert(t.Users, at, s.User)
	}
	t.Workspace = cmp.Or(t.Workspace, s.Workspace)
	if len(s.Flows) > 0 {
		t.offerTitle(cmp.Or(s.Flows[0].Title, s.Flows[0].Name), s.First)
	}
	if isTopLevel(s) && s.Counted {
		t.agents[s.Agent] = true
		t.sessions[s.Qualify(s.Session)] = true
		if len(s.Turns) == 0 {
			t.offerTitle(s.Title, max(s.First, t.first))
		}
	}
}

// considerTitle offers a session's title or, if it was opened before an idle gap, the prompt that resumed it.
func (t *runTally) considerTitle(s *model.SessionSummary, turn model.TurnEntry, opened model.Time) {
	switch {
	case !isTopLevel(s) || !s.Counted:
	case t.first.Sub(opened) >= model.IdleGap:
		t.offerTitle(turn.Title, turn.Start)
	default:
		t.offerTitle(s.Title, s.First)
	}
}

// offerTitle keeps the title of the earliest work that has one.
func (t *runTally) offerTitle(title string, from model.Time) {
	if title != "" && (t.Title == "" || from < t.titleFrom) {
		t.Title = title
		t.titleFrom = from
	}
}

// Unfiltered describes a list of runs before a filter: its length, and the values to filter by.
type Unfiltered struct {
	Runs       int      `json:"runs"`
	Workspaces []string `json:"workspaces"`
	Projects   []string `json:"projects"`
	Agents     []string `json:"agents"`
}

func (c *runCounter) unfiltered() *Unfiltered {
	workspaces := map[string]bool{}
	projects := map[string]bool{}
	agents := map[string]bool{}
	for _, t := range c.tallies {
		maps.Copy(workspaces, t.workspaces)
		maps.Copy(projects, t.projects)
		maps.Copy(agents, t.agents)
	}
	return &Unfiltered{
		Runs: len(c.tallies), Workspaces: sortedKeys(workspaces), Projects: sortedKeys(projects), Agents: sortedKeys(agents),
	}
}
