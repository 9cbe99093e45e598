package demo

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"strings"
	"time"

	"github.com/hmz/hmz/sdk"
)

// A lane writes one thread of the script. Its methods add steps and move its time
// on. A context is held by pointer, since it exists only once its step has run.
type lane struct {
	script *script
	at     time.Duration
	ctx    *context.Context
	talk   *conversation
}

// A conversation keeps what a provider's cache would.
type conversation struct {
	model        sdk.Model
	cached, news int64
	last         time.Duration
}

// cacheLife is how long an idle conversation stays cached.
const cacheLife = 5 * time.Minute

// talkTo begins a conversation with a system prompt of some tokens.
func talkTo(model sdk.Model, system int64) *conversation {
	return &conversation{model: model, news: system}
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

func (l *lane) wait(s float64) {
	l.at += seconds(s)
	l.script.length = max(l.script.length, l.at)
}

func (l *lane) do(f func(context.Context)) {
	ctx := l.ctx
	l.script.steps = append(l.script.steps, step{l.at, func() { f(*ctx) }})
	l.wait(0.004)
}

// within writes a body inside something that open begins, and its result ends.
func (l *lane) within(open func(context.Context) (context.Context, func()), body func(*lane)) {
	inner := *l
	inner.ctx = new(context.Context)
	var end func()
	opened := inner.ctx
	l.do(func(ctx context.Context) { *opened, end = open(ctx) })
	inner.at = l.at
	body(&inner)
	l.at = inner.at
	l.do(func(context.Context) { end() })
}

func (l *lane) span(open func(context.Context) (context.Context, *sdk.Span), output string, err error, body func(*lane)) {
	l.within(func(ctx context.Context) (context.Context, func()) {
		ctx, span := open(ctx)
		return ctx, func() { span.End(output, err) }
	}, body)
}

// together writes bodies that start at once, and waits for the last.
func (l *lane) together(bodies ...func(*lane)) {
	end := l.at
	for _, body := range bodies {
		end = max(end, l.aside(body))
		l.wait(0.03)
	}
	l.at = end
}

// aside writes a body that the lane does not wait for, and returns when it ends.
func (l *lane) aside(body func(*lane)) time.Duration {
	branch := *l
	body(&branch)
	return branch.at
}

func (l *lane) flow(name string, body func(*lane)) {
	l.span(func(ctx context.Context) (context.Context, *sdk.Span) { return l.script.run.Flow(ctx, name) }, "", nil, body)
}

// A member is an agent of the team.
type member struct {
	name  string
	talk  *conversation
	agent *sdk.Agent
}

func (l *lane) turn(m *member, prompt, answer string, body func(*lane)) {
	l.converse(m.talk, answer, body, func(ctx context.Context) (context.Context, *sdk.Span) {
		if m.agent == nil {
			m.agent = l.script.run.Agent(m.name)
		}
		return m.agent.Turn(ctx, prompt)
	})
	l.wait(1.5)
}

// nest is sdk.Subagent or sdk.Advisor.
type nest func(ctx context.Context, name, prompt string) (context.Context, *sdk.Span)

func (l *lane) nested(open nest, name string, model sdk.Model, prompt, answer string, body func(*lane)) {
	l.converse(talkTo(model, 6800), answer, body, func(ctx context.Context) (context.Context, *sdk.Span) {
		return open(ctx, name, prompt)
	})
}

func (l *lane) converse(
	talk *conversation, answer string, body func(*lane), open func(context.Context) (context.Context, *sdk.Span),
) {
	l.span(open, answer, nil, func(l *lane) {
		l.talk = talk
		talk.news += 420
		body(l)
		l.ask(answer, 260+int64(len(answer)), 0)
	})
}

// ask is a model call that says some text, in some output tokens, of which some are reasoning.
func (l *lane) ask(text string, output, reasoning int64) {
	t := l.talk
	if l.at-t.last > cacheLife {
		t.cached, t.news = 0, t.news+t.cached
	}
	tokens := sdk.Tokens{Input: t.news, CacheRead: t.cached, Output: output, Reasoning: reasoning}
	if strings.HasPrefix(t.model.Name, "claude") { // Anthropic bills what goes into the cache apart.
		tokens.Input = 6
		tokens.CacheWrite = t.news - 6
	}
	first := 0.9 + float64(t.news)/12000
	l.request(t.model, first+float64(output)/85, sdk.Response{Text: text, Tokens: tokens, FirstToken: seconds(first)}, nil)
	t.cached += t.news
	t.news = output - reasoning + 12
	t.last = l.at
}

func (l *lane) request(model sdk.Model, length float64, response sdk.Response, err error) {
	l.within(func(ctx context.Context) (context.Context, func()) {
		ctx, call := sdk.Request(ctx, model)
		return ctx, func() { call.End(response, err) }
	}, func(l *lane) { l.wait(length) })
}

// A call is a tool call: what it is about, how long it takes, and the tokens of its result.
type call struct {
	tool, about, output string
	length              float64
	tokens              int64
	failed              bool
	arguments           map[string]string // Besides what it is about.
	inside              func(*lane)
}

// use makes tool calls, all at once.
func (l *lane) use(calls ...call) {
	bodies := make([]func(*lane), len(calls))
	for i, c := range calls {
		bodies[i] = c.write
	}
	l.together(bodies...)
}

var argumentOf = map[string]string{
	"Bash": "command", "Grep": "pattern", "Agent": "description", "Workflow": "description", tracker: "query",
}

func (c call) write(l *lane) {
	arguments := map[string]string{cmp.Or(argumentOf[c.tool], "file_path"): c.about}
	maps.Copy(arguments, c.arguments)
	input, _ := json.Marshal(arguments) // Strings always encode.
	var err error
	if c.failed {
		err = errors.New("the call failed")
	}
	open := func(ctx context.Context) (context.Context, *sdk.Span) { return sdk.Tool(ctx, c.tool, string(input)) }
	l.span(open, c.output, err, func(l *lane) {
		if c.inside != nil {
			c.inside(l)
		}
		l.wait(c.length)
	})
	l.talk.news += c.tokens
}

// side is a request that the harness makes for itself, beside the turn.
func (l *lane) side(purpose string, outcome sdk.Outcome, detail, answer string) {
	l.aside(func(l *lane) {
		l.within(func(ctx context.Context) (context.Context, func()) {
			ctx, side := sdk.Side(ctx, purpose)
			return ctx, func() { side.End(outcome, detail) }
		}, func(l *lane) {
			switch outcome {
			case sdk.Skipped:
			case sdk.Failed:
				l.request(haiku, 15, sdk.Response{}, errors.New("no answer within 15 s"))
			default:
				tokens := sdk.Tokens{Input: 640 + 9*int64(len(answer)), Output: 4 + int64(len(answer))/4}
				l.request(haiku, 1.3, sdk.Response{Text: answer, Tokens: tokens}, nil)
			}
		})
	})
}

// todos shows a list of which the first few are done, and the next is under way.
func (l *lane) todos(items []string, done int) {
	todos := make([]sdk.Todo, len(items))
	for i, text := range items {
		todos[i].Text = text
		if i < done {
			todos[i].Status = sdk.TodoDone
		} else if i == done {
			todos[i].Status = sdk.TodoRunning
		}
	}
	l.do(func(ctx context.Context) { sdk.Todos(ctx, todos...) })
}

func (l *lane) tell(to, text string, err error) {
	l.do(func(ctx context.Context) { sdk.Message(ctx, to, text, err) })
}
