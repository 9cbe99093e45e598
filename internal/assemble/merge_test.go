package assemble_test

import (
	"testing"

	"github.com/hmz/hmz/internal/fact"
)

func TestFactsAboutOneThingMerge(t *testing.T) {
	check(t, sightings, []example{
		{
			name:  "a shared key joins a start to an end",
			facts: facts{call("a", 1, open), call("a", open, 5)},
			want:  "call 1-5 transcript",
		},
		{
			name:  "different keys stay apart",
			facts: facts{call("a", 1, 2), call("b", 1, 2)},
			want:  "call 1-2 transcript, call 1-2 transcript",
		},
		{
			name:  "an alias joins the fact that has it as a key",
			facts: facts{call("a", 1, 2), call("b", 1, 2).alias("a").from(fact.FromSpan)},
			want:  "call 1-2 transcript+span",
		},
		{
			name: "aliases join in a chain",
			facts: facts{
				call("a", 1, 2).alias("x"),
				call("b", 1, 2).alias("x").from(fact.FromSpan),
				call("c", 1, 2).alias("b").from(fact.FromLog),
			},
			want: "call 1-2 transcript+span+log",
		},
		{
			name:  "within a rank the earliest start and the latest end win",
			facts: facts{call("a", 1, 5), call("a", 2, 9)},
			want:  "call 1-9 transcript",
		},
		{
			name:  "measured times win over stated ones",
			facts: facts{call("a", 1, 9), call("a", 3, 5).rank(fact.Measured)},
			want:  "call 3-5 transcript",
		},
		{
			name:  "failure wins over a better-ranked success",
			facts: facts{call("a", 1, 2).failed(), call("a", 1, 2).rank(fact.Measured)},
			want:  "call 1-2 transcript failed",
		},
		{
			name:  "a newer reader replaces what the older one said",
			facts: facts{call("a", 1, 9).failed(), call("a", 3, 5).version(1)},
			want:  "call 3-5 transcript",
		},
		{
			name:  "an end alone is an instant",
			facts: facts{call("a", open, 5)},
			want:  "call 5-5 transcript",
		},
		{
			name:  "an end before the start makes no negative length",
			facts: facts{call("a", 5, 3)},
			want:  "call 5-5 transcript",
		},
		{
			name:  "a thing with no time is dropped",
			facts: facts{call("a", open, open)},
			want:  "none",
		},
	})
}

func TestTokensComeWholeFromOneFact(t *testing.T) {
	check(t, totals, []example{
		{
			name:  "the largest count of a rank",
			facts: facts{request("r", 1, 2).tokens(10, 1), request("r", 1, 2).tokens(8, 5)},
			want:  "requests=1 tokens=13 $18",
		},
		{
			name:  "a measured count though it is smaller",
			facts: facts{request("r", 1, 2).tokens(10, 5), request("r", 1, 2).tokens(3, 1).rank(fact.Measured)},
			want:  "requests=1 tokens=4 $5",
		},
	})
}
