// Package native reads what hmz's own commands and SDK add to the GenAI
// conventions: launches, programs, the members of workflows, and the owner's actions.
package native

import (
	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/producer/genai"
	"github.com/hmz/hmz/collector/internal/producer/hooks"
	"github.com/hmz/hmz/schemas"
)

// Producer is hmz itself. Its dialect goes just before that of the GenAI conventions.
var Producer = producer.Producer{
	Name:    "hmz",
	Dialect: otlp.Dialect{Span: span, Log: log},
	Hooks:   hooks.Source(hooks.Dialect{Name: "hmz run"}),
}

// span notes what hmz's attributes say of a span, and leaves any but a program's to the next dialect.
func span(r *otlp.Record, w emit.Writer) bool {
	if r.Has(schemas.ProgramUsage) {
		w.From(r.Origin()).AsSpan(emit.Span{ID: r.Span, Start: r.Start, End: r.End}).SampledProgram(emit.Program{
			PID:     r.Text(schemas.ProgramID),
			Name:    r.Name,
			Command: r.Text(schemas.ProgramCommand),
			Figures: r.Text(schemas.ProgramUsage),
		})
		return true
	}
	r.Traits.Launcher = r.True(schemas.Launcher)
	if workflow := r.Text(schemas.TaskID); workflow != "" && r.Has(genai.Conversation) {
		r.Traits.Workflow = workflow
	}
	return false
}

func log(r *otlp.Record, w emit.Writer) bool {
	if r.Name != schemas.EventAction {
		return false
	}
	w.In(r.Text(genai.Conversation)).Action(emit.Action{
		ID:     r.Identity(),
		At:     r.Start,
		Name:   r.Text(schemas.ActionName),
		Result: r.Text(schemas.ActionResult),
		Text:   r.Text(schemas.ActionText),
		Error:  r.Text(schemas.ActionError),
		By:     r.Text(schemas.ActionBy),
	})
	return true
}
