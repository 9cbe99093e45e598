package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/timeparse"
)

// A Session is a conversation, a subagent or an advisor, with what it has running.
type Session struct {
	ID    string `json:"id"`
	Type  string `json:"type,omitempty"`
	Title string `json:"title,omitempty"`
	Activity
	Place
	IsLive     bool         `json:"live,omitempty"` // Of a top-level session: somebody has it open.
	Launch     string       `json:"-"`
	Price                   // Its own.
	Todos      []model.Todo `json:"todos"`
	Subagents  []Session    `json:"subagents"`
	Advisors   []Session    `json:"advisors"`
	Workflows  []Workflow   `json:"workflows"`
	Cron       []Task       `json:"cron"`
	Running    []Call       `json:"running"`
	Background []Task       `json:"background"`
}

func (s *Session) hasWork() bool {
	return len(s.Subagents)+len(s.Workflows)+len(s.Cron)+len(s.Background) > 0
}

// A Task is background work, or a cron job.
type Task struct {
	ID       string    `json:"id"`
	Type     string    `json:"type"`
	Title    string    `json:"title"`
	Status   string    `json:"status"` // running, done, stopped or failed.
	Started  time.Time `json:"started"`
	Ended    time.Time `json:"ended,omitzero"`
	Detail   string    `json:"detail,omitempty"`
	Schedule string    `json:"schedule,omitempty"`
	Firings  int64     `json:"firings,omitempty"`
	Fired    time.Time `json:"last_fired,omitzero"`
	StopsAt  time.Time `json:"stops_at,omitzero"` // The end of a stop's grace period.
}

// A Workflow is a task that runs subagents.
type Workflow struct {
	Task
	Active  int       `json:"active"`
	Total   int       `json:"total"`
	Members []Session `json:"members"`
}

// A Call is a tool call that is taking long.
type Call struct {
	Tool    string    `json:"tool"`
	Title   string    `json:"title"`
	Command string    `json:"command,omitempty"`
	Started time.Time `json:"started"`
	Wakes   time.Time `json:"wakes,omitzero"` // When a bare sleep will be over.
}

const (
	// longCall is how long a call runs before it is listed.
	longCall = 30 * time.Second
	// showFinishedFor is how long a finished subagent or workflow is shown, or a cron job that was not deleted.
	showFinishedFor = time.Minute
)

// showEndedCommandFor is how long a background command is shown after it has ended.
var showEndedCommandFor = map[string]time.Duration{
	model.StatusDone:    8 * time.Second,
	model.StatusStopped: 3 * time.Second,
	model.StatusFailed:  15 * time.Second,
}

// A sessionReporter says where sessions stand at a moment.
type sessionReporter struct {
	now        model.Time
	staleAfter time.Duration
}

// since is how long ago a moment of a report was.
func (r sessionReporter) since(at time.Time) time.Duration { return r.now.Sub(model.TimeOf(at)) }

// root is session for one that is below no other.
func (r sessionReporter) root(n *node) Session {
	s := r.session(n)
	s.Place = Place{Project: n.Project, Checkout: cmp.Or(n.Checkout, n.Workspace), Branch: n.Branch}
	s.Launch = n.Launch
	if s.State == Idle && n.life.Exited <= r.now && n.life.EndedAfter(n.last) {
		s.State = Ended
		s.Cron = []Task{}
		s.Background = slices.DeleteFunc(s.Background, func(task Task) bool { return task.Ended.IsZero() })
	}
	return s
}

func (r sessionReporter) session(n *node) Session {
	s := Session{
		ID: n.Session, Type: n.Type, Title: n.Title, Price: n.price, Todos: append([]model.Todo{}, n.Todos...),
		Subagents: []Session{}, Advisors: []Session{}, Workflows: []Workflow{},
		Cron: []Task{}, Running: []Call{}, Background: []Task{},
	}

	if n.BusyUntil > r.now { // A call that went on to end was alive all along.
		n.last = max(n.last, r.now)
	}
	var below []Activity
	members := map[string][]Session{}
	for _, child := range n.children {
		child.life = cmp.Or(child.life, n.life)
		sub := r.session(child)
		n.last = max(n.last, child.last)
		switch {
		case child.Advisor:
			s.Advisors = append(s.Advisors, sub)
			continue
		case child.Workflow != "":
			members[child.Workflow] = append(members[child.Workflow], sub)
		case sub.State != Idle || r.since(sub.Since) < showFinishedFor || len(sub.Subagents)+len(sub.Workflows) > 0:
			s.Subagents = append(s.Subagents, sub)
		default:
			s.Background = append(s.Background, sub.Background...)
			s.Cron = append(s.Cron, sub.Cron...)
		}
		below = append(below, sub.Activity)
	}

	s.Activity = r.activity(n, below)
	r.addTasks(&s, n.Tasks, members)
	if s.State.IsOpen() {
		r.addCalls(&s, n.Calls)
	}
	return s
}

func (r sessionReporter) activity(n *node, below []Activity) Activity {
	a := Activity{
		Since: cmp.Or(n.turn.End, n.Last).UTC(), CLI: cmp.Or(n.CLI, n.Service),
		Model: n.Model, Effort: n.Effort, Tier: n.Tier,
		Context: n.Context, Window: n.Window, Doing: n.Doing,
	}
	if n.Window > 0 {
		a.ContextLeft = new(max(n.Window-n.Context, 0))
	}

	isOpen := n.turn.Start != 0 && n.turn.End == 0
	idle := model.IdleFor(n.last, r.now)
	waits := n.Wait != nil && (idle < model.AbandonedAfter || n.life.IsAlive(r.now))
	a.State = stateOf(isOpen, waits, idle, r.staleAfter)
	switch a.State {
	case Waiting:
		a.Since = n.Wait.Start.UTC()
		a.WaitingFor = n.Wait.Asks()
	case Working:
		a.Since = n.turn.Start.UTC()
	case Stale:
		a.Since = n.last.UTC()
	}

	// A session is as busy as its busiest subagent.
	slices.SortStableFunc(below, func(a, b Activity) int { return a.Since.Compare(b.Since) })
	for _, sub := range below {
		if sub.State.rank() < a.State.rank() {
			a.State = sub.State
			a.Since = sub.Since
			a.WaitingFor = sub.WaitingFor
		}
	}

	if a.State == Idle && n.failure != nil {
		a.State = Failed
		a.Since = max(n.failure.At, n.turn.End).UTC()
		a.ExitCode = n.failure.Code
	}
	if a.State == Idle && len(n.Lineage) > 0 && n.turn.Status == model.StatusInterrupted {
		a.State = Interrupted
	}
	if a.State.IsLive() {
		a.Seconds = seconds(r.since(a.Since))
	}
	return a
}

func stateOf(open, waits bool, idle, staleAfter time.Duration) State {
	switch {
	case !open:
		return Idle
	case waits:
		return Waiting
	case idle < staleAfter:
		return Working
	}
	return Stale
}

func (r sessionReporter) addCalls(s *Session, calls []model.Interval) {
	for _, c := range calls {
		s.Tool = c.Name
		s.Doing = c.Title
		call := Call{Tool: c.Name, Title: c.Title, Command: c.Detail, Started: c.Start.UTC()}
		if length, isSleep := strings.CutPrefix(cmp.Or(c.Detail, c.Title), "sleep "); isSleep {
			if d, err := timeparse.Length(length); err == nil {
				call.Wakes = call.Started.Add(d)
			}
		}
		isSubagent := slices.ContainsFunc(s.Subagents, func(sub Session) bool {
			return sub.Title == c.Title && sub.State != Idle
		})
		if !call.Wakes.IsZero() || r.now.Sub(c.Start) > longCall && !isSubagent {
			s.Running = append(s.Running, call)
		}
	}
}

// addTasks sorts tasks into their groups. It takes the subagents of each workflow.
func (r sessionReporter) addTasks(s *Session, tasks []model.Task, members map[string][]Session) {
	for _, each := range tasks {
		task := Task{
			ID: each.ID, Type: each.Name, Title: cmp.Or(each.Title, each.Name), Status: each.Status,
			Started: each.Start.UTC(), Ended: each.End.UTC(), Firings: each.Firings, Fired: each.Fired.UTC(),
		}
		switch each.Name {
		case "cron":
			task.Schedule = each.Detail
			showFor := showFinishedFor
			if each.Status == model.StatusStopped {
				showFor = showEndedCommandFor[model.StatusStopped]
			}
			if each.End == 0 || r.now.Sub(each.End) < showFor {
				s.Cron = append(s.Cron, task)
			}
		case "workflow", "swarm":
			task.Detail = each.Detail
			r.addWorkflow(s, task, members[cmp.Or(each.Runs, each.ID)])
			delete(members, cmp.Or(each.Runs, each.ID))
		default:
			task.Detail = each.Detail
			if each.End == 0 || r.now.Sub(each.End) < showEndedCommandFor[each.Status] {
				s.Background = append(s.Background, task)
			}
		}
	}

	// Telemetry alone names a workflow only through its members.
	for _, id := range sortedKeys(members) {
		task := Task{ID: id, Type: "workflow", Title: id, Status: model.StatusRunning, Started: members[id][0].Since}
		if !slices.ContainsFunc(members[id], func(m Session) bool { return m.State.IsLive() }) {
			task.Status = model.StatusDone
			task.Ended = slices.MaxFunc(members[id], func(a, b Session) int { return a.Since.Compare(b.Since) }).Since
		}
		r.addWorkflow(s, task, members[id])
	}
}

func (r sessionReporter) addWorkflow(s *Session, task Task, members []Session) {
	w := Workflow{Task: task, Total: len(members), Members: append([]Session{}, members...)}
	for i := range members {
		if members[i].State.IsLive() {
			w.Active++
		}
	}
	if task.Ended.IsZero() || w.Active > 0 || r.since(task.Ended) < showFinishedFor {
		s.Workflows = append(s.Workflows, w)
	}
}
