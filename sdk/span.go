package sdk

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/google/uuid"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/hmz/hmz/internal/otelexport"
	"github.com/hmz/hmz/schemas"
)

const (
	conversationKey   = "gen_ai.conversation.id"
	outputMessagesKey = "gen_ai.output.messages"
)

// A scope is where in a run a context stands. With no run, nothing is reported.
type scope struct {
	run      *Run
	agent    *Agent
	session  string
	workflow string            // The task that subagents started here belong to.
	outside  trace.SpanContext // What the top-level turn sits in.
}

type scopeKey struct{}

func scopeOf(ctx context.Context) scope {
	s, _ := ctx.Value(scopeKey{}).(scope)
	return s
}

// outsideTurn steps out of the turn that a context is in, if any.
func outsideTurn(ctx context.Context) context.Context {
	if s := scopeOf(ctx); s.agent != nil {
		return trace.ContextWithSpanContext(ctx, s.outside)
	}
	return ctx
}

func (s scope) labels(more []attribute.KeyValue) []attribute.KeyValue {
	if s.agent != nil {
		more = append(otelexport.Texts(schemas.Agent, s.agent.name, conversationKey, s.session), more...)
	}
	return slices.Concat(s.run.labels, more)
}

// content is text that an agent or a person wrote, unless that is to be left out.
func (s scope) content(text string) string {
	if s.run == nil || s.run.config.OmitContent {
		return ""
	}
	return otelexport.Clean(text)
}

// toolText is content for a tool's input or output.
func (s scope) toolText(text string) string { return s.content(otelexport.CleanToolText(text)) }

// message is one message in the JSON of the GenAI conventions.
func (s scope) message(key, role, text, reasoning string) []attribute.KeyValue {
	var parts []map[string]string
	add := func(kind, content string) {
		if content != "" {
			parts = append(parts, map[string]string{"type": kind, "content": content})
		}
	}
	add("reasoning", s.content(reasoning))
	add("text", s.content(text))
	if parts == nil {
		return nil
	}
	encoded, _ := json.Marshal([]map[string]any{{"role": role, "parts": parts}}) // Strings always encode.
	return []attribute.KeyValue{attribute.String(key, string(encoded))}
}

// start opens a span whose output, if it has one, goes under outputKey.
func (s scope) start(
	ctx context.Context, operation, subject, outputKey string, attributes ...attribute.KeyValue,
) (context.Context, *Span) {
	if s.run == nil {
		return ctx, &Span{}
	}
	attributes = s.labels(append(otelexport.Texts("gen_ai.operation.name", operation), attributes...))
	name := otelexport.Clean(strings.TrimSpace(operation + " " + subject))
	ctx, span := s.run.tracer.Start(context.WithValue(ctx, scopeKey{}, s), name,
		trace.WithTimestamp(s.run.config.Now()), trace.WithAttributes(attributes...))
	return ctx, &Span{scope: s, span: span, outputKey: outputKey}
}

func (s scope) turn(ctx context.Context, name, prompt string, more ...attribute.KeyValue) (context.Context, *Span) {
	attributes := slices.Concat(
		otelexport.Texts("gen_ai.agent.name", name),
		s.message("gen_ai.input.messages", "user", prompt, ""),
		more,
	)
	return s.start(ctx, "invoke_agent", name, outputMessagesKey, attributes...)
}

// A Span is something that has begun: a flow, a turn, a tool call or a wait.
type Span struct {
	scope     scope
	span      trace.Span
	outputKey string
}

// End ends it, with its output if it has one. An error marks it as failed, and
// context.Canceled or ErrStopped marks a turn as interrupted. Only the first call
// counts, so a deferred one can follow it.
func (s *Span) End(output string, err error) {
	switch s.outputKey {
	case "":
		s.end(err)
	case outputMessagesKey:
		s.end(err, s.scope.message(outputMessagesKey, "assistant", output, "")...)
	default:
		s.end(err, otelexport.Texts(s.outputKey, s.scope.toolText(output))...)
	}
}

func (s *Span) end(err error, attributes ...attribute.KeyValue) {
	if s.span == nil {
		return
	}
	if cancelled(err) {
		attributes = append(attributes, attribute.String("error.type", "cancelled"))
	}
	s.span.SetAttributes(attributes...)
	if err != nil {
		s.span.SetStatus(codes.Error, otelexport.Clean(err.Error()))
	}
	s.span.End(trace.WithTimestamp(s.scope.run.config.Now()))
}

func cancelled(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, ErrStopped)
}

// Tool opens a tool call. If its input is a JSON object, hmz titles the call by
// an argument such as description, command or file_path.
func Tool(ctx context.Context, name, input string) (context.Context, *Span) {
	s := scopeOf(ctx)
	return s.start(ctx, "execute_tool", name, "gen_ai.tool.call.result",
		otelexport.Texts("gen_ai.tool.name", name, "gen_ai.tool.call.arguments", s.toolText(input))...)
}

// Subagent opens a conversation that works for the turn in ctx and is billed to
// its agent. Kind is its type, such as "explore". It may outlive that turn.
func Subagent(ctx context.Context, kind, prompt string) (context.Context, *Span) {
	return nested(ctx, kind, prompt, otelexport.Texts(schemas.TaskID, scopeOf(ctx).workflow)...)
}

// Advisor is Subagent for a background reviewer, which is shown and billed under
// its agent but not counted as a subagent.
func Advisor(ctx context.Context, name, prompt string) (context.Context, *Span) {
	return nested(ctx, name, prompt, attribute.Bool(schemas.Advisor, true))
}

func nested(ctx context.Context, name, prompt string, more ...attribute.KeyValue) (context.Context, *Span) {
	s := scopeOf(ctx)
	s.session = uuid.NewString()
	s.workflow = ""
	return s.turn(ctx, name, prompt, more...)
}

// Wait shows the agent as waiting on a person, for something such as
// "permission to push", until it is ended.
func Wait(ctx context.Context, what string) *Span {
	attributes := otelexport.Texts(schemas.Waiting, cmp.Or(what, "a person"))
	_, span := scopeOf(ctx).start(ctx, "", "wait", "", attributes...)
	return span
}
