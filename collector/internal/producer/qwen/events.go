package qwen

import (
	"strconv"
	"strings"
	"time"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// This file reads the events that Qwen Code both sends as log records and writes into its chats.

const eventPrefix = "qwen-code."

// fields are the attributes of an event or a span.
type fields interface {
	Text(keys ...string) string
	Count(keys ...string) int64
	Duration(unit time.Duration, keys ...string) time.Duration
}

// savedEvent is an event in a chat.
type savedEvent struct{ value rawjson.Value }

func (e savedEvent) find(keys []string) rawjson.Value {
	for _, key := range keys {
		if value := e.value.Field(key); !value.IsNull() {
			return value
		}
	}
	return rawjson.Value{}
}

func (e savedEvent) Text(keys ...string) string { return e.find(keys).String() }

func (e savedEvent) Count(keys ...string) int64 { return otlp.Whole(e.find(keys).Float()) }

func (e savedEvent) Duration(unit time.Duration, keys ...string) time.Duration {
	return producer.Milliseconds(e.find(keys)) / time.Millisecond * unit
}

// A caller is who made a request or a tool call. The zero caller is the session's own agent.
type caller struct {
	agent   string // A subagent.
	purpose string // Of a side request.
}

// callerOf reads a prompt's ID. The user's are SESSION########N, and a subagent's SESSION#AGENT#N.
func callerOf(promptID string) caller {
	_, rest, _ := strings.Cut(promptID, "#")
	agent, _, isSubagent := strings.Cut(rest, "#")
	query, isSideQuery := strings.CutPrefix(promptID, "side-query:")
	switch {
	case strings.HasPrefix(agent, "managed-auto-"): // It keeps Qwen Code's memory, unasked.
		return caller{purpose: "memory"}
	case isSubagent:
		return caller{agent: agent}
	case strings.HasPrefix(promptID, "compress-") || strings.Contains(query, "compress"):
		return caller{purpose: emit.PurposeCompaction}
	case isSideQuery && strings.Contains(query, "title"):
		return caller{purpose: "title"}
	case isSideQuery:
		return caller{purpose: query}
	case promptID == "prompt_suggestion":
		return caller{purpose: "suggestion"}
	case promptID == "forked_query" || promptID == "speculation":
		return caller{purpose: promptID}
	}
	return caller{}
}

// writer returns a writer for the caller's session, which it describes if that is a subagent's.
func (c caller) writer(w emit.Writer, f fields) emit.Writer {
	if c.agent == "" {
		return w
	}
	child := subagent(w.SessionID(), c.agent)
	w.SessionHint(emit.Session{ID: child, Parent: w.SessionID(), Type: f.Text("subagent_name")})
	return w.In(child)
}

// idOf is the same for an event in a chat and for its log record, whose times differ.
func idOf(f fields) string {
	return emit.ID(f.Text("prompt_id"), f.Text("event.name"), f.Text("call_id", "response_id"),
		strconv.FormatInt(f.Count("duration_ms"), 10), strconv.FormatInt(f.Count("input_token_count"), 10))
}

// requestOf reads an api_response or an api_error.
func requestOf(f fields, end model.Time) emit.Request {
	request := emit.Request{
		Start:      end.Add(-f.Duration(time.Millisecond, "duration_ms")),
		End:        end,
		FirstToken: f.Duration(time.Millisecond, "ttft_ms"),
		Model:      f.Text("model"),
		Purpose:    callerOf(f.Text("prompt_id")).purpose,
	}
	if f.Text("event.name") == eventPrefix+"api_error" {
		request.Fail(f.Text("error_message", "error.message", "error"))
		return request
	}
	request.Usage = usageOf(model.Tokens{
		Input:     f.Count("input_token_count"),
		Output:    f.Count("output_token_count"),
		CacheRead: f.Count("cached_content_token_count"),
		Reasoning: f.Count("thoughts_token_count"),
	}, f.Count("total_token_count"))
	return request
}

// writeReport states an event that is to be paired with what a chat says of the same request or call.
func writeReport(w emit.Writer, f fields, id string, at model.Time) {
	by := callerOf(f.Text("prompt_id"))
	// As an alias, the ID says that two reports are one however their times differ.
	alias := emit.ID(id, "event")
	switch f.Text("event.name") {
	case eventPrefix + "api_response", eventPrefix + "api_error":
		request := requestOf(f, at)
		request.ID = id
		request.Alias = alias
		request.LocalID = true
		request.Text = f.Text("response_text")
		by.writer(w, f).Request(request)
	case eventPrefix + "tool_call":
		if by.purpose != "" {
			return
		}
		by.writer(w, f).ToolCall(emit.ToolCall{
			ID:      id,
			Alias:   alias,
			LocalID: true,
			Start:   at.Add(-f.Duration(time.Millisecond, "duration_ms")),
			End:     at,
			Name:    f.Text("function_name"),
			Input:   f.Text("function_args"),
			Output:  f.Text("error"),
			Failed:  f.Text("success") == "false",
		})
	}
}
