package pricing

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/model"
)

const profile = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc"

func request(name, tier string, tokens model.Tokens) Request {
	at := time.Date(2026, 12, 1, 12, 0, 0, 0, time.UTC)
	return Request{Model: name, Tier: tier, Tokens: tokens, At: model.TimeOf(at)}
}

func TestPrice(t *testing.T) {
	type T = model.Tokens
	const sonnet = "claude-sonnet-4-5"
	catalog := NewCatalog(nil, nil)
	for _, c := range []struct {
		name, model, tier string
		tokens            T
		dollars           float64 // Zero if unpriced.
		plain             string
	}{
		{"writes for an hour cost more", "claude-opus-4-8", "", T{CacheWrite: 1e6, CacheWrite1h: 4e5}, 7.75, ""},
		{"writes of no stated lifetime are for five minutes", "claude-opus-4-8", "", T{CacheWrite: 1e6}, 6.25, ""},
		{"a long prompt raises the whole request", sonnet, "", T{Input: 1000, CacheRead: 200_000, Output: 1000},
			0.1485, ""},
		{"a prompt at the threshold does not", sonnet, "", T{Input: 200_000, Output: 1000}, 0.615, ""},
		{"priority", "gpt-5.4", "priority", T{Input: 1e5, Output: 1000}, 0.53, ""},
		{"fast", "gpt-5.4", "fast", T{Input: 1e5, Output: 1000}, 0.53, ""},
		{"default", "gpt-5.4", "default", T{Input: 1e5, Output: 1000}, 0.265, ""},
		{"fast mode", "claude-opus-4-8", "fast", T{Input: 1e5}, 1, ""},
		{"fast mode at an unknown factor", sonnet, "fast", T{Input: 1e5}, 0, ""},
		{"fast mode on a new model", "claude-fable-5-2", "fast", T{Input: 1e5}, 1.6, ""},
		{"a tier that only a rule gives", "gpt-6.2-sol", "flex", T{Input: 1e5}, 0.1, ""},
		{"a long prompt in the second source", "gpt-6.2-sol", "priority", T{Input: 1e6}, 8, ""},
		{"hour-long writes that the source leaves out", "claude-opus-5-6", "", T{CacheWrite: 1e6, CacheWrite1h: 1e6}, 8, ""},
		{"an unknown tier", "gpt-5.4", "ultra", T{Input: 1e5}, 0, ""},
		{"an unknown suffix", "claude-opus-4-6-fast", "", T{Input: 1e5}, 0, ""},
		{"an unknown suffix after a date", "claude-sonnet-4-5-20250929-turbo", "", T{Input: 1e5}, 0, ""},
		{"an unknown suffix on a loose rule", "gemini-2.5-pro-max", "", T{Input: 1e5}, 0, ""},
		{"a preview", "gemini-2.5-pro-preview-05-06", "", T{Input: 1e5}, 0.125, ""},
		{"a new version", "claude-opus-4-99", "", T{Input: 1e5}, 0, ""},
		{"a version that begins as an old one", "claude-opus-4-60", "", T{Input: 1e5}, 0, ""},
		{"global Bedrock", "global.anthropic.claude-sonnet-4-5-20250929-v1:0", "", T{Input: 1e5}, 0.30, sonnet},
		{"regional Bedrock", "us.anthropic.claude-sonnet-4-5-20250929-v1:0", "", T{Input: 1e5}, 0.33, sonnet},
		{"Vertex", "claude-sonnet-4-5@20250929", "", T{Input: 1e5}, 0.30, sonnet},
		{"a router", "anthropic/claude-sonnet-4.5", "", T{Input: 1e5}, 0.30, sonnet},
		{"a context suffix", "claude-sonnet-4-5[1m]", "", T{Input: 1e5}, 0.30, sonnet},
	} {
		q := catalog.Price(new(request(c.model, c.tier, c.tokens)))
		if q.Cost != model.Dollars(c.dollars) || q.Priced != (c.dollars > 0) || q.Model != cmp.Or(c.plain, c.model) {
			t.Errorf("%s: got %+v, want $%v", c.name, q, c.dollars)
		}
	}
}

func TestASumOfRequestsIsNeverALongPrompt(t *testing.T) {
	point := request("claude-sonnet-4-5", "", model.Tokens{Input: 1e6})
	point.IsSum = true
	if q := NewCatalog(nil, nil).Price(&point); q.Cost != model.Dollars(3) {
		t.Errorf("got %+v", q)
	}
}

func TestUserPriceThenCatalogueThenProducer(t *testing.T) {
	own := NewCatalog(map[string]UserPrice{
		"claude-sonnet-4-5": {Input: new(1.0), Output: new(2.0)},
		"local":             {Input: new(0.0)},
	}, nil)
	plain := NewCatalog(nil, nil)
	for _, c := range []struct {
		catalog    *Catalog
		model, row string
		dollars    float64
	}{
		{own, "claude-sonnet-4-5-20250929", "own/claude-sonnet-4-5", 0.2},
		{own, "local", "own/local", 0},
		{plain, "claude-sonnet-4-5", "anthropic/claude-sonnet-4-5", 0.33},
		{plain, "local", ByProducer, 9},
		{NewCatalog(nil, map[string]string{profile: "claude-sonnet-4-5"}), profile, "anthropic/claude-sonnet-4-5", 0.33},
		{plain, profile, "", 0}, // The CLI's figure for a model that it cannot see is a default.
	} {
		f := request(c.model, "", model.Tokens{Input: 1e5, CacheRead: 1e5})
		f.Cost = model.Dollars(9)
		if q := c.catalog.Price(&f); q.Row != c.row || q.Cost != model.Dollars(c.dollars) || q.Priced != (c.row != "") {
			t.Errorf("%s: got %+v, want $%v from %q", c.model, q, c.dollars, c.row)
		}
	}
	if own.Revision() == plain.Revision() {
		t.Error("other prices have the same revision, so nothing would be priced again")
	}
}

// The oracle's dollars were computed by the catalogue's own library.
func TestAgreesWithTheCataloguesLibrary(t *testing.T) {
	oracle, err := os.ReadFile("testdata/oracle.txt")
	if err != nil {
		t.Fatal(err)
	}
	catalog := NewCatalog(nil, nil)
	for line := range strings.Lines(string(oracle)) {
		var f Request
		tokens := model.Tokens{CacheRead: 9000, CacheWrite: 2000, Output: 700}
		var when string
		var dollars float64
		if _, err := fmt.Sscan(line, &f.Provider, &f.Model, &when, &tokens.Input, &dollars); err != nil {
			t.Fatal(line, err)
		}
		at, err := time.Parse(time.RFC3339, when)
		if err != nil {
			t.Fatal(err)
		}
		f.At = model.TimeOf(at)
		f.Tokens = tokens
		f.Tokens.Input -= tokens.CacheRead + tokens.CacheWrite // The library's count includes them.
		if q := catalog.Price(&f); q.Cost != model.Dollars(dollars) {
			t.Errorf("%s: got %+v", strings.TrimSpace(line), q)
		}
	}
}

func TestTheSellerSetsThePrice(t *testing.T) {
	catalog := NewCatalog(nil, nil)
	for _, c := range []struct{ provider, model, row, gap string }{
		{"", "deepseek-v4-pro", "deepseek/deepseek-v4-pro", ""},
		{"openai", "deepseek-v4-pro", "deepseek/deepseek-v4-pro", ""},
		{"my-gateway", "gpt-6.2-sol", "openai/gpt-6.2-sol", ""},
		{"openrouter", "deepseek/deepseek-v4-pro", "openrouter/deepseek/deepseek-v4-pro", ""},
		{"openai.chat", "deepseek/deepseek-v4-pro", "openrouter/deepseek/deepseek-v4-pro", ""},
		{"", "openrouter/deepseek/deepseek-v4-pro", "openrouter/deepseek/deepseek-v4-pro", ""},
		{"", "accounts/fireworks/models/deepseek-v4-pro", "fireworks/deepseek-v4-pro", ""},
		{"fireworks-ai", "accounts/fireworks/models/gpt-5.4", "", "fireworks"},
		{"anthropic", "us.anthropic.claude-opus-5-5", "aws/regional.anthropic.claude-opus-5-5", ""},
		{"amazon-bedrock", "global.anthropic.claude-opus-5-5", "aws/global.anthropic.claude-opus-5-5", ""},
		{"", "us.anthropic.claude-opus-9", "", "aws"},
		{"google-vertex-anthropic", "claude-opus-5-5", "google/claude-opus-5-5", ""},
		{"", "claude-sonnet-4-5@20250929", "google/claude-sonnet-4-5", ""},
		{"", "claude-opus-5-6@default", "anthropic/claude-opus-5-6", ""},
		{"github-copilot", "claude-opus-4.8-fast", "github-copilot/claude-opus-4.8-fast", ""},
		{"github-copilot", "claude-fable-5-2", "github-copilot/claude-fable-5.2", ""},
		{"groq", "claude-opus-5-5", "", "groq"},
		{"", "k3", "moonshotai/k3", ""},
		{"kimi", "kimi-for-coding", "moonshotai/kimi-for-coding", ""},
		{"openrouter", "deepseek/deepseek-v4-pro:free", Free, ""},
		{"openrouter", "deepseek/deepseek-v4-pro:nitro", "", "openrouter"},
		{"ollama", "deepseek-v4-pro", Local, ""},
		{"lmstudio", "openai/gpt-oss-20b", Local, ""},
		{"", "ollama_chat/gpt-oss:20b", Local, ""},
		{"", "gpt-oss-20b:q4_K_M", "", ""},
		{"ollama", "gpt-oss:120b-cloud", "", "ollama-cloud"},
	} {
		r := request(c.model, "", model.Tokens{Input: 1000})
		r.Provider = c.provider
		got := catalog.Price(&r)
		isFree := c.row == Free || c.row == Local || c.row == ""
		if got.Row != c.row || got.Gap.Seller != c.gap || (got.Cost == 0) != isFree {
			t.Errorf("%s at %q: got %+v, want the row %q", c.model, c.provider, got, c.row)
		}
	}
}

func TestTheModelsThatTheCLIsOfferHaveAPrice(t *testing.T) {
	catalog := NewCatalog(nil, nil)
	for _, c := range []struct{ provider, tier, models string }{
		{"", "", "claude-fable-5-2 claude-mythos-5-2 claude-opus-5-6 claude-sonnet-5-6 claude-haiku-5-5"},
		{"", "fast", "claude-fable-5-2 claude-opus-5-5 claude-opus-5"},
		{"", "priority", "gpt-6.3-astra gpt-6.2-sol gpt-6.2-astra gpt-6-astra gpt-6.1-sol gpt-6.1-terra gpt-6-sol " +
			"gpt-6-luna gpt-5.6-sol gpt-5.6-terra gpt-5.6-luna gpt-5.5"},
		{"", "", "gemini-3.8-flash gemini-3.5-flash gemini-3.5-flash-lite gemini-3.1-flash-lite gemini-3.1-pro-preview " +
			"gemini-3.1-pro-preview-customtools gemini-3-flash-preview gemini-2.5-pro gemma-4-31b-it"},
		{"kimi", "", "kimi-for-coding kimi-for-coding-highspeed k3 k3.1-pro kimi-k2.7-code"},
		{"github-copilot", "", "claude-sonnet-5.5 claude-fable-5.1 gpt-6.1-sol gpt-5-mini mai-code-1.1-flash " +
			"gemini-4-argon grok-4.7 kimi-k3"},
	} {
		for name := range strings.FieldsSeq(c.models) {
			r := request(name, c.tier, model.Tokens{Input: 1000, Output: 100})
			r.Provider = c.provider
			if got := catalog.Price(&r); !got.Priced {
				t.Errorf("%s, tier %q: got %+v", name, c.tier, got)
			}
		}
	}
}

func TestFeesAndRegions(t *testing.T) {
	catalog := NewCatalog(nil, nil)
	r := request("claude-opus-5-5", "fast", model.Tokens{Input: 1e5})
	r.USOnly = true
	r.WebSearches = 3
	if got := catalog.Price(&r); got.Cost != model.Dollars(0.8*1.1+0.03) || got.Fees != model.Dollars(0.03) {
		t.Errorf("the factors are for the tokens alone: got %+v", got)
	}
	r = request("deepseek-v4-pro", "", model.Tokens{Input: 1e5})
	r.WebSearches = 1
	if got := catalog.Price(&r); got.Priced || !got.Gap.WebSearches {
		t.Errorf("searches with no known fee: got %+v", got)
	}
}

func TestInfer(t *testing.T) {
	// The request is listed at $0.0180, and at $0.0270 if all of its writes last an hour.
	catalog := NewCatalog(map[string]UserPrice{"claude-sonnet-4-5": {Input: new(1.0), Output: new(1.0)}}, nil)
	for _, c := range []struct {
		dollars            float64
		searched           bool
		hourLong, searches int64
	}{
		{0.018, false, 0, 0},
		{0.027, false, 4000, 0},
		{0.0225, false, 2000, 0},
		{0.01, false, 0, 0},
		{0.048, false, 0, 0},
		{0.048, true, 0, 3},
		{0.047, true, 4000, 2},
	} {
		r := request("claude-sonnet-4-5", "", model.Tokens{Input: 1000, CacheWrite: 4000})
		r.Cost = model.Dollars(c.dollars)
		catalog.Infer(&r, c.searched)
		if r.Tokens.CacheWrite1h != c.hourLong || r.WebSearches != c.searches {
			t.Errorf("%+v: got %+v", c, r)
		}
	}
}

func TestAUsersPriceHoldsForEverySpelling(t *testing.T) {
	spellings := []string{
		"claude-sonnet-4-5", "claude-sonnet-4.5", "Claude-4.5-Sonnet", "claude-sonnet-4-5-20250929", "claude-sonnet-4-5[1m]",
		"anthropic/claude-sonnet-4.5", "us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5@20250929",
	}
	for _, key := range spellings {
		catalog := NewCatalog(map[string]UserPrice{key: {Input: new(1.0), Output: new(1.0)}}, nil)
		for _, name := range spellings {
			if got := catalog.Price(new(request(name, "", model.Tokens{Input: 1e5}))); got.Cost != model.Dollars(0.1) {
				t.Errorf("a price for %s, and a request to %s: got %+v", key, name, got)
			}
		}
		if got := catalog.Price(new(request("claude-sonnet-4-6", "", model.Tokens{Input: 1e5}))); got.Cost != model.Dollars(0.3) {
			t.Errorf("a price for %s, and another model: got %+v", key, got)
		}
	}
}

func TestAUserCanPriceATierAlone(t *testing.T) {
	catalog := NewCatalog(map[string]UserPrice{"claude-sonnet-4.5": {Tiers: map[string]float64{"fast": 3}}}, nil)
	for tier, dollars := range map[string]float64{"": 0.3, "fast": 0.9} {
		if got := catalog.Price(new(request("claude-sonnet-4-5", tier, model.Tokens{Input: 1e5}))); got.Cost != model.Dollars(dollars) {
			t.Errorf("tier %q: got %+v", tier, got)
		}
	}
}
