package sdk

import (
	"cmp"
	"context"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/otelexport"
	"github.com/hmz/hmz/internal/pricing"
	"github.com/hmz/hmz/schemas"
)

// A Model is what a request is sent to. Only its Name is needed.
type Model struct {
	Name     string
	Provider string // Such as "anthropic", where it is not the model's maker.
	Effort   string // Such as "high".
	Tier     string // A service tier, such as "priority" or "batch".
	Window   int64  // The size of its context, if hmz's catalogue lacks it.
}

// Tokens are disjoint counts, but for the two that are parts of another. OpenAI's
// and Google's prompt counts include the cached tokens: subtract those from Input.
type Tokens struct {
	Input        int64 // Neither read from a cache nor written to one.
	Output       int64
	CacheRead    int64
	CacheWrite   int64
	CacheWrite1h int64 // The part of CacheWrite that is kept for an hour.
	Reasoning    int64 // The part of Output that is reasoning.
}

// A Response is what came of a request.
type Response struct {
	Tokens          Tokens
	ID              string // The provider's. With it, a request that is also reported elsewhere counts once.
	Text, Reasoning string
	FirstToken      time.Duration
	Dollars         float64 // The provider's own figure, used only if hmz has no price.
}

// A Call is a request that awaits its response.
type Call struct {
	span  *Span
	model Model
	once  sync.Once
}

// Request opens one attempt at a model call. A retry is another Request.
func Request(ctx context.Context, model Model) (context.Context, *Call) {
	attributes := otelexport.Texts(
		"gen_ai.request.model", model.Name,
		"gen_ai.provider.name", model.Provider,
		schemas.Effort, model.Effort,
		schemas.ServiceTier, model.Tier,
	)
	attributes = withCount(attributes, schemas.ContextWindow, model.Window)
	ctx, span := scopeOf(ctx).start(ctx, "chat", model.Name, "", attributes...)
	return ctx, &Call{span: span, model: model}
}

func withCount(attributes []attribute.KeyValue, key string, n int64) []attribute.KeyValue {
	if n == 0 {
		return attributes
	}
	return append(attributes, attribute.Int64(key, n))
}

// End ends the call. With an error and no tokens it is a failed attempt, which
// hmz draws but does not count as a request. Only the first End counts.
func (c *Call) End(response Response, err error) {
	if c.span.span != nil {
		c.once.Do(func() { c.end(response, err) })
	}
}

func (c *Call) end(r Response, err error) {
	s := c.span.scope
	t := model.Tokens(r.Tokens)
	attributes := s.message(outputMessagesKey, "assistant", r.Text, r.Reasoning)
	attributes = append(attributes, otelexport.Texts("gen_ai.response.id", r.ID)...)
	if r.FirstToken > 0 {
		seconds := r.FirstToken.Seconds()
		attributes = append(attributes, attribute.Float64("gen_ai.response.time_to_first_chunk", seconds))
	}
	if err == nil || t.Total() > 0 {
		const usage = "gen_ai.usage."
		attributes = append(attributes,
			attribute.Int64(usage+"input_tokens", t.Prompt()),
			attribute.Int64(usage+"output_tokens", t.Output))
		attributes = withCount(attributes, usage+"cache_read.input_tokens", t.CacheRead)
		attributes = withCount(attributes, usage+"cache_write.input_tokens", t.CacheWrite)
		attributes = withCount(attributes, usage+"reasoning.output_tokens", t.Reasoning)
		attributes = withCount(attributes, schemas.CacheWrite1h, t.CacheWrite1h)
		if r.Dollars > 0 {
			attributes = append(attributes, attribute.Float64(schemas.CostUSD, r.Dollars))
		}
		s.bill(&pricing.Request{
			Model:    c.model.Name,
			Provider: c.model.Provider,
			Tier:     c.model.Tier,
			Tokens:   t,
			Cost:     model.Dollars(r.Dollars),
		})
	}
	c.span.end(err, attributes...)
}

// An Outcome is how a side request ended.
type Outcome string

// The outcomes. A purpose is failing when Refused and Failed outnumber Accepted and Kept.
const (
	Accepted Outcome = "accepted" // The answer was used.
	Kept     Outcome = "kept"     // The model said to leave things as they are.
	Refused  Outcome = "refused"  // The answer did not pass the program's checks.
	Skipped  Outcome = "skipped"  // There was no need to ask.
	Failed   Outcome = "failed"   // No answer came.
)

// A SideRequest is work that the program asks of a model for itself.
type SideRequest struct{ span *Span }

// Side opens a side request with a purpose, such as "title". It ends in one
// outcome, however many Requests are made with its context, or if none is.
func Side(ctx context.Context, purpose string) (context.Context, *SideRequest) {
	purpose = cmp.Or(purpose, "side")
	ctx, span := scopeOf(ctx).start(ctx, "", purpose, "", otelexport.Texts(schemas.Purpose, purpose)...)
	return ctx, &SideRequest{span}
}

// End ends it. Detail is a finer outcome of the program's own, such as "timeout".
func (s *SideRequest) End(outcome Outcome, detail string) {
	s.span.end(nil, otelexport.Texts(schemas.Outcome, string(outcome), schemas.OutcomeDetail, detail)...)
}
