package emit

import (
	"encoding/json"

	"github.com/hmz/hmz/collector/internal/mask"
	"github.com/hmz/hmz/internal/fact"
)

// maskSecrets leaves keys alone, since facts are joined by them.
func maskSecrets(f *fact.Fact) {
	for _, text := range [...]*string{&f.Name, &f.Title, &f.Detail, &f.To, &f.Account, &f.Body.Input, &f.Body.Output, &f.Body.Reasoning} {
		*text = mask.Text(*text)
	}
}

// dropContent removes what a person, a model or a tool wrote. Names, statuses
// and the shape of a todo list stay.
func dropContent(f *fact.Fact) {
	f.Title, f.Body = "", fact.Body{}
	switch f.Kind {
	case fact.Outcome, fact.Request, fact.Task, fact.Program: // A finer outcome, a schedule or a thread.
	case fact.Tool:
		f.Detail, f.Series, f.From, f.To = "", "", "", ""
	case fact.Todos:
		var todos []fact.Todo
		_ = json.Unmarshal([]byte(f.Detail), &todos) // Todos wrote it.
		for i := range todos {
			todos[i].Text = ""
		}
		Todos(f, todos...)
	default:
		f.Detail = ""
	}
}
