package assemble_test

import (
	"testing"

	"github.com/hmz/hmz/internal/fact"
)

func TestTotalsThatParentsRepeatAreDropped(t *testing.T) {
	check(t, totals, []example{
		{
			name: "a turn's total yields to its requests",
			facts: facts{
				turn("t", 1, 9).model("m").tokens(30, 0),
				request("a", 2, 3).in("t").tokens(10, 0),
				request("b", 4, 5).in("t").tokens(20, 0),
			},
			want: "requests=2 tokens=30 $30",
		},
		{
			name: "also through a step",
			facts: facts{
				turn("t", 1, 9).model("m").tokens(10, 0),
				step("p", 2, 8).in("t"),
				request("r", 3, 4).in("p").tokens(10, 0),
			},
			want: "requests=1 tokens=10 $10",
		},
		{
			name:  "with no requests the turn's total counts",
			facts: facts{turn("t", 1, 9).model("m").tokens(30, 0)},
			want:  "requests=1 tokens=30 $30",
		},
		{
			name:  "a request around another counts once",
			facts: facts{request("outer", 1, 4).tokens(10, 0), request("inner", 2, 3).in("outer").tokens(10, 0)},
			want:  "requests=1 tokens=10 $10",
		},
		{
			name:  "a failed attempt around another counts once",
			facts: facts{request("outer", 1, 4).failed(), request("inner", 2, 3).in("outer").failed()},
			want:  "failed=1",
		},
		{
			name:  "a log within a request gives it its usage",
			facts: facts{request("r", 1, 4), request("log", 4, 4).in("r").from(fact.FromLog).tokens(10, 0)},
			want:  "requests=1 tokens=10 $10",
		},
		{
			name: "what a tool spends is no part of its caller's total",
			facts: facts{
				turn("t", 1, 9).model("m").tokens(30, 0),
				call("c", 2, 8).in("t"),
				request("r", 3, 4).in("c").tokens(5, 0),
			},
			want: "requests=2 tokens=35 $35",
		},
	})
}

func TestARequestEndsWhenItsToolBegins(t *testing.T) {
	check(t, sightings, []example{
		{
			name:  "a span that was kept open around the tool",
			facts: facts{request("r", 1, 9), call("c", 4, 8).in("r")},
			want:  "request 1-4 transcript, call 4-8 transcript",
		},
	})
}
