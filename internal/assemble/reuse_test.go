package assemble_test

import (
	"testing"

	. "github.com/hmz/hmz/internal/assemble/assembletest"
	"github.com/hmz/hmz/internal/fact"
)

const randomID = "resp_7Hq2Lx9Zp4Vb8Nc3Md6Kf1"

func TestAnIDThatIsReusedJoinsNothing(t *testing.T) {
	span := func(key, id string, start, end int) Builder {
		return Request(key, start, end).Alias(id).From(fact.FromSpan)
	}
	log := func(id string, at int) Builder { return Request(id, at, at).From(fact.FromLog) }
	line := func(key, id string, start, end int) Builder {
		return Request(key, start, end).Alias(id).Is(fact.IssuedAlias)
	}
	Check(t, totals, []Case{
		{
			Name:  "spans one after another, though their counts are equal",
			Facts: Facts{span("a", "x", 1, 2).Tokens(1, 1), span("b", "x", 2, 3).Tokens(1, 1), span("c", "x", 5, 6).Tokens(1, 1)},
			Want:  "requests=3 tokens=6 $9",
		},
		{
			Name:  "spans at one time with different answers",
			Facts: Facts{span("a", "x", 1, 5).Tokens(1, 1), span("b", "x", 1, 5).Tokens(1, 2)},
			Want:  "requests=2 tokens=5 $8",
		},
		{
			Name:  "an id that looks random",
			Facts: Facts{span("a", randomID, 1, 2).Tokens(1, 1), span("b", randomID, 3, 4).Tokens(2, 1)},
			Want:  "requests=2 tokens=5 $7",
		},
		{
			Name:  "two instrumentations of one request",
			Facts: Facts{span("a", "x", 1, 5).Tokens(1, 1), span("b", "x", 2, 4).Tokens(1, 1)},
			Want:  "requests=1 tokens=2 $3",
		},
		{
			Name:  "a response that is fetched again",
			Facts: Facts{span("a", randomID, 1, 2).Tokens(1, 1), span("b", randomID, 8, 9).Tokens(1, 1)},
			Want:  "requests=1 tokens=2 $3",
		},
		{
			Name: "three sources that each have both uses",
			Facts: Facts{
				line("k1", "x", 1, 2).Tokens(1, 1), span("a", "x", 1, 2).Tokens(1, 1), log("x", 2).Tokens(1, 1),
				line("k2", "x", 3, 4).Tokens(1, 1), span("b", "x", 3, 4).Tokens(1, 1), log("x", 4).Tokens(1, 1),
			},
			Want: "requests=2 tokens=4 $6",
		},
		{
			Name:  "telemetry that began late",
			Facts: Facts{line("k1", "x", 1, 2).Tokens(1, 1), line("k2", "x", 30, 31).Tokens(5, 2), log("x", 31).Tokens(5, 2)},
			Want:  "requests=2 tokens=9 $12",
		},
		{
			Name:  "a subagent's own request",
			Facts: Facts{line("k1", "x", 1, 2).Tokens(1, 1), line("k2", "x", 3, 4).Tokens(5, 1).Of("sub")},
			Want:  "requests=2 tokens=8 $10",
		},
		{
			Name:  "a copy that was given a new time",
			Facts: Facts{line("k1", "x", 1, 2).Tokens(1, 1), line("k2", "x", 9, 9).Tokens(1, 1).Of("fork")},
			Want:  "requests=1 tokens=2 $3",
		},
	})
}

func TestCallsWithOneIDPairByTime(t *testing.T) {
	log := func(start, end int) Builder { return Call("Bash:0", start, end).From(fact.FromLog) }
	line := func(key string, start, end int) Builder {
		return Call(key, start, end).Alias("Bash:0").Is(fact.IssuedAlias)
	}
	Check(t, sightings, []Case{
		{
			Name:  "each decision goes with its result, and the last call is still running",
			Facts: Facts{log(1, Open), log(1, 2), log(4, Open), log(4, 6), log(8, Open)},
			Want:  "call 1-2 log, call 4-6 log, call 8-open log",
		},
		{
			Name:  "a failure stays with its own use",
			Facts: Facts{line("k1", 1, 2), line("k2", 4, 6), line("k3", 20, 21), log(1, 2), log(4, 6).Failed()},
			Want:  "call 1-2 transcript+log, call 4-6 transcript+log failed, call 20-21 transcript",
		},
		{
			Name:  "an id that has not recurred joins at any distance",
			Facts: Facts{line("k1", 1, 2), log(60, 61)},
			Want:  "call 1-61 transcript+log",
		},
	})
}
