package assemble_test

import (
	"testing"

	. "github.com/hmz/hmz/internal/assemble/assembletest"
	"github.com/hmz/hmz/internal/fact"
)

func TestTotalsThatParentsRepeatAreDropped(t *testing.T) {
	Check(t, totals, []Case{
		{
			Name: "a turn's total yields to its requests",
			Facts: Facts{
				Turn("t", 1, 9).Model("m").Tokens(30, 0),
				Request("a", 2, 3).In("t").Tokens(10, 0),
				Request("b", 4, 5).In("t").Tokens(20, 0),
			},
			Want: "requests=2 tokens=30 $30",
		},
		{
			Name: "also through a step",
			Facts: Facts{
				Turn("t", 1, 9).Model("m").Tokens(10, 0),
				Step("p", 2, 8).In("t"),
				Request("r", 3, 4).In("p").Tokens(10, 0),
			},
			Want: "requests=1 tokens=10 $10",
		},
		{
			Name:  "with no requests the turn's total counts",
			Facts: Facts{Turn("t", 1, 9).Model("m").Tokens(30, 0)},
			Want:  "requests=1 tokens=30 $30",
		},
		{
			Name:  "a request around another counts once",
			Facts: Facts{Request("outer", 1, 4).Tokens(10, 0), Request("inner", 2, 3).In("outer").Tokens(10, 0)},
			Want:  "requests=1 tokens=10 $10",
		},
		{
			Name:  "a failed attempt around another counts once",
			Facts: Facts{Request("outer", 1, 4).Failed(), Request("inner", 2, 3).In("outer").Failed()},
			Want:  "failed=1",
		},
		{
			Name:  "a log within a request gives it its usage",
			Facts: Facts{Request("r", 1, 4), Request("log", 4, 4).In("r").From(fact.FromLog).Tokens(10, 0)},
			Want:  "requests=1 tokens=10 $10",
		},
		{
			Name: "what a tool spends is no part of its caller's total",
			Facts: Facts{
				Turn("t", 1, 9).Model("m").Tokens(30, 0),
				Call("c", 2, 8).In("t"),
				Request("r", 3, 4).In("c").Tokens(5, 0),
			},
			Want: "requests=2 tokens=35 $35",
		},
	})
}

func TestARequestEndsWhenItsToolBegins(t *testing.T) {
	Check(t, sightings, []Case{
		{
			Name:  "a span that was kept open around the tool",
			Facts: Facts{Request("r", 1, 9), Call("c", 4, 8).In("r")},
			Want:  "request 1-4 transcript, call 4-8 transcript",
		},
	})
}
