// Package emit gathers the facts that producers' readers and dialects state.
package emit

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// Out takes facts. Its Source and Version are stamped on each.
type Out struct {
	Facts   []fact.Fact
	Source  fact.Source
	Version uint8
	// NoContent leaves out prompts, answers and the text of tool calls.
	NoContent bool
	Refusal   error // Why a fact was refused, until the caller clears it.
}

// Add takes a copy of a fact with its secrets masked, unless it is absurd.
func (o *Out) Add(f *fact.Fact) {
	f.Source = o.Source
	f.Version = o.Version
	err := f.Validate()
	if err == nil && f.Is(fact.HasUsage) && f.Start|f.End|f.At == 0 {
		err = errors.New("usage has no readable time")
	}
	if err != nil {
		o.Refusal = err
		return
	}
	o.Facts = append(o.Facts, *f)
	f = &o.Facts[len(o.Facts)-1]
	if o.NoContent {
		f.Redact()
	}
}

// telling are the arguments that say most about a tool call, best first.
var telling = func() map[string]int {
	ranks := map[string]int{}
	for i, name := range strings.Fields(`description command cmd file_path filePath path pattern query url subject
		task_name task target objective summary prompt message input`) {
		ranks[name] = i + 1
	}
	return ranks
}()

// Call describes a tool call by its name and its input, which is usually JSON.
func Call(f *fact.Fact, name, input string) {
	f.Kind = fact.Tool
	f.Name = name
	f.Content.Input = input
	object := rawjson.Value(strings.TrimSpace(input))
	if !object.IsObject() {
		f.Title = mask.Title(input)
		return
	}
	best := len(telling) + 1
	title := ""
	subject := ""
	for key, value := range object.Fields() {
		rank := telling[key]
		if rank == 0 {
			continue
		}
		text := value.Text()
		for argument := range value.Items() { // A command as a shell's arguments.
			text = argument.Text()
		}
		if rank < best && strings.TrimSpace(text) != "" {
			best = rank
			title = text
		}
		if rank > telling["description"] && rank <= telling["path"] {
			subject = cmp.Or(subject, text)
		}
	}
	f.Title = mask.Title(title)
	if subject != title {
		f.Detail = mask.Title(subject)
	}
}

// Prompt describes a turn by its prompt.
func Prompt(f *fact.Fact, prompt string) {
	f.Kind = fact.Turn
	f.Title = mask.Title(prompt)
	f.Content.Input = prompt
}

// Answer describes a request by what the model said and thought.
func Answer(f *fact.Fact, text, reasoning string) {
	f.Content.Output = text
	f.Content.Reasoning = reasoning
	f.Title = mask.Title(cmp.Or(text, reasoning))
}

// IsUnique tells a response's id from the placeholder of the OpenAI Agents SDK,
// and from the three random digits that Ollama gives.
func IsUnique(id string) bool {
	return id != "" && id != "__fake_id__" && (!strings.HasPrefix(id, "chatcmpl-") || len(id) > len("chatcmpl-999"))
}

// Failure marks a fact as failed, for a reason.
func Failure(f *fact.Fact, reason string) {
	f.Flags |= fact.Failed
	f.Title = mask.Title(reason)
	f.Content.Output = reason
}

// Text is the text of content: a string, a block, or a list of either.
func Text(content gjson.Result) string {
	if content.Type == gjson.String {
		return content.Str
	}
	return RawText(rawjson.Value(content.Raw))
}

// RawText is Text for content that has not been parsed.
func RawText(content rawjson.Value) string { return NodeText(rawjson.NodeOf(string(content))) }

// NodeText is Text for a node.
func NodeText(content rawjson.Node) string {
	if !content.IsList() {
		return blockText(content)
	}
	var parts []string
	for block := range content.Items() {
		if text := blockText(block); text != "" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "\n")
}

func blockText(block rawjson.Node) string {
	if block.IsObject() {
		return block.Field("text").Text()
	}
	return block.Text()
}

// Status converts the words that producers use for the state of a todo or a task.
func Status(word string) string {
	switch word {
	case "in_progress", "active":
		return model.StatusRunning
	case "completed", "complete", "success":
		return model.StatusDone
	case "killed", "cancelled", "canceled", "abandoned", "aborted":
		return model.StatusStopped
	case "error":
		return model.StatusFailed
	}
	return word
}

// TodoList makes f a whole todo list, from items that have a status and a text.
func TodoList(f *fact.Fact, items []gjson.Result, textKey string) {
	todos := make([]model.Todo, len(items))
	for i, item := range items {
		todos[i] = model.Todo{Text: item.Get(textKey).Str, Status: cmp.Or(item.Get("status").Str, model.StatusPending)}
	}
	Todos(f, todos...)
}

// maxTodos bounds a list.
const maxTodos = 500

// Todos makes f a todo list.
func Todos(f *fact.Fact, todos ...model.Todo) {
	todos = todos[:min(len(todos), maxTodos)]
	for i := range todos {
		todos[i].Text = mask.Title(todos[i].Text)
		todos[i].Status = Status(todos[i].Status)
	}
	encoded, _ := json.Marshal(todos) // Strings always encode.
	f.Kind = fact.Todos
	f.Detail = string(encoded)
}
