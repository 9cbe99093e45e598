package pi

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// nestedWork reads the requests that a tool has made, from its result.
func (r *parser) nestedWork(key string, c call, m *message) {
	switch {
	case r.cli == veyyon: // It repeats the usage of subagents, which have files of their own.
		r.Out().KnownUsage()
	case r.cli == pi && r.inlineSubagents(key, c, m.details):
		r.Out().KnownUsage()
	case m.usage.IsObject():
		request := emit.Request{ID: key, Purpose: "tool", Billing: emit.Billing{IsSum: true}}
		// The model is not recorded. Where pi has no price either, the session's is the best guess.
		if m.usage.Get("cost.total").Float() == 0 {
			request.Model = cmp.Or(r.Model, r.Tree.Model)
			request.Provider = r.Provider
		}
		r.sideRequest(m.usage, request)
	}
}

// inlineSubagents reads the subagents of pi's subagent extension, and reports whether there were any.
// They keep no files: all their messages are in the details of the call's result.
func (r *parser) inlineSubagents(key string, c call, details rawjson.Value) (found bool) {
	for i, result := range details.Get("results").List() {
		messages := result.Get("messages").List()
		if len(messages) == 0 || !result.Get("agent").Exists() {
			continue
		}
		found = true
		if result.Get("sessionFile").Text() != "" { // Other extensions do keep a file, which is read by itself.
			continue
		}

		child := emit.Session{
			ID:     strings.ReplaceAll(emit.ID(key, strconv.Itoa(i)), " ", "-"),
			Parent: r.Session,
			Call:   c.Key,
			Type:   result.Get("agent").Text(),
			Title:  result.Get("task").Text(),
			Labels: model.Labels{CLI: r.cli},
		}
		if r.Forked == 0 {
			r.Out().Session(child)
		} else {
			r.Out().SessionHint(child) // It is the original's, unless that is gone.
		}
		r.inlineMessages(child.ID, messages)
	}
	return found
}

// inlineMessages reads a subagent's messages. A response has only its start, and is taken to end at the next message.
func (r *parser) inlineMessages(session string, messages []rawjson.Value) {
	child := parser{Thread: producer.Thread{Session: session}, cli: r.cli}
	for i, m := range messages {
		at := producer.Time(m.Get("timestamp"))
		if m.Get("role").Is("assistant") {
			at = r.Clock
			if i+1 < len(messages) {
				at = producer.Time(messages[i+1].Get("timestamp"))
			}
		}
		child.Advance(cmp.Or(at, r.Clock), r.Out())
		child.message(&entry{key: emit.ID(session, strconv.Itoa(i)), message: m})
	}
}
