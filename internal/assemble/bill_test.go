package assemble_test

import (
	"testing"

	. "github.com/hmz/hmz/internal/assemble/assembletest"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// soFar is a metric point that holds a running total of input tokens.
func soFar(series string, at int, input int64) Builder {
	return Point(series, at).Is(fact.Cumulative).Tokens(input, 0)
}

func TestRequestsArePriced(t *testing.T) {
	Check(t, pricesPaid, []Case{
		{
			Name:  "by the user's own price",
			Facts: Facts{Request("r", 1, 2).Uses(model.Tokens{Input: 1, Output: 10, CacheRead: 1000, CacheWrite: 200})},
			Want:  "$421 own/m",
		},
		{
			Name:  "by that before the producer's figure",
			Facts: Facts{Request("r", 1, 2).Tokens(10, 0).Claims(99)},
			Want:  "$10 own/m",
		},
		{
			Name:  "by the producer's figure if the model is not listed",
			Facts: Facts{Request("r", 1, 2).Model("unlisted").Tokens(10, 0).Claims(99)},
			Want:  "$99 producer",
		},
		{
			Name:  "not at all if there is no figure",
			Facts: Facts{Request("r", 1, 2).Model("unlisted").Tokens(10, 0)},
			Want:  "unpriced",
		},
	})
}

func TestWhatARequestAddsToTheTotals(t *testing.T) {
	Check(t, totals, []Case{
		{
			Name:  "unpriced tokens are counted apart from the cost",
			Facts: Facts{Request("a", 1, 2).Tokens(10, 0), Request("b", 3, 4).Model("unlisted").Tokens(5, 0)},
			Want:  "requests=2 tokens=15 $10 unpriced=5",
		},
		{
			Name:  "a figure for a hidden model is only a claim",
			Facts: Facts{Request("r", 1, 2).Model("arn:aws:bedrock:profile/x").Tokens(5, 0).Claims(3)},
			Want:  "requests=1 tokens=5 unpriced=5 claimed=$3",
		},
		{
			Name:  "a failure that used nothing is an attempt",
			Facts: Facts{Request("r", 1, 2).Tokens(0, 0).Failed()},
			Want:  "failed=1",
		},
		{
			Name:  "a failure that used tokens is billed",
			Facts: Facts{Request("r", 1, 2).Tokens(10, 0).Failed()},
			Want:  "requests=1 tokens=10 $10",
		},
		{
			Name:  "a request with no usage yet adds nothing",
			Facts: Facts{Request("r", 1, Open)},
			Want:  "none",
		},
	})
}

func TestMetricsStandInForRequests(t *testing.T) {
	Check(t, totals, []Case{
		{
			Name:  "deltas add up",
			Facts: Facts{Point("a", 1).Tokens(100, 0), Point("a", 2).Tokens(50, 0)},
			Want:  "tokens=150 $150",
		},
		{
			Name:  "running totals do not",
			Facts: Facts{soFar("a", 1, 100), soFar("a", 2, 150), soFar("a", 3, 220)},
			Want:  "tokens=220 $220",
		},
		{
			Name:  "a total that dips is not counted again",
			Facts: Facts{soFar("a", 1, 100), soFar("a", 2, 90), soFar("a", 3, 120)},
			Want:  "tokens=120 $120",
		},
		{
			Name:  "each series has its own total",
			Facts: Facts{soFar("a", 1, 10), soFar("b", 2, 1), soFar("a", 3, 11), soFar("b", 4, 2)},
			Want:  "tokens=13 $13",
		},
		{
			Name:  "a request takes their place",
			Facts: Facts{soFar("a", 1, 100), Request("r", 2, 3).Tokens(7, 0)},
			Want:  "requests=1 tokens=7 $7",
		},
		{
			Name:  "so does a subagent's",
			Facts: Facts{soFar("a", 1, 100), Session("sub", 2).StartedBy("s"), Request("r", 2, 3).Of("sub").Tokens(7, 0)},
			Want:  "requests=1 tokens=7 $7",
		},
		{
			Name:  "another model's does not",
			Facts: Facts{soFar("a", 1, 100), Request("r", 2, 3).Model("unlisted").Tokens(7, 0)},
			Want:  "requests=1 tokens=107 $100 unpriced=7",
		},
		{
			Name:  "nor does another session's",
			Facts: Facts{soFar("a", 1, 100), Request("r", 2, 3).Of("z").Tokens(7, 0)},
			Want:  "requests=1 tokens=107 $107",
		},
		{
			Name: "dollars in a series of their own price the tokens",
			Facts: Facts{
				Point("tokens", 1).Model("unlisted").Tokens(100, 0),
				Point("cost", 2).Model("unlisted").Is(fact.Cumulative).Claims(30),
				Point("cost", 3).Model("unlisted").Is(fact.Cumulative).Claims(50),
			},
			Want: "tokens=100 $50",
		},
	})
}
