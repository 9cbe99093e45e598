package assemble_test

import (
	"testing"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// soFar is a metric point that holds a running total of input tokens.
func soFar(series string, at int, input int64) report {
	return point(series, at).is(fact.Cumulative).tokens(input, 0)
}

func TestRequestsArePriced(t *testing.T) {
	check(t, quotes, []example{
		{
			name:  "by the user's own price",
			facts: facts{request("r", 1, 2).uses(model.Tokens{Input: 1, Output: 10, CacheRead: 1000, CacheWrite: 200})},
			want:  "$421 own/m",
		},
		{
			name:  "by that before the producer's figure",
			facts: facts{request("r", 1, 2).tokens(10, 0).claims(99)},
			want:  "$10 own/m",
		},
		{
			name:  "by the producer's figure if the model is not listed",
			facts: facts{request("r", 1, 2).model("unlisted").tokens(10, 0).claims(99)},
			want:  "$99 producer",
		},
		{
			name:  "not at all if there is no figure",
			facts: facts{request("r", 1, 2).model("unlisted").tokens(10, 0)},
			want:  "unpriced",
		},
	})
}

func TestWhatARequestAddsToTheTotals(t *testing.T) {
	check(t, totals, []example{
		{
			name:  "unpriced tokens are counted apart from the cost",
			facts: facts{request("a", 1, 2).tokens(10, 0), request("b", 3, 4).model("unlisted").tokens(5, 0)},
			want:  "requests=2 tokens=15 $10 unpriced=5",
		},
		{
			name:  "a figure for a hidden model is only a claim",
			facts: facts{request("r", 1, 2).model("arn:aws:bedrock:profile/x").tokens(5, 0).claims(3)},
			want:  "requests=1 tokens=5 unpriced=5 claimed=$3",
		},
		{
			name:  "a failure that used nothing is an attempt",
			facts: facts{request("r", 1, 2).tokens(0, 0).failed()},
			want:  "failed=1",
		},
		{
			name:  "a failure that used tokens is billed",
			facts: facts{request("r", 1, 2).tokens(10, 0).failed()},
			want:  "requests=1 tokens=10 $10",
		},
		{
			name:  "a request with no usage yet adds nothing",
			facts: facts{request("r", 1, open)},
			want:  "none",
		},
	})
}

func TestMetricsStandInForRequests(t *testing.T) {
	check(t, totals, []example{
		{
			name:  "deltas add up",
			facts: facts{point("a", 1).tokens(100, 0), point("a", 2).tokens(50, 0)},
			want:  "tokens=150 $150",
		},
		{
			name:  "running totals do not",
			facts: facts{soFar("a", 1, 100), soFar("a", 2, 150), soFar("a", 3, 220)},
			want:  "tokens=220 $220",
		},
		{
			name:  "a total that dips is not counted again",
			facts: facts{soFar("a", 1, 100), soFar("a", 2, 90), soFar("a", 3, 120)},
			want:  "tokens=120 $120",
		},
		{
			name:  "each series has its own total",
			facts: facts{soFar("a", 1, 10), soFar("b", 2, 1), soFar("a", 3, 11), soFar("b", 4, 2)},
			want:  "tokens=13 $13",
		},
		{
			name:  "a request takes their place",
			facts: facts{soFar("a", 1, 100), request("r", 2, 3).tokens(7, 0)},
			want:  "requests=1 tokens=7 $7",
		},
		{
			name:  "so does a subagent's",
			facts: facts{soFar("a", 1, 100), session("sub", 2).startedBy("s"), request("r", 2, 3).of("sub").tokens(7, 0)},
			want:  "requests=1 tokens=7 $7",
		},
		{
			name:  "another model's does not",
			facts: facts{soFar("a", 1, 100), request("r", 2, 3).model("unlisted").tokens(7, 0)},
			want:  "requests=1 tokens=107 $100 unpriced=7",
		},
		{
			name:  "nor does another session's",
			facts: facts{soFar("a", 1, 100), request("r", 2, 3).of("z").tokens(7, 0)},
			want:  "requests=1 tokens=107 $107",
		},
		{
			name: "dollars in a series of their own price the tokens",
			facts: facts{
				point("tokens", 1).model("unlisted").tokens(100, 0),
				point("cost", 2).model("unlisted").is(fact.Cumulative).claims(30),
				point("cost", 3).model("unlisted").is(fact.Cumulative).claims(50),
			},
			want: "tokens=100 $50",
		},
	})
}
