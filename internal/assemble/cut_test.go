package assemble_test

import "testing"

var threeRequests = facts{
	request("a", 10, 15).tokens(1, 0),
	request("b", 20, 25).tokens(10, 0),
	request("c", 30, 35).tokens(100, 0),
}

var twoTurns = facts{turn("t", 10, 20).failed(), turn("u", 30, 40)}

func TestACutCountsWhatBeganWithinIt(t *testing.T) {
	check(t, totals, []example{
		{
			name:  "no bounds take everything",
			facts: threeRequests,
			want:  "requests=3 tokens=111 $111",
		},
		{
			name:  "both bounds are inclusive",
			facts: threeRequests,
			cut:   cut{from: 20, to: 30},
			want:  "requests=2 tokens=110 $110",
		},
		{
			name:  "what began earlier is left out though it ends within",
			facts: threeRequests,
			cut:   cut{from: 21},
			want:  "requests=1 tokens=100 $100",
		},
		{
			name:  "what had not ended is not known yet",
			facts: threeRequests,
			cut:   cut{asOf: 24},
			want:  "requests=1 tokens=1 $1",
		},
		{
			name:  "it is known from the moment that it ends",
			facts: threeRequests,
			cut:   cut{asOf: 25},
			want:  "requests=2 tokens=11 $11",
		},
		{
			name:  "a time of billing counts in place of the start",
			facts: facts{request("r", 10, 25).billedAt(25).tokens(1, 0)},
			cut:   cut{from: 20},
			want:  "requests=1 tokens=1 $1",
		},
	})
}

func TestACutListsTheTurnsThatItMeets(t *testing.T) {
	check(t, turnIndex, []example{
		{
			name:  "no bounds take everything",
			facts: twoTurns,
			want:  "10-20 failed, 30-40",
		},
		{
			name:  "a turn that began earlier is listed but not counted",
			facts: twoTurns,
			cut:   cut{from: 15},
			want:  "10-20 failed uncounted, 30-40",
		},
		{
			name:  "a range does not hide an end",
			facts: twoTurns,
			cut:   cut{to: 15},
			want:  "10-20 failed",
		},
		{
			name:  "at a past moment a turn is open and has not failed",
			facts: twoTurns,
			cut:   cut{asOf: 15},
			want:  "10-open",
		},
		{
			name:  "a range between turns is empty",
			facts: twoTurns,
			cut:   cut{from: 21, to: 29},
			want:  "none",
		},
	})
}
