package timeline

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

const mainRow = "main"

// lasts reports whether a thing of some kind is open while it has no end.
func lasts(kind fact.Kind) bool {
	switch kind {
	case fact.Flow, fact.Turn, fact.Request, fact.Tool, fact.Step, fact.Wait, fact.Program:
		return true
	}
	return false
}

// describe gives the category and name of a turn or an item, from no body.
func describe(s *Slice) (category, name string) {
	if s.Item == nil {
		category = Turn
		name = titled("turn", s.Turn.Title)
		if s.Turn.TurnKind == assemble.Startup {
			category = Event
			name = titled("starting", s.Turn.Title)
		}
	} else {
		category, name = describeItem(s.Item)
	}
	switch {
	case s.Open:
		name += " (unfinished)"
	case s.Item == nil && s.Turn.Status == model.StatusInterrupted:
		name += " (interrupted)"
	case s.Item == nil && s.Failed && s.Turn.Failure != nil:
		name += " (failed, " + s.Turn.Failure.String() + ")"
	case s.Failed && category != LLM:
		name += " (failed)"
	}
	return category, name
}

func describeItem(it *assemble.Item) (category, name string) {
	switch it.Kind {
	case fact.Request:
		what := cmp.Or(it.Purpose, "think")
		if it.Is(fact.Failed) {
			what = joined(" ", it.Purpose, "failed")
		} else if it.Is(fact.Final) {
			what = cmp.Or(it.Purpose, "say")
		}
		return LLM, titled(what, it.Title)
	case fact.Tool:
		return Tool, titled(cmp.Or(it.Name, "tool"), it.Title)
	case fact.Message:
		return Message, titled("to "+cmp.Or(it.To, "all"), it.Title)
	case fact.Program:
		if it.Detail != "" {
			return Program, threadName(it)
		}
		return Program, programName(it)
	case fact.Flow:
		return Event, titled("flow "+it.Name, it.Title)
	case fact.Wait:
		return Event, titled("waiting on a person", cmp.Or(it.Title, it.Name))
	case fact.Handoff:
		return Event, titled("handoff", it.To)
	case fact.Outcome:
		return Event, titled(cmp.Or(it.Purpose, "outcome"), it.Status)
	case fact.Task:
		return Event, titled(joined(" ", cmp.Or(it.Name, "background work"), it.Status), it.Title)
	case fact.Todos:
		return Event, titled("todos", todosTitle(it))
	case fact.MetricPoint:
		return Event, titled("usage", it.Price.Model)
	}
	if it.Kind == fact.Step && it.Model != "" { // One instrumentation's span around another's.
		return Event, titled("call to "+it.Model, it.Title)
	}
	return Event, titled(cmp.Or(it.Name, "event"), it.Title)
}

func todosTitle(it *assemble.Item) string {
	list := gjson.Parse(it.Detail)
	if it.Is(fact.Patch) {
		return joined(" ", cmp.Or(list.Get("0.text").Str, "#"+list.Get("0.id").Str), list.Get("0.status").Str)
	}
	return fmt.Sprintf("%d of %d done", len(list.Get(`#(status=="`+model.StatusDone+`")#`).Array()), list.Get("#").Int())
}

// sessionName names a session by its first selected turn.
func sessionName(t *assemble.Turn) string {
	s := t.In
	title := s.Title
	if s.Launch != nil {
		title = cmp.Or(title, s.Launch.Title)
	}
	kind := "session"
	if s.Starter != nil {
		kind = cmp.Or(s.Name, "subagent")
	}
	return titled(kind, cmp.Or(title, t.Title, s.ID))
}

// rowName is the same for the sessions that may share a track.
func rowName(s *assemble.Session) string {
	switch {
	case s.Is(fact.Advisor):
		return "advisor"
	case s.Depth == 0:
		return mainRow
	case s.Depth == 1:
		return "subagent"
	}
	return "subagent, depth " + strconv.Itoa(s.Depth)
}

func programName(it *assemble.Item) string {
	return mask.Title(joined(" · ", cmp.Or(it.Name, "program"), it.Series))
}

func threadName(it *assemble.Item) string {
	if it.Detail == "" {
		return mainRow
	}
	return mask.Title("thread " + it.Detail)
}

// titled is one short line, whatever the parts hold.
func titled(what, title string) string {
	what = mask.Title(what)
	if title == "" {
		return what
	}
	return what + ": " + mask.Title(title)
}

func joined(separator, a, b string) string {
	if a == "" || b == "" {
		return strings.TrimSpace(a + b)
	}
	return a + separator + b
}
