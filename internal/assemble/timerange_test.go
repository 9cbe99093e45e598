package assemble_test

import (
	"testing"

	. "github.com/hmz/hmz/internal/assemble/assembletest"
)

var threeRequests = Facts{
	Request("a", 10, 15).Tokens(1, 0),
	Request("b", 20, 25).Tokens(10, 0),
	Request("c", 30, 35).Tokens(100, 0),
}

var twoTurns = Facts{Turn("t", 10, 20).Failed(), Turn("u", 30, 40)}

func TestARangeCountsWhatBeganWithinIt(t *testing.T) {
	Check(t, totals, []Case{
		{
			Name:  "no bounds take everything",
			Facts: threeRequests,
			Want:  "requests=3 tokens=111 $111",
		},
		{
			Name:  "both bounds are inclusive",
			Facts: threeRequests,
			Range: Range{From: 20, To: 30},
			Want:  "requests=2 tokens=110 $110",
		},
		{
			Name:  "what began earlier is left out though it ends within",
			Facts: threeRequests,
			Range: Range{From: 21},
			Want:  "requests=1 tokens=100 $100",
		},
		{
			Name:  "what had not ended is not known yet",
			Facts: threeRequests,
			Range: Range{AsOf: 24},
			Want:  "requests=1 tokens=1 $1",
		},
		{
			Name:  "it is known from the moment that it ends",
			Facts: threeRequests,
			Range: Range{AsOf: 25},
			Want:  "requests=2 tokens=11 $11",
		},
		{
			Name:  "a time of billing counts in place of the start",
			Facts: Facts{Request("r", 10, 25).BilledAt(25).Tokens(1, 0)},
			Range: Range{From: 20},
			Want:  "requests=1 tokens=1 $1",
		},
	})
}

func TestARangeListsTheTurnsThatItMeets(t *testing.T) {
	Check(t, turnIndex, []Case{
		{
			Name:  "no bounds take everything",
			Facts: twoTurns,
			Want:  "10-20 failed, 30-40",
		},
		{
			Name:  "a turn that began earlier is listed but not counted",
			Facts: twoTurns,
			Range: Range{From: 15},
			Want:  "10-20 failed uncounted, 30-40",
		},
		{
			Name:  "a range does not hide an end",
			Facts: twoTurns,
			Range: Range{To: 15},
			Want:  "10-20 failed",
		},
		{
			Name:  "at a past moment a turn is open and has not failed",
			Facts: twoTurns,
			Range: Range{AsOf: 15},
			Want:  "10-open",
		},
		{
			Name:  "a range between turns is empty",
			Facts: twoTurns,
			Range: Range{From: 21, To: 29},
			Want:  "none",
		},
	})
}
