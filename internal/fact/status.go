package fact

// The statuses of turns, tasks and todos.
const (
	Pending     = "pending"
	Running     = "running"
	Done        = "done"
	Stopped     = "stopped"
	Broken      = "failed"
	Interrupted = "interrupted"
	Fired       = "fired"
	Deleted     = "deleted"
)

// A Todo is one item of an agent's list.
type Todo struct {
	ID     string `json:"id,omitempty"`
	Text   string `json:"text"`
	Status string `json:"status"`
}
