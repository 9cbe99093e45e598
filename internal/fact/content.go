package fact

import (
	"encoding/json"

	"github.com/hmz/hmz/internal/model"
)

// Redact removes what a person, a model or a tool wrote. Names, statuses
// and the shape of a todo list stay.
func (f *Fact) Redact() {
	if f.Unknown != nil && len(f.Unknown.Content) > 0 {
		f.Unknown = &Unknown{Texts: f.Unknown.Texts, Numbers: f.Unknown.Numbers}
	}
	f.Title = ""
	f.Content = Content{}
	switch f.Kind {
	case Outcome, Request, Task, Program: // A finer outcome, a schedule or a thread.
	case Turn:
		if !f.Is(Launcher) { // An exit code.
			f.Detail = ""
		}
	case Tool:
		f.Detail = ""
		f.Series = ""
		f.From = ""
		f.To = ""
	case Todos:
		var todos []model.Todo
		_ = json.Unmarshal([]byte(f.Detail), &todos) // What is not a list becomes an empty one.
		for i := range todos {
			todos[i].Text = ""
		}
		encoded, _ := json.Marshal(todos) // Strings always encode.
		f.Detail = string(encoded)
	default:
		f.Detail = ""
	}
}
