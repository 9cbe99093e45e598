package genai

import (
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/schemas"
)

func log(r *otlp.Record, w emit.Writer) bool {
	purpose := r.Text(schemas.Purpose)
	switch {
	case r.Name == schemas.EventHandoff:
		eventWriter(r, w).Handoff(r.Text(schemas.HandoffFrom), r.Text(schemas.HandoffTo))
	case r.Name == schemas.EventMessage:
		failure := r.Text(schemas.MessageError)
		eventWriter(r, w).Message(emit.Message{
			From:   r.Text(schemas.MessageFrom),
			To:     r.Text(schemas.MessageTo),
			Text:   r.Text(schemas.MessageText),
			Failed: failure != "",
			Error:  failure,
		})
	case r.Name == schemas.EventTodos:
		items := rawjson.Parse(r.Text(schemas.TodoItems)).List()
		eventWriter(r, w).Todos(emit.Todos{List: emit.ReadTodoList(items, "text")})
	case r.Name == schemas.EventTask:
		eventWriter(r, w).TaskChange(emit.TaskChange{
			Task:     taskID(r),
			Status:   emit.Status(r.Text(schemas.TaskStatus)),
			Type:     r.Text(schemas.TaskType),
			Title:    r.Text(schemas.TaskTitle),
			Schedule: r.Text(schemas.TaskSchedule),
		})
	case hasUsage(r) && (purpose != "" || strings.HasPrefix(r.Name, "gen_ai.client.inference")):
		request := RequestOf(r)
		request.LocalID = request.Alias == ""
		request.Purpose = purpose
		request.Outcome = r.Text(schemas.Outcome)
		request.OutcomeDetail = r.Text(schemas.OutcomeDetail)
		eventWriter(r, w).Request(request)
	case purpose != "":
		eventWriter(r, w).Outcome(outcomeOf(r))
	}
	return true
}

// eventWriter returns a writer of the one thing that a log record stands for.
func eventWriter(r *otlp.Record, w emit.Writer) emit.Writer {
	session := sessionOf(r)
	origin := r.Origin()
	if session == "" && r.Trace == "" {
		origin.Group = hourOf(r, origin)
	}
	return w.From(origin).In(session).AsEvent(emit.Span{ID: r.Identity(), Parent: r.Span, Start: r.Start, End: r.Start})
}

// hourOf names a group for records that have no session and no trace, so that
// they are neither stored one by one nor all assembled together.
func hourOf(r *otlp.Record, origin *emit.Origin) string {
	hour := int64(r.Start) / int64(time.Hour)
	return emit.ID(r.Service, origin.Labels.Run, origin.Labels.Agent, strconv.FormatInt(hour, 10))
}

func point(r *otlp.Record, w emit.Writer) bool {
	kind, isCounter := strings.CutPrefix(r.Name, "gen_ai.client.inference.usage.")
	if !isCounter {
		if r.Name != "gen_ai.client.token.usage" {
			return true
		}
		kind = r.Text("gen_ai.token.type")
	}

	p := r.MetricPoint()
	p.Model = r.Text(Model, "gen_ai.request.model")
	p.Provider = r.Text(Provider, "gen_ai.system")
	switch strings.TrimSuffix(kind, "_tokens") {
	case "input":
		p.Tokens.Input = otlp.Whole(r.Value)
	case "output", "completion":
		p.Tokens.Output = otlp.Whole(r.Value)
	default:
		return true
	}

	session := sessionOf(r)
	origin := r.Origin()
	if session == "" && r.Cumulative {
		origin.Group = p.Series
	} else if session == "" && origin.Labels.Launch == "" { // A launch is a group already.
		origin.Group = emit.ID("metrics", hourOf(r, origin))
	}
	w.From(origin).In(session).MetricPoint(p)
	return true
}

// taskID is the stated id, else a hash of the title: an id is neither masked nor dropped with the text.
func taskID(r *otlp.Record) string {
	if id := r.Text(schemas.TaskID); id != "" {
		return id
	}
	return "task-" + strconv.FormatUint(xxhash.Sum64String(r.Text(schemas.TaskTitle))>>32, 36)
}
