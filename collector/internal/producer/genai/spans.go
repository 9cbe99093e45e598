package genai

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/schemas"
)

func span(r *otlp.Record, w emit.Writer) bool {
	for _, e := range r.Events {
		if strings.HasPrefix(e.Name, "gen_ai.content.") { // Where the oldest conventions put the text.
			r.Include(e.Attributes)
		}
	}
	writeSpan(r, w.From(r.Origin()).In(sessionOf(r)))

	for _, e := range r.Events {
		if strings.HasPrefix(e.Name, "hmz.") {
			event := *r
			event.Attributes = e.Attributes
			event.Name = e.Name
			event.Start = e.At
			event.End = 0
			event.Traits.Workflow = ""
			log(&event, w)
		}
	}
	return true
}

func writeSpan(r *otlp.Record, w emit.Writer) {
	span := emit.Span{
		ID:       r.Span,
		Parent:   r.Parent,
		Start:    r.Start,
		End:      r.End,
		Observed: r.Observed,
		Purpose:  r.Text(schemas.Purpose),
		Error:    cmp.Or(r.Error, r.Text("error.type")),
	}
	_, subject, _ := strings.Cut(r.Name, " ") // As in "execute_tool search".

	kind := kindOf(r)
	if kind == requestSpan {
		request := RequestOf(r)
		if span.Purpose != "" {
			request.Outcome = r.Text(schemas.Outcome)
			request.OutcomeDetail = r.Text(schemas.OutcomeDetail)
		}
		request.LocalID = request.Alias == ""
		w.AsSpan(span).Request(request)
		return
	}

	span.LocalID = true
	w = w.AsSpan(span)
	switch kind {
	case flowSpan:
		w.Flow(emit.Flow{Name: cmp.Or(r.Text(FlowName), subject, r.Name)})
	case turnSpan:
		w.Turn(TurnOf(r))
	case toolSpan:
		w.ToolCall(emit.ToolCall{
			Name:   cmp.Or(r.Text(ToolName), subject, r.Name),
			Input:  r.Text(ToolInput, "gen_ai.tool.input"),
			Output: r.Text(ToolOutput, "gen_ai.tool.output"),
		})
	case handoffSpan:
		w.Handoff(r.Text("gen_ai.handoff.from_agent"), r.Text(HandoffTo))
	case waitSpan:
		w.Wait(emit.Wait{Question: r.Text(schemas.Waiting)})
	case outcomeSpan:
		var outcome emit.Outcome
		if span.Purpose != "" {
			outcome = outcomeOf(r)
		}
		outcome.Name = r.Name
		outcome.Attributes = r.JSON()
		w.Outcome(outcome)
	default:
		w.Step(emit.Step{Name: r.Name, Input: r.JSON()})
	}
}

// TurnOf reads the span of an agent, but for its place and time.
func TurnOf(r *otlp.Record) emit.Turn {
	_, subject, _ := strings.Cut(r.Name, " ")
	use := modelUse(r)
	turn := emit.Turn{
		Prompt:   lastText(r.Text(Prompt, "gen_ai.prompt"), "user"),
		Answer:   lastText(r.Text(answers...), "assistant"),
		Agent:    r.Text(AgentName),
		Model:    use.Model,
		Provider: use.Provider,
		Effort:   use.Effort,
		Tier:     use.Tier,
		Window:   use.Window,
		Usage:    use.Usage,
		Cost:     use.Cost,
		Person:   r.True(schemas.Person) || r.Resource.True(schemas.Person),
		Advisor:  r.True(schemas.Advisor),
	}
	if turn.Agent == "" && subject != turn.Model && strings.HasPrefix(r.Name, "invoke_agent ") {
		turn.Agent = subject
	}
	if r.Traits.Launcher && r.Has(schemas.ExitCode) {
		turn.ExitCode = strconv.FormatInt(r.Count(schemas.ExitCode), 10)
	}
	if strings.Contains(strings.ToLower(r.Text("error.type")), "cancel") { // Also Python's CancelledError.
		turn.Status = model.StatusInterrupted
	}
	return turn
}

// A spanKind is what a span stands for.
type spanKind int

const (
	plainSpan spanKind = iota
	flowSpan
	turnSpan
	requestSpan
	toolSpan
	handoffSpan
	waitSpan
	outcomeSpan
)

func kindOf(r *otlp.Record) spanKind {
	operation := r.Text(Operation)
	if operation == "" {
		operation = strings.ToLower(r.Text("gen_ai.span.kind"))
	}
	switch operation {
	case "chat", "generate_content", "text_completion", "llm":
		return requestSpan
	case "execute_tool", "tool":
		return toolSpan
	case "invoke_workflow":
		return flowSpan
	}

	switch {
	case r.Has(schemas.Purpose) && !r.Has(inputs...):
		return outcomeSpan
	case operation == "invoke_agent" || operation == "agent":
		return turnSpan
	case r.Has(HandoffTo):
		return handoffSpan
	case r.Has(schemas.Waiting):
		return waitSpan
	case hasUsage(r):
		return requestSpan
	}
	return plainSpan
}
