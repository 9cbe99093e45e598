package cline

import (
	"slices"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
)

// A call is a tool call that has no result yet.
type call struct {
	id        string // The model's, which may recur.
	key, name string
}

const (
	askTool    = "ask_question"
	submitTool = "submit_and_exit" // Its success ends the turn.
)

// subjects are where the input of a tool that takes a list names its first item.
var subjects = []string{"commands.0.command", "commands.0", "files.0.path", "queries.0", "requests.0.url", "question"}

func (c *conversation) startCall(key string, block rawjson.Value) {
	input := block.Get("input")
	stated := emit.ToolCall{ID: key, Parent: c.Turn, Start: c.Clock, Name: block.Get("name").Text(), Input: input.Raw()}
	for _, path := range subjects {
		if subject := input.Get(path).Text(); subject != "" {
			stated.Title = &subject
			break
		}
	}
	title := c.Out().ToolCall(stated)
	c.calls = append(c.calls, call{id: block.Get("id").Text(), key: key, name: stated.Name})
	if stated.Name == askTool {
		c.Out().Wait(emit.Wait{Cause: key, Parent: c.Turn, Start: c.Clock, Tool: askTool, Question: title})
	}
}

func (c *conversation) results(message rawjson.Value) {
	for block := range message.Get("content").Items() {
		i := slices.IndexFunc(c.calls, func(open call) bool { return block.Get("tool_use_id").Is(open.id) })
		if i < 0 || !block.Get("type").Is("tool_result") {
			continue
		}
		ended := c.calls[i]
		c.calls = slices.Delete(c.calls, i, i+1)
		result := resultOf(block)
		result.Call = ended.key
		result.At = c.Clock
		c.Out().ToolResult(result)

		switch {
		case ended.name == askTool:
			c.Out().Wait(emit.Wait{Cause: ended.key, End: c.Clock})
		case ended.name == submitTool && !result.Failed:
			c.EndTurn("")
		}
	}
}

// resultOf reads a result, which has an item for each command or file if the tool takes a list.
func resultOf(block rawjson.Value) emit.ToolResult {
	result := emit.ToolResult{Failed: block.Get("is_error").Bool()}
	var texts []string
	for _, item := range block.Get("content").List() {
		for _, text := range []string{producer.Text(item), producer.Text(item.Get("result")), item.Get("error").Text()} {
			if text != "" {
				texts = append(texts, text)
			}
		}
		result.Failed = result.Failed || item.Get("success").IsFalse()
	}
	result.Output = strings.Join(texts, "\n")
	return result
}
