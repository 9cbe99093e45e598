package model

// The statuses of turns, tasks and todos.
const (
	StatusPending     = "pending"
	StatusRunning     = "running"
	StatusDone        = "done"
	StatusStopped     = "stopped"
	StatusFailed      = "failed"
	StatusInterrupted = "interrupted"
	StatusFired       = "fired"
	StatusDeleted     = "deleted"
)

// A Todo is one item of an agent's list.
type Todo struct {
	ID     string `json:"id,omitempty"`
	Text   string `json:"text"`
	Status string `json:"status"`
}
