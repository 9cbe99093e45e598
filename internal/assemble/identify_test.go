package assemble_test

import (
	"testing"

	. "github.com/hmz/hmz/internal/assemble/assembletest"
	"github.com/hmz/hmz/internal/fact"
)

func TestFactsAboutOneThingMerge(t *testing.T) {
	Check(t, sightings, []Case{
		{
			Name:  "a shared key joins a start to an end",
			Facts: Facts{Call("a", 1, Open), Call("a", Open, 5)},
			Want:  "call 1-5 transcript",
		},
		{
			Name:  "different keys stay apart",
			Facts: Facts{Call("a", 1, 2), Call("b", 1, 2)},
			Want:  "call 1-2 transcript, call 1-2 transcript",
		},
		{
			Name:  "an alias joins the fact that has it as a key",
			Facts: Facts{Call("a", 1, 2), Call("b", 1, 2).Alias("a").From(fact.FromSpan)},
			Want:  "call 1-2 transcript+span",
		},
		{
			Name: "aliases join in a chain",
			Facts: Facts{
				Call("a", 1, 2).Alias("x"),
				Call("b", 1, 2).Alias("x").From(fact.FromSpan),
				Call("c", 1, 2).Alias("b").From(fact.FromLog),
			},
			Want: "call 1-2 transcript+span+log",
		},
		{
			Name:  "within a rank the earliest start and the latest end win",
			Facts: Facts{Call("a", 1, 5), Call("a", 2, 9)},
			Want:  "call 1-9 transcript",
		},
		{
			Name:  "measured times win over stated ones",
			Facts: Facts{Call("a", 1, 9), Call("a", 3, 5).Rank(fact.Measured)},
			Want:  "call 3-5 transcript",
		},
		{
			Name:  "failure wins over a better-ranked success",
			Facts: Facts{Call("a", 1, 2).Failed(), Call("a", 1, 2).Rank(fact.Measured)},
			Want:  "call 1-2 transcript failed",
		},
		{
			Name:  "a newer reader replaces what the older one said",
			Facts: Facts{Call("a", 1, 9).Failed().Version(0), Call("a", 3, 5).Version(1)},
			Want:  "call 3-5 transcript",
		},
		{
			Name:  "an end alone is an instant",
			Facts: Facts{Call("a", Open, 5)},
			Want:  "call 5-5 transcript",
		},
		{
			Name:  "an end before the start makes no negative length",
			Facts: Facts{Call("a", 5, 3)},
			Want:  "call 5-5 transcript",
		},
		{
			Name:  "a thing with no time is dropped",
			Facts: Facts{Call("a", Open, Open)},
			Want:  "none",
		},
	})
}

func TestTokensComeWholeFromOneFact(t *testing.T) {
	Check(t, totals, []Case{
		{
			Name:  "the largest count of a rank",
			Facts: Facts{Request("r", 1, 2).Tokens(10, 1), Request("r", 1, 2).Tokens(8, 5)},
			Want:  "requests=1 tokens=13 $18",
		},
		{
			Name:  "a measured count though it is smaller",
			Facts: Facts{Request("r", 1, 2).Tokens(10, 5), Request("r", 1, 2).Tokens(3, 1).Rank(fact.Measured)},
			Want:  "requests=1 tokens=4 $5",
		},
	})
}
