package dsh

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
)

// A call is a tool call of a step. A model may give several the same id.
type call struct {
	Step  string `json:"Step"`
	ID    string `json:"ID"`
	Key   string `json:"Key"`
	Name  string `json:"Name"`
	Ended bool   `json:"Ended,omitempty"`
}

// callKey is the ID of a call, given how many earlier ones of its step have its id.
func callKey(step, id string, earlier int) string {
	if earlier == 0 {
		return emit.ID(step, id)
	}
	return emit.ID(step, id, strconv.Itoa(earlier))
}

func (r *parser) toolCall(data rawjson.Value) {
	c := call{Step: r.stepID(data), ID: data.Get("callId").Text(), Name: data.Get("name").Text()}
	r.Calls = slices.DeleteFunc(r.Calls, func(old call) bool { return old.Step != c.Step })
	earlier := 0
	for _, old := range r.Calls {
		if old.ID == c.ID {
			earlier++
		}
	}
	c.Key = callKey(c.Step, c.ID, earlier)
	r.Calls = append(r.Calls, c)

	input := data.Get("arguments").String()
	r.Out().ToolCall(emit.ToolCall{ID: c.Key, Parent: r.Turn, Start: r.Clock, Name: c.Name, Input: input})
	if c.Name == asksPerson {
		question := rawjson.Parse(input).Get("questions.0.question").Text()
		r.Out().Wait(emit.Wait{Cause: c.Key, Parent: r.Turn, Start: r.Clock, Tool: c.Name, Question: question})
	}
}

const asksPerson = "ask_user_question"

func (r *parser) toolResult(data rawjson.Value) {
	message := data.Get("message")
	result := message
	if block := message.Get("content.0"); block.Get("type").Is("tool-result") { // Before format 4.
		result = block
	}

	step := r.stepID(data)
	id := cmp.Or(result.Get("toolCallId").Text(), message.Get("source.callId").Text())
	key := callKey(step, id, 0)
	i := slices.IndexFunc(r.Calls, func(c call) bool { return c.Step == step && c.ID == id && !c.Ended })
	if i >= 0 {
		key = r.Calls[i].Key
		r.Calls[i].Ended = true
	}

	r.Out().ToolResult(emit.ToolResult{
		Call:   key,
		At:     r.Clock,
		Output: producer.Text(result.Get("content")),
		Failed: result.Get("isError").Bool() || !data.Get("error").IsNull(),
	})
	if i >= 0 && r.Calls[i].Name == asksPerson {
		r.Out().Wait(emit.Wait{Cause: key, End: r.Clock})
	}
}

// ask reads a request for a person's approval.
func (r *parser) ask(data rawjson.Value) {
	id := data.Get("id").Text()
	wait := emit.Wait{
		ID:       emit.ID(r.momentID("approval"), id),
		Parent:   r.Turn,
		Start:    r.Clock,
		Tool:     data.Get("toolName").Text(),
		Question: data.Get("reason").Text(),
	}
	r.Out().Wait(wait)
	if r.Approvals == nil {
		r.Approvals = map[string]string{}
	}
	r.Approvals[id] = wait.ID
}

// decide ends the wait for an approval, whatever its outcome.
func (r *parser) decide(approval string) {
	if id := r.Approvals[approval]; id != "" {
		r.Out().Wait(emit.Wait{ID: id, End: r.Clock})
		delete(r.Approvals, approval)
	}
}
