// Package native reads what hmz's own commands and SDK add to the GenAI
// conventions: launches, the members of workflows, and the owner's actions.
package native

import (
	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producer/genai"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/schemas"
)

// Dialect goes just before that of the GenAI conventions.
var Dialect = otlp.Dialect{Span: span, Log: log}

func span(r *otlp.Record, out *emit.Out) bool {
	if !r.Has(schemas.Launcher, schemas.TaskID) {
		return false
	}
	if r.True(schemas.Launcher) {
		r.Flags |= fact.Launcher
	}
	if workflow := r.Text(schemas.TaskID); workflow != "" && r.Has(genai.Conversation) {
		// Its own prompt says more than the call that started the whole workflow.
		turn := genai.Describe(r)
		out.Add(&fact.Fact{Kind: fact.Session, Confidence: fact.Stated, Session: turn.Session, Series: workflow, Title: turn.Title})
	}
	return false
}

func log(r *otlp.Record, out *emit.Out) bool {
	if r.Name != schemas.EventAction {
		return false
	}
	f := fact.Action(r.Text(schemas.ActionName), r.Text(schemas.ActionResult), r.Text(schemas.ActionText), r.Text(schemas.ActionError))
	f.Key = r.Identity()
	f.Session = r.Text(genai.Conversation)
	f.Start = r.Start
	f.End = r.Start
	out.Add(&f)
	return true
}
