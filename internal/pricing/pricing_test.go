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
