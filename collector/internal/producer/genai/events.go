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
		f.Kind = fact.Handoff
		f.From = r.Text(schemas.HandoffFrom)
		f.To = r.Text(schemas.HandoffTo)
	case schemas.EventMessage:
		f.Kind = fact.Message
		f.From = r.Text(schemas.MessageFrom)
		f.To = r.Text(schemas.MessageTo)
		f.Content.Input = r.Text(schemas.MessageText)
		f.Detail = r.Text(schemas.MessageError)
		f.Title = mask.Title(f.Content.Input)
		f.Set(fact.Failed, f.Detail != "")
	case schemas.EventTodos:
		emit.TodoList(&f, gjson.Parse(r.Text(schemas.TodoItems)).Array(), "text")
	case schemas.EventTask:
		f.Kind = fact.Task
		f.Series = taskID(r)
		f.Name = r.Text(schemas.TaskType)
		f.Title = mask.Title(r.Text(schemas.TaskTitle))
		f.Status = emit.Status(r.Text(schemas.TaskStatus))
		f.Detail = r.Text(schemas.TaskSchedule)
	default:
		f.Purpose = r.Text(schemas.Purpose)
		switch {
		case (r.Has(inputs...) || r.Has(outputs...)) && (f.Purpose != "" || strings.HasPrefix(r.Name, "gen_ai.client.inference")):
			f.Kind = fact.Request
			f.Flags |= fact.NoStableID
			request(r, &f)
		case f.Purpose != "":
			f.Kind = fact.Outcome
		default:
			return true
		}
		outcome(r, &f)
	}
	f.Key = r.Identity()
	f.ParentKey = r.Span
	f.Start = r.Start
	f.End = r.Start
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
	f.Session = begin(r, fact.MetricPoint).Session
	f.Model = r.Text(Model, "gen_ai.request.model")
	f.Provider = r.Text(Provider, "gen_ai.system")
	switch strings.TrimSuffix(kind, "_tokens") {
	case "input":
		f.Tokens.Input = otlp.Whole(r.Value)
	case "output", "completion":
		f.Tokens.Output = otlp.Whole(r.Value)
	default:
		return true
	}
	if f.Session == "" {
		f.Flags |= fact.Sessionless
		if r.Cumulative {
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
