package kimi

import (
	"cmp"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/rawjson"
)

// ask reads a request to the person. One of the kind user_tool is for the client program, and no wait.
func (r *parser) ask(record rawjson.Value) {
	id := record.Get("id").Text()
	request := record.Get("request")
	wait := emit.Wait{ID: emit.ID(r.Agent, "wait", emit.TimeID(r.Clock), id), Parent: r.Turn, Start: r.Clock}

	switch record.Get("kind").Text() {
	case "approval":
		wait.Tool = request.Get("toolName").Text()
		wait.Question = cmp.Or(request.Get("action").Text(), request.Get("display.command").Text())
		r.Step.Waited = true
	case "question":
		i := r.openCall(cmp.Or(record.Get("toolCallId").Text(), request.Get("toolCallId").Text()))
		if i >= 0 && r.Calls[i].Name == asksPerson {
			return // Its call is a wait already.
		}
		wait.Tool = asksPerson
		wait.Question = request.Get("questions.0.question").Text()
	default:
		return
	}

	r.Out().Wait(wait)
	if r.Waits == nil {
		r.Waits = map[string]string{}
	}
	r.Waits[id] = wait.ID
}

// resolve ends the wait of an interaction, however that was answered.
func (r *parser) resolve(interaction string) {
	if id := r.Waits[interaction]; id != "" {
		r.Out().Wait(emit.Wait{ID: id, End: r.Clock})
		delete(r.Waits, interaction)
	}
}
