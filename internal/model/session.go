package model

import (
	"cmp"
	"fmt"
	"time"
)

// A SessionTree is related sessions, with all that was done in them: a session, its
// subagents and its forks.
type SessionTree struct {
	Sessions []*Session // Each after its parent.
	RunItems []*Item    // Flows, programs and readings of quotas, which belong to no session. By start.

	// Reprice says what one of the tree's requests would have cost with other token counts.
	Reprice func(request *Item, tokens Tokens) Price
}

// Turns yields every turn, session by session.
func (tree *SessionTree) Turns(yield func(*Turn) bool) {
	for _, s := range tree.Sessions {
		for _, t := range s.Turns {
			if !yield(t) {
				return
			}
		}
	}
}

// A Session is one conversation.
type Session struct {
	ID        string
	Title     string
	Type      string // Of a subagent.
	Workflow  string // The id of the workflow that runs it.
	Advisor   bool   // It is a background reviewer.
	Workspace string // The folder that it was opened in.
	Status    string
	Sources   Sources
	Content   Content

	Start      Time   // When it was opened, if the producer says.
	CLIVersion string // Empty if it is not known.
	Life

	Model  string // The first that it used, as the producer spells it.
	Effort string
	Window int64 // Tokens that its context can hold, if the producer says.

	Parent     *Session // Nil unless this is a subagent.
	ParentID   string   // As reported. It differs from Parent.ID only where a cycle or a very deep chain was broken.
	ParentCall *Item    // The call that started it, if known.
	Depth      int      // How many sessions are above it.
	ForkedFrom string   // The id of the session whose history it began with.

	Turns []*Turn // By start.
	// ReportsWork says that it reports its requests or tool calls one by one.
	ReportsWork bool
	// Earlier is set only while a tree is being indexed, if Turns lacks the sealed ones. It is the state after those.
	Earlier *SessionState
}

// Life is what is known of the process that a session runs in.
type Life struct {
	Watched bool // Its end is reported.
	Exited  Time // Zero unless it has ended, and the session has not been resumed since.
}

// IsAlive reports whether the process is known to be running at a moment.
func (l Life) IsAlive(at Time) bool { return l.Watched && (l.Exited == 0 || l.Exited > at) }

// exitSlack is how long after reporting its end a CLI may still be writing.
const exitSlack = 2 * time.Second

// EndedAfter reports whether the process has ended, and nothing has gone on with work whose last sign of life is given.
func (l Life) EndedAfter(last Time) bool { return l.Exited != 0 && last.Sub(l.Exited) <= exitSlack }

// Task is the session's title, or else that of the call that started it.
func (s *Session) Task() string {
	if s.ParentCall == nil {
		return s.Title
	}
	return cmp.Or(s.Title, s.ParentCall.Title)
}

// Lineage lists the ids of the sessions above a subagent, nearest first.
func (s *Session) Lineage() []string {
	var ids []string
	for above := s.Parent; above != nil; above = above.Parent {
		ids = append(ids, above.ID)
	}
	return ids
}

// A TurnKind says in what sense something is a turn.
type TurnKind uint8

// The kinds of turn. The values are stored.
const (
	Normal    TurnKind = iota // A turn, or the first part of one.
	Continued                 // The part of a turn after a handoff.
	Startup                   // A launched command, before its first turn.
	Synthetic                 // Not a turn: it only gives an owner to work outside of turns.
)

// A Turn is an agent's work on one prompt.
type Turn struct {
	Labels // Complete: what the turn's own reports lack is filled in from around it.

	Kind    TurnKind
	Key     string // Identifies it within its session.
	Name    string // What the framework calls the agent.
	Title   string // The start of the prompt.
	Status  string
	Sources Sources
	Content Content

	Start Time
	End   Time // Zero while it is open.
	Seen  Time // Its latest heartbeat.
	Last  Time // The latest sign of life of it or of its work.

	Failed    bool
	Person    bool // It is a person's turn, not an agent's.
	Announced bool // Its span was announced while open, so it sends heartbeats.
	Implied   bool // No source reported it: it is inferred from its items.

	Failure *Failure      // Set if the turn stands for a command that failed.
	Skew    time.Duration // How far the clocks that timed it are seen to disagree.

	Session *Session
	Parent  *Turn   // For a subagent's turn, the turn that started it, if known.
	Items   []*Item // By start.
}

// A Failure is the end of a command under hmz run that did not exit with 0.
type Failure struct {
	At   Time `json:"At"`
	Code int  `json:"Code,omitempty"` // As a shell gives it. Zero if it is not known.
}

// highestSignal bounds the signals whose numbers a shell adds to 128.
const highestSignal = 64

// String is such as "exit code 3".
func (f *Failure) String() string {
	switch signal := f.Code - 128; {
	case f.Code == 0:
		return "no exit code"
	case signal > 0 && signal <= highestSignal:
		return fmt.Sprintf("exit code %d (signal %d)", f.Code, signal)
	}
	return fmt.Sprint("exit code ", f.Code)
}
