package emit

import (
	"cmp"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// A Session is one conversation.
type Session struct {
	ID         string // Empty for the writer's own.
	ForkedFrom string
	Title      string
	Labels     model.Labels
	Start      model.Time
	Updated    model.Time // When this was said. Of two titles the later wins.
	// What the producer says of the Workspace in Labels. It counts only if that folder is gone.
	Remote   string // The address of its origin, which may hold credentials.
	Worktree Worktree

	Watched bool       // The end of its process will be reported.
	Exited  model.Time // When that was found to have ended.

	// FirstMessage is an ID that the session has in common with its forks, which links them.
	FirstMessage string

	// The rest is for a subagent.
	Parent     string // The session that started it.
	Call       string // The tool call that did.
	Type       string
	Workflow   string // The workflow that it is a member of.
	Background bool   // It outlives the call.
	Advisor    bool   // It is a background reviewer.
}

// Session describes a session or a subagent.
func (w Writer) Session(s Session) { w.describe(&s, fact.Stated) }

// SessionHint says of a session what may be said better elsewhere.
func (w Writer) SessionHint(s Session) { w.describe(&s, fact.Guessed) }

// SessionDetails describes a session from a file that is kept for that purpose, and outranks its log.
func (w Writer) SessionDetails(s Session) { w.describe(&s, fact.Measured) }

func (w Writer) describe(s *Session, rank uint8) {
	f := fact.Fact{
		Kind:          fact.Session,
		Confidence:    rank,
		Session:       cmp.Or(s.ID, w.session),
		ParentSession: s.Parent,
		ForkedFrom:    s.ForkedFrom,
		ParentKey:     s.Call,
		LinkKey:       s.FirstMessage,
		Series:        s.Workflow,
		Name:          s.Type,
		Title:         mask.Title(s.Title),
		Labels:        statedLabels(s.Labels, s.Remote, s.Worktree),
		Start:         int64(s.Start),
		Seen:          int64(s.Updated),
		End:           int64(s.Exited),
	}
	f.Set(fact.Watched, s.Watched)
	f.Set(fact.Background, s.Background)
	f.Set(fact.Advisor, s.Advisor)
	w.addAlone(&f)
}

// A Turn is the work that one prompt sets off.
type Turn struct {
	ID, Alias  string
	LocalID    bool
	Start, End model.Time
	Status     string // How it ended, if not well.

	Prompt string
	Title  *string // If set, what to show in place of the start of the prompt.
	Answer string
	Agent  string // What a framework calls the agent.
	Branch string

	// Where it was done, if not in its session's folder.
	Workspace string
	Worktree  Worktree

	Model, Provider, Effort, Tier string
	Window                        int64 // Tokens that the context can hold.
	Usage                         Usage // Of all its requests.
	Cost                          model.Money

	Provisional bool   // It is a turn only if the model answers it: it may be a slash command.
	Person      bool   // It is a person's.
	Advisor     bool   // It is a background reviewer's.
	ExitCode    string // Of a launched command.
	History
}

// History places a turn or a request in a log that forks copy, so that copies can be recognised.
type History struct {
	Position string // The same in the original and in each copy.
	Replayed bool   // It was written in the burst of copies with which a fork begins.
}

// Turn states the start of a turn, and whatever else is known of it.
func (w Writer) Turn(t Turn) { w.turn(&t, fact.Stated) }

// TurnHint says of a turn what may be said better elsewhere.
func (w Writer) TurnHint(t Turn) { w.turn(&t, fact.Guessed) }

// EndTurn states that a turn has ended. Whether it is a turn at all is for its start to say.
func (w Writer) EndTurn(id string, at model.Time, status string) {
	w.Turn(Turn{ID: id, End: at, Status: status, Provisional: true})
}

// LaterPrompt states a prompt that joined a turn under way. If it proves to have opened a turn
// of its own, a Turn with its ID as the Alias takes it over, text and all.
func (w Writer) LaterPrompt(id string, at model.Time, text string) {
	if text == "" {
		return
	}
	// It has no name, end or parent, which such a turn would take over too.
	w.add(&fact.Fact{
		Kind:    fact.Event,
		Flags:   fact.LaterPrompt,
		Key:     id,
		Title:   mask.Title(text),
		Start:   int64(at),
		Content: fact.Content{Input: text},
	})
}

func (w Writer) turn(t *Turn, rank uint8) {
	title := t.Prompt
	if t.Title != nil {
		title = *t.Title
	}
	f := fact.Fact{
		Kind:       fact.Turn,
		Confidence: rank,
		Key:        t.ID,
		Alias:      t.Alias,
		Series:     t.Position,
		Name:       t.Agent,
		Title:      mask.Title(title),
		Status:     t.Status,
		Detail:     t.ExitCode,
		Model:      t.Model,
		Provider:   t.Provider,
		Effort:     t.Effort,
		Tier:       t.Tier,
		Labels:     statedLabels(model.Labels{Branch: t.Branch, Workspace: t.Workspace}, "", t.Worktree),
		Start:      int64(t.Start),
		End:        int64(t.End),
		Cost:       t.Cost,
		Window:     t.Window,
		Content:    fact.Content{Input: t.Prompt, Output: t.Answer},
	}
	t.Usage.setOn(&f)
	f.Set(fact.NoStableID, t.LocalID)
	f.Set(fact.Provisional, t.Provisional)
	f.Set(fact.Person, t.Person)
	f.Set(fact.Advisor, t.Advisor)
	f.Set(fact.Replayed, t.Replayed)
	w.add(&f)
}

// A Flow is a named stretch of a run. It belongs to no session.
type Flow struct {
	ID, Parent     string
	Run, Workspace string
	Name           string
	Title          string // Empty for the start of the task.
	Task           string // What it was asked to do.
	Members        string // Who takes part, in words.
	Start, End     model.Time
	Updated        model.Time // Of two descriptions the later wins.
	Status         string
	Failed         bool
}

// Flow states a flow.
func (w Writer) Flow(flow Flow) {
	f := fact.Fact{
		Kind:       fact.Flow,
		Confidence: fact.Stated,
		Key:        flow.ID,
		ParentKey:  flow.Parent,
		LinkKey:    flow.Run,
		Name:       flow.Name,
		Title:      mask.Title(cmp.Or(flow.Title, flow.Task)),
		Detail:     flow.Members,
		Status:     flow.Status,
		Labels:     model.Labels{Run: flow.Run, Workspace: flow.Workspace},
		Start:      int64(flow.Start),
		End:        int64(flow.End),
		Seen:       int64(flow.Updated),
		Content:    fact.Content{Input: flow.Task},
	}
	f.Set(fact.Failed, flow.Failed)
	w.In("").add(&f)
}

// A Program is an OS process that a run started, or one of its threads.
type Program struct {
	ID, Run       string
	PID, Thread   string // Thread is empty for the process itself.
	Name, Command string
	Figures       string // Its use of the machine, as JSON.
	Start, End    model.Time
}

// Program states a process or a thread, within its run's flow if it has one.
func (w Writer) Program(p Program) {
	w.addAlone(&fact.Fact{
		Kind:       fact.Program,
		Confidence: fact.Stated,
		Key:        p.ID,
		ParentKey:  p.Run,
		LinkKey:    p.Run,
		Series:     p.PID,
		Detail:     p.Thread,
		Name:       p.Name,
		Title:      mask.Title(p.Command),
		Labels:     model.Labels{Run: p.Run},
		Start:      int64(p.Start),
		End:        int64(p.End),
		Content:    fact.Content{Input: p.Command, Output: p.Figures},
	})
}

// SampledProgram states the process that a span stands for. Its Figures may have "samples": lists of the
// milliseconds since its start, its milliseconds of CPU so far, and its resident bytes. w must be from AsSpan.
func (w Writer) SampledProgram(p Program) {
	w.In("").add(&fact.Fact{
		Kind:    fact.Program,
		Series:  p.PID,
		Name:    p.Name,
		Title:   mask.Title(p.Command),
		Content: fact.Content{Input: p.Command, Output: p.Figures},
	})
}
