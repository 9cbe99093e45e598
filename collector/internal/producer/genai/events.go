package genai

import (
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/schemas"
)

func log(r *otlp.Record, out *emit.Out) bool {
	f := begin(r, fact.Event)
	switch r.Name {
	case schemas.EventHandoff:
		f.Kind, f.From, f.To = fact.Handoff, r.Text(schemas.HandoffFrom), r.Text(schemas.HandoffTo)
	case schemas.EventMessage:
		f.Kind, f.From, f.To = fact.Message, r.Text(schemas.MessageFrom), r.Text(schemas.MessageTo)
		f.Content.Input, f.Detail = r.Text(schemas.MessageText), r.Text(schemas.MessageError)
		f.Title = mask.Title(f.Content.Input)
		f.Set(fact.Failed, f.Detail != "")
	case schemas.EventTodos:
		emit.TodoList(&f, gjson.Parse(r.Text(schemas.TodoItems)).Array(), "text")
	case schemas.EventTask:
		f.Kind, f.Series, f.Name = fact.Task, taskID(r), r.Text(schemas.TaskType)
		f.Title, f.Status, f.Detail = mask.Title(r.Text(schemas.TaskTitle)), emit.Status(r.Text(schemas.TaskStatus)), r.Text(schemas.TaskSchedule)
	default:
		f.Purpose = r.Text(schemas.Purpose)
		switch {
		case (r.Has(inputs...) || r.Has(outputs...)) && (f.Purpose != "" || strings.HasPrefix(r.Name, "gen_ai.client.inference")):
			f.Kind, f.Flags = fact.Request, f.Flags|fact.NoStableID
			request(r, &f)
		case f.Purpose != "":
			f.Kind = fact.Outcome
		default:
			return true
		}
		outcome(r, &f)
	}
	f.Key, f.ParentKey, f.Start, f.End = r.Identity(), r.Span, r.Start, r.Start
	if f.Session == "" && f.Trace == "" {
		f.LinkKey = hourOf(r, &f)
	}
	out.Add(&f)
	return true
}

// hourOf names a stream for records that have no session and no trace, so that
// they are neither stored one by one nor all folded together.
func hourOf(r *otlp.Record, f *fact.Fact) string {
	return strings.Join([]string{r.Service, f.Run, f.Agent, strconv.FormatInt(r.Start/int64(time.Hour), 10)}, " ")
}

func point(r *otlp.Record, out *emit.Out) bool {
	kind, isCounter := strings.CutPrefix(r.Name, "gen_ai.client.inference.usage.")
	if !isCounter {
		if r.Name != "gen_ai.client.token.usage" {
			return true
		}
		kind = r.Text("gen_ai.token.type")
	}
	f := r.Meter()
	f.Session, f.Model, f.Provider = begin(r, fact.MetricPoint).Session, r.Text(Model, "gen_ai.request.model"), r.Text(Provider, "gen_ai.system")
	switch strings.TrimSuffix(kind, "_tokens") {
	case "input":
		f.Tokens.Input = otlp.Whole(r.Value)
	case "output", "completion":
		f.Tokens.Output = otlp.Whole(r.Value)
	default:
		return true
	}
	if f.Session == "" {
		if f.Flags |= fact.Sessionless; r.Cumulative {
			f.LinkKey = f.Series
		} else {
			f.LinkKey = "metrics " + hourOf(r, &f)
		}
	}
	out.Add(&f)
	return true
}

// taskID is the stated id, else a hash of the title: an id is neither masked nor dropped with the text.
func taskID(r *otlp.Record) string {
	if id := r.Text(schemas.TaskID); id != "" {
		return id
	}
	return "task-" + strconv.FormatUint(xxhash.Sum64String(r.Text(schemas.TaskTitle))>>32, 36)
}
