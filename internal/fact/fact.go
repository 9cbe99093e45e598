// Package fact is the model that the collector writes and package assemble reads: what
// one source said about one thing. It does no I/O.
package fact

import "github.com/hmz/hmz/internal/model"

// Kind says what a fact is about. The values are stored: only append.
type Kind uint8

// The kinds of fact. Some fields of a Fact hold something different for each kind. Such a field is
// empty in the kinds that do not name it here. Only the collector's writer (package emit) and
// package assemble need to know this table.
const (
	// Session describes a conversation. Name: a subagent's type. ParentKey: the call that started
	// it. Series: the workflow that it is a member of. From: the version of its CLI. End: when
	// its process was last found to have ended, which holds unless it was Seen later.
	Session Kind = iota + 1
	// Flow is a named stretch of a run. Name: its name. Detail: who takes part.
	Flow
	// Turn is the work that one prompt sets off. Name: what a framework calls the agent. Detail: a
	// Launcher's exit code. Series: its place in a history that forks replay. From: a name by which
	// side requests know it. To: that of the turn which it serves, if it is only a side request.
	Turn
	// Request is a model call, or an attempt at one. Name: what a framework calls the agent.
	// Series: its place in a history that forks replay. Status and Detail: as for an Outcome.
	Request
	// Tool is a tool call. Name: the tool. Detail: the shell command or the file, unless that is
	// the Title. Provider: the type of subagent that it asks for. Validate fills in Series: a hash of
	// the input, From: a hash of the output, and To: the files that it writes, a line each. Effort: the
	// commits and pull requests that its output names, a line each: see model.ParseDeliveries.
	// Tier: its MCP server.
	Tool
	// Step is a span with no further meaning. Name: its name. Detail: as for a Tool, if a script
	// made the call. Provider: the tool that ran that script.
	Step
	// Event is a moment worth drawing. Name: what happened. Status: the result of an owner's action,
	// or the address of a pull request. From: the agent that asked for an action.
	Event
	// Outcome is how a side request ended. Status: the outcome. Detail: a finer one. Name: that of
	// the span which reported it.
	Outcome
	// Handoff is control passing between agents. From and To: the agents.
	Handoff
	// Message is something that one agent sent another. From and To: the agents. Detail: why it Failed.
	Message
	// Todos is a todo list. Detail: a JSON list of model.Todo.
	Todos
	// Task is a change of background work. Series: the work's id. Name: its type. To: the subagent
	// or workflow that it runs. Detail: its schedule.
	Task
	// Wait is time spent waiting on a person. Name: the tool that it is about. Detail: as for a Tool.
	Wait
	// MetricPoint is a point of a metric. Series: its time series.
	MetricPoint
	// Program is an OS process or one of its threads. Name: the program. Series: the process's id.
	// Detail: the thread's.
	Program
	// UnreadLine is a line of a transcript that could not be read, or anything else that may hold spend
	// and is not counted. Name and Status: see model.ParseSkipped. A Provisional one holds only until
	// what it expects is found: see expected.go.
	UnreadLine
	// Quota is a reading of a plan's allowance. Name: the limit. Model: the only model that it limits.
	// Series: the session that was told. Window: the minutes that the allowance is for.
	Quota

	firstUnknownKind
)

// Source is a set of the ways in which a thing was reported.
type Source uint8

// The sources. The values are stored.
const (
	FromTranscript Source = 1 << iota
	FromSpan
	FromLog
	FromMetric
	FromHook
)

// Flags are the yes-or-no things that a fact says.
type Flags uint64

// The flags. The values are stored: only append.
const (
	Failed           Flags = 1 << iota
	HasUsage               // The tokens were reported, even if all are zero.
	Final                  // The request ends its turn, unless a tool call follows. The cron job fires once.
	NoStableID             // Other sources do not know the key: pair it by session and order.
	Provisional            // A turn only if the model answers it.
	Part                   // One agent's part of a turn, between handoffs.
	Person                 // The turn is a person's.
	Announced              // The span was announced while open, so it sends heartbeats.
	Advisor                // The session is a background reviewer.
	Replayed               // Written in the burst with which a fork begins.
	Cumulative             // The point is a running total.
	Exclusive              // The emitter left cached tokens out of its input count, against its convention.
	Patch                  // The todos change the list rather than replace it.
	Launcher               // The turn stands for a launched command until that reports turns.
	Background             // The subagent outlives the call that started it.
	Sessionless            // The point names no session, only a service.
	LaterPrompt            // The event is a prompt that joined a turn under way.
	IsSum                  // The usage is that of several requests.
	USOnly                 // The request's inference had to stay in the United States.
	Searched               // The request searched the web, and only its Cost tells how often.
	GuessedCost            // The producer does not know the model, so its Cost is a default.
	IssuedAlias            // The Alias is an id from a model's API, which may have given it to other things too.
	HoldsTurn              // The wait keeps its turn open, though that has been reported to end.
	Presumed               // The turn is a side request only if the turn that it serves is found.
	Commits                // The call's command makes commits, so those that its output names are its own.
	OpensPullRequest       // The same, for a pull request.
	Watched                // The session's process is known, so its end will be reported.
)

// unanimous flags hold only while no source says otherwise.
const unanimous = NoStableID | Provisional

// The values of Confidence, which order what sources say of one field.
const (
	Guessed   uint8 = iota // Inferred from what lies around it.
	Stated                 // Written down by the producer.
	Measured               // Timed or counted by the producer as it ended.
	Corrected              // Known to be otherwise than the producer measured it.
)

// Content is the long text of a thing. Only traces and detail views read it.
//
// A response of one text and one piece of reasoning, or less, may be in Output and Reasoning.
// Any other is in Parts. Fact.Response reads both.
type Content struct {
	Input, Output, Reasoning string
	Parts                    Parts
}

// A Fact is what one source said about one thing. A zero field says nothing.
// Times are Unix nanoseconds.
type Fact struct {
	Kind       Kind
	Source     Source
	Confidence uint8
	Version    uint8 // Of the Reader. A newer one replaces what an older one said.
	Flags      Flags
	Reader     string // The parser that wrote it. Empty in format 1.

	// Facts with a Key or an Alias in common, in either role, are about one thing.
	Key, Alias string
	ParentKey  string // The key of the thing that this one sits in.

	// These, and Labels.Launch, join facts into a session tree.
	Session       string
	ParentSession string // The session that started Session.
	ForkedFrom    string // The session that Session was forked from.
	Trace         string
	LinkKey       string // Any other name that the facts of one tree have in common.

	// What these hold depends on the Kind.
	Name, Series, Status, Detail, From, To string

	Title                                  string // One short line of text.
	Model, Provider, Effort, Tier, Purpose string
	model.Labels

	Start, End  int64
	At          int64 // When a request is billed, if not at its start.
	Seen        int64 // The latest sign of life.
	Tokens      model.Tokens
	Cost        model.Money // The producer's own figure.
	FirstToken  int64       // Nanoseconds until the first token.
	Window      int64       // Tokens that the context can hold.
	WebSearches int64       // Those that the provider made for a request, and bills.
	OutputBytes int64       // Of a tool call's whole output, however much of that is kept.
	BasisPoints int64       // Of a quota that are used: hundredths of a percent.
	Resets      int64       // When a quota does.

	Content Content
	Unknown *Unknown // What a later hmz has added. Nil if nothing.
}

// Is reports whether any of the flags is set.
func (f *Fact) Is(flags Flags) bool { return f.Flags&flags != 0 }

// Set adds the flags if on is true.
func (f *Fact) Set(flags Flags, on bool) {
	if on {
		f.Flags |= flags
	}
}

// SetUsage records reported usage.
func (f *Fact) SetUsage(t model.Tokens) {
	f.Tokens = t
	f.Flags |= HasUsage
}

// SetInclusiveUsage records usage whose Input is meant to include the cached tokens.
// An input below the cached count cannot, so it is taken as it is, and flagged.
func (f *Fact) SetInclusiveUsage(t model.Tokens) {
	if cached := t.CacheRead + t.CacheWrite; t.Input >= cached {
		t.Input -= cached
	} else {
		f.Flags |= Exclusive
	}
	f.SetUsage(t)
}

// Stream names the sequence of facts that f is stored with.
func (f *Fact) Stream() string {
	for _, name := range f.Links() {
		if name != "" {
			return name
		}
	}
	return f.Key
}

// Links are the names through which f joins a session tree. Some may be empty.
func (f *Fact) Links() [6]string {
	return [...]string{f.Session, f.Trace, f.LinkKey, f.Launch, f.ParentSession, f.ForkedFrom}
}

// How many fields of each sort this version knows.
const (
	knownTexts   = 36
	knownNumbers = 17
	knownContent = 4
)

// texts and numbers list the fields in their stored order: only append, and see Unknown first.
func (f *Fact) texts() [knownTexts]*string {
	return [...]*string{
		&f.Key, &f.Alias, &f.ParentKey, &f.Name, &f.Title, &f.Detail, &f.Model, &f.Provider, &f.Trace, &f.Session,
		&f.Effort, &f.Tier, &f.Status, &f.Series, &f.Purpose, &f.ParentSession, &f.ForkedFrom, &f.LinkKey, &f.From, &f.To,
		&f.Run, &f.Agent, &f.Role, &f.Workspace, &f.Branch, &f.Account, &f.Host, &f.CLI, &f.Service, &f.Launch,
		&f.Reader, &f.Project, &f.Checkout, &f.Main, &f.Attributes, &f.User,
	}
}

func (f *Fact) numbers() [knownNumbers]*int64 {
	t := &f.Tokens
	return [...]*int64{
		&f.Start, &f.End, &f.At, &f.Seen,
		&t.Input, &t.Output, &t.CacheRead, &t.CacheWrite, &t.CacheWrite1h, &t.Reasoning,
		(*int64)(&f.Cost), &f.FirstToken, &f.Window, &f.WebSearches, &f.OutputBytes, &f.BasisPoints, &f.Resets,
	}
}

// timeFields is how many of numbers are times.
const timeFields = 4

func (c *Content) texts() [knownContent]*string {
	return [...]*string{&c.Input, &c.Output, &c.Reasoning, (*string)(&c.Parts)}
}
