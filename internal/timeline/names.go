package timeline

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

const mainRow = "main"

// lasts reports whether a thing of some kind is open while it has no end.
func lasts(kind model.ItemKind) bool {
	switch kind {
	case model.KindFlow, model.KindTurn, model.KindRequest,
		model.KindToolCall, model.KindStep, model.KindWait, model.KindProgram:
		return true
	}
	return false
}

// describe gives the category and name of a turn or an item, without using its content.
func describe(s *Slice) (category, name string) {
	if s.Item == nil {
		category = Turn
		name = titled("turn", s.Turn.Title)
		if s.Turn.Kind == model.Startup {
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

func describeItem(it *model.Item) (category, name string) {
	switch it.Kind {
	case model.KindRequest:
		what := cmp.Or(it.Purpose, "think")
		if it.Failed {
			what = format.Join(" ", it.Purpose, "failed")
		} else if it.Request.Final {
			what = cmp.Or(it.Purpose, "say")
		}
		return LLM, titled(what, it.Title)
	case model.KindToolCall:
		return Tool, titled(cmp.Or(it.Name, "tool"), it.Title)
	case model.KindMessage:
		return Message, titled("to "+cmp.Or(it.Message.To, "all"), it.Title)
	case model.KindProgram:
		if it.Program.Thread != "" {
			return Program, threadName(it)
		}
		return Program, programName(it)
	case model.KindFlow:
		return Event, titled("flow "+it.Name, it.Title)
	case model.KindWait:
		return Event, titled("waiting on a person", cmp.Or(it.Title, it.Name))
	case model.KindHandoff:
		return Event, titled("handoff", it.Message.To)
	case model.KindOutcome:
		return Event, titled(cmp.Or(it.Purpose, "outcome"), it.Status)
	case model.KindTask:
		return Event, titled(format.Join(" ", cmp.Or(it.Name, "background work"), it.Status), it.Title)
	case model.KindTodos:
		return Event, titled("todos", todosTitle(it.TodoChange))
	case model.KindMetricPoint:
		return Event, titled("usage", it.Request.Price.Model)
	}
	if it.Kind == model.KindStep && it.Model != "" { // One instrumentation's span around another's.
		return Event, titled("call to "+it.Model, it.Title)
	}
	return Event, titled(cmp.Or(it.Name, "event"), it.Title)
}

func todosTitle(change *model.TodoChange) string {
	if change.Patch {
		var first model.Todo
		if len(change.Todos) > 0 {
			first = change.Todos[0]
		}
		return format.Join(" ", cmp.Or(first.Text, "#"+first.ID), first.Status)
	}

	done := 0
	for _, todo := range change.Todos {
		if todo.Status == model.StatusDone {
			done++
		}
	}
	return fmt.Sprintf("%d of %d done", done, len(change.Todos))
}

// sessionName names a session by its first selected turn.
func sessionName(t *model.Turn) string {
	s := t.Session
	kind := "session"
	if s.Parent != nil {
		kind = cmp.Or(s.Type, "subagent")
	}
	return titled(kind, cmp.Or(s.Task(), t.Title, s.ID))
}

// rowName is the same for the sessions that may share a track.
func rowName(s *model.Session) string {
	switch {
	case s.Advisor:
		return "advisor"
	case s.Depth == 0:
		return mainRow
	case s.Depth == 1:
		return "subagent"
	}
	return "subagent, depth " + strconv.Itoa(s.Depth)
}

func programName(it *model.Item) string {
	return mask.Title(format.Join(" · ", cmp.Or(it.Name, "program"), it.Program.PID))
}

func threadName(it *model.Item) string {
	if it.Program.Thread == "" {
		return mainRow
	}
	return mask.Title("thread " + it.Program.Thread)
}

// titled is one short line, whatever the parts hold.
func titled(what, title string) string {
	what = mask.Title(what)
	if title == "" {
		return what
	}
	return what + ": " + mask.Title(title)
}
