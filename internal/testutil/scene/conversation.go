package scene

import (
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// Conversation is random work of one session with a subagent. Its prompts mostly grow by what its calls
// return, but they also shrink, are compacted and lose their cache. It changes among models: some
// have rates for long prompts, one has only its producer's price, and one has none.
func Conversation(seed uint64) *Scene {
	s := new(Scene)
	c := conversation{Rand: rand.New(rand.NewPCG(seed, 1)), model: Model}
	for range 1 + c.IntN(4) {
		turn := s.Turn("a", "s", c.now, Open)
		c.fill(turn, true)
		turn.End = int64(At(c.now))
	}
	return s
}

type conversation struct {
	*rand.Rand
	now    float64
	prompt int64
	model  string
}

func (c *conversation) fill(t Turn, mayDelegate bool) {
	for range c.IntN(12) {
		c.request(t)
		for i := range c.IntN(4) {
			call := t.Tool("tool "+strconv.Itoa(c.IntN(3)), strconv.Itoa(i), c.now, c.now+float64(c.IntN(3)))
			call.Content.Output = strings.Repeat("x", c.IntN(3)*c.IntN(2000))
			call.Set(fact.Failed, c.IntN(5) == 0)
			c.prompt += c.Int64N(30_000)
			if mayDelegate && c.IntN(20) == 0 {
				inner := conversation{Rand: c.Rand, now: c.now, model: Model}
				inner.fill(t.Subagent(call, "sub "+call.Key, c.now, c.now+100), false)
			}
		}
		c.now += float64(c.IntN(4))
	}
	c.now++
}

func (c *conversation) request(t Turn) {
	switch c.IntN(16) {
	case 0:
		t.Item(fact.Fact{Kind: fact.Event, Name: "compacted"}, c.now, c.now)
		c.prompt /= 5
	case 1, 2:
		c.prompt -= c.Int64N(c.prompt + 1)
	case 3, 4:
		models := []string{Model, "claude-sonnet-4-5", "gemini-2.5-pro", "gpt-5.4", "self-priced", "unpriced"}
		c.model = models[c.IntN(len(models))]
	}
	tokens := model.Tokens{Output: c.Int64N(900), CacheRead: c.Int64N(c.prompt+1) * c.Int64N(2)}
	tokens.Reasoning = c.Int64N(tokens.Output + 1)
	tokens.CacheWrite = c.Int64N(c.prompt-tokens.CacheRead+1) * c.Int64N(2)
	tokens.CacheWrite1h = c.Int64N(tokens.CacheWrite + 1)
	tokens.Input = c.prompt - tokens.CacheRead - tokens.CacheWrite
	request := t.Request(tokens, c.now, c.now+1)
	request.Model = c.model
	request.Set(fact.IsSum, c.IntN(30) == 0)
	request.WebSearches = c.Int64N(20) / 19
	if c.model == "self-priced" {
		request.Cost = model.Money(c.Int64N(1e8))
	}
	c.prompt += tokens.Output
	c.now++
}
