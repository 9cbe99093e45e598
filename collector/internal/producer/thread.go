package producer

import (
	"cmp"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/internal/model"
)

// A Thread is where the one conversation in a log stands. A parser embeds it, and so saves it.
type Thread struct {
	Session string     `json:"Session"`
	Turn    string     `json:"Turn"`  // The ID of the latest turn, until the log states its end.
	Clock   model.Time `json:"Clock"` // The time of the latest record that had one.

	w emit.Writer
}

// Advance moves on to a record, whose time may be zero.
func (t *Thread) Advance(at model.Time, w emit.Writer) {
	t.Clock = cmp.Or(at, t.Clock)
	t.w = w
}

// Mute discards what is written until the next record. This one's usage counts as known.
func (t *Thread) Mute() {
	t.w.KnownUsage()
	t.w = emit.Writer{}
}

// Out is the writer for the thread's session.
func (t *Thread) Out() emit.Writer { return t.w.In(t.Session) }

// StartTurn states a turn and makes it the current one. It starts now, unless it says when.
func (t *Thread) StartTurn(turn emit.Turn) {
	turn.Start = cmp.Or(turn.Start, t.Clock)
	t.Turn = turn.ID
	t.Out().Turn(turn)
}

// EndTurn ends the current turn now, if there is one.
func (t *Thread) EndTurn(status string) {
	if t.Turn != "" {
		t.Out().EndTurn(t.Turn, t.Clock, status)
	}
	t.Turn = ""
}

// ChangeTask states that background work has changed now.
func (t *Thread) ChangeTask(change emit.TaskChange) {
	change.At = t.Clock
	t.Out().TaskChange(change)
}

// SetTodos states the todo list as it is now.
func (t *Thread) SetTodos(id string, list emit.TodoList) {
	t.Out().Todos(emit.Todos{ID: id, Parent: t.Turn, At: t.Clock, List: list})
}

// Compacted states that a summary has replaced the context now.
func (t *Thread) Compacted(id, summary string) {
	t.Out().Compaction(emit.Compaction{ID: id, Parent: t.Turn, Start: t.Clock, End: t.Clock, Summary: summary})
}

// EndSideRequest states how a side request has ended now, when the log has no usage for it.
func (t *Thread) EndSideRequest(id, purpose, outcome string) {
	t.Out().Outcome(emit.Outcome{ID: id, Parent: t.Turn, At: t.Clock, Purpose: purpose, Status: outcome})
}
