package qwen

import (
	"cmp"
	"slices"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// A call is a tool call that has no result yet.
type call struct {
	ID    string `json:"id"` // The model's, which may recur.
	Key   string `json:"key"`
	Waits bool   `json:"waits"`
}

// asksPerson reports whether a tool does nothing but wait for an answer.
func asksPerson(tool string) bool { return tool == "ask_user_question" || tool == "exit_plan_mode" }

func (p *parser) callIndex(id string) int {
	return slices.IndexFunc(p.Calls, func(c call) bool { return c.ID == id })
}

func (p *parser) startCall(key string, asked rawjson.Value) {
	name := asked.Get("name").Text()
	arguments := asked.Get("args")
	p.Calls = append(p.Calls, call{ID: asked.Get("id").Text(), Key: key, Waits: asksPerson(name)})
	p.Out().ToolCall(emit.ToolCall{
		ID:     key,
		Parent: p.Turn,
		Start:  p.Clock,
		Name:   name,
		Input:  arguments.Raw(),
		Agent:  arguments.Get("subagent_type").Text(),
	})

	switch {
	case asksPerson(name):
		question := cmp.Or(arguments.Get("questions.0.question").Text(), arguments.Get("plan").Text())
		p.Out().Wait(emit.Wait{Cause: key, Parent: p.Turn, Start: p.Clock, Tool: name, Question: question})
	case name == "todo_write":
		p.SetTodos(emit.ID(key, "todos"), emit.ReadTodoList(arguments.Get("todos").List(), "content"))
	}
}

func (p *parser) results(l line) {
	status := l.Get("toolCallResult.status").Text()
	for part := range l.Get("message.parts").Items() {
		result := part.Get("functionResponse")
		i := p.callIndex(result.Get("id").Text())
		if i < 0 || !result.IsObject() {
			continue
		}
		c := p.Calls[i]
		p.Calls = slices.Delete(p.Calls, i, i+1)
		failure := result.Get("response.error").String()
		p.Out().ToolResult(emit.ToolResult{
			Call:   c.Key,
			At:     p.Clock,
			Output: cmp.Or(failure, result.Get("response.output").String()),
			Failed: failure != "" || status == "error",
		})
		if c.Waits {
			p.Out().Wait(emit.Wait{Cause: c.Key, End: p.Clock})
		}
	}
	p.Request = request{}
	if status == "cancelled" && len(p.Calls) == 0 {
		p.EndTurn(model.StatusInterrupted)
	}
}
