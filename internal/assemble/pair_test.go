package assemble_test

import (
	"testing"

	"github.com/hmz/hmz/internal/fact"
)

// sketch says only when a request was made.
func sketch(key string, start, end int) report {
	return request(key, start, end).from(fact.FromHook).is(fact.NoStableID).rank(fact.Guessed)
}

func TestRequestsWithNoSharedIDArePaired(t *testing.T) {
	check(t, sightings, []example{
		{
			name:  "equal counts in one source stay apart",
			facts: facts{request("a", 1, 2).tokens(5, 7).logged(), request("b", 3, 4).tokens(5, 7).logged()},
			want:  "request 1-2 log, request 3-4 log",
		},
		{
			name: "a lost report is skipped",
			facts: facts{
				request("a", 1, 2).tokens(5, 7),
				request("b", 3, 4).tokens(5, 7),
				request("c", 3, 4).tokens(5, 7).logged(),
			},
			want: "request 1-2 transcript, request 3-4 transcript+log",
		},
		{
			name: "a report pairs only once, with the nearer one",
			facts: facts{
				request("a", 3, 4).tokens(5, 7),
				request("b", 1, 2).tokens(5, 7).logged(),
				request("c", 3, 4).tokens(5, 7).logged(),
			},
			want: "request 1-2 log, request 3-4 transcript+log",
		},
		{
			name: "equal counts pair across skewed clocks",
			facts: facts{
				request("a", 1, 2).tokens(5, 7),
				request("b", 101, 102).tokens(5, 7).logged().rank(fact.Guessed),
			},
			want: "request 1-2 transcript+log",
		},
		{
			name: "equal output alone pairs only at one time",
			facts: facts{
				request("a", 1, 2).tokens(5, 7),
				request("b", 1, 2).tokens(6, 7).span(),
				request("c", 20, 21).tokens(7, 7),
				request("d", 90, 91).tokens(8, 7).span(),
			},
			want: "request 1-2 transcript+span, request 20-21 transcript, request 90-91 span",
		},
		{
			name:  "a side request does not take the place of work",
			facts: facts{request("a", 1, 2).tokens(5, 7), request("b", 2, 3).tokens(5, 7).span().purpose("title")},
			want:  "request 1-2 transcript, request 2-3 span",
		},
		{
			name:  "another session's request is not the same",
			facts: facts{request("a", 1, 2).tokens(5, 7), request("b", 2, 3).tokens(5, 7).logged().of("z")},
			want:  "request 1-2 transcript, request 2-3 log",
		},
		{
			name:  "a report of only the end takes the other's start",
			facts: facts{request("a", 1, 4).tokens(5, 7), request("b", 4, 4).tokens(5, 7).logged().rank(fact.Measured)},
			want:  "request 1-4 transcript+log",
		},
		{
			name:  "a sketch gives its start to the request that ended next",
			facts: facts{sketch("a", 1, open), request("b", 4, 4).tokens(5, 7)},
			want:  "request 1-4 transcript+hook",
		},
		{
			name:  "an unanswered sketch is replaced by the next",
			facts: facts{sketch("a", 1, open), sketch("b", 5, open)},
			want:  "request 5-open hook",
		},
	})
}

func TestCallsAndTurnsWithNoSharedIDArePaired(t *testing.T) {
	check(t, sightings, []example{
		{
			name:  "three sources make one call",
			facts: facts{call("a", 1, 2), call("b", 1, 2).span(), call("c", 1, 2).logged(), call("d", 60, 61).logged()},
			want:  "call 1-2 transcript+span+log, call 60-61 log",
		},
		{
			name:  "calls of different tools stay apart",
			facts: facts{call("a", 1, 2), call("b", 2, 3).named("Read").span()},
			want:  "call 1-2 transcript, call 2-3 span",
		},
		{
			name: "parallel calls pair by title before order",
			facts: facts{
				call("a", 1, 9).titled("slow"),
				call("b", 2, 3).titled("fast"),
				call("c", 1, 3).titled("fast").span(),
				call("d", 2, 9).titled("slow").span(),
			},
			want: "call 1-3 transcript+span, call 1-9 transcript+span",
		},
		{
			name: "a slash command yields to the prompt after it",
			facts: facts{
				turn("slash", 1, open).is(fact.Provisional),
				turn("a", 3, 4),
				turn("b", 3, 4).span(),
				turn("c", 60, 61).span(),
			},
			want: "turn 3-4 transcript+span, turn 60-61 span",
		},
		{
			name: "a prompt within a running turn is no turn",
			facts: facts{
				turn("t", 1, open),
				turn("a", 1, open).logged(),
				turn("b", 30, open).logged(),
				call("c", 40, 41).in("t"),
			},
			want: "turn 1-open transcript+log, call 40-41 transcript",
		},
		{
			name:  "a prompt after a turn that died is one",
			facts: facts{turn("t", 1, open), call("c", 2, open).in("t"), turn("a", 30, open).logged()},
			want:  "turn 1-2 transcript, call 2-open transcript, turn 30-open log",
		},
		{
			name: "a hook's wait joins the one that covers it",
			facts: facts{
				turn("t", 1, 90),
				wait("a", 2, 9).span(),
				wait("b", 3, open).from(fact.FromHook),
				wait("c", 20, open).from(fact.FromHook),
			},
			want: "turn 1-90 transcript, wait 2-9 span+hook, wait 20-90 hook",
		},
		{
			name: "a note of an outcome yields to the side request itself",
			facts: facts{
				request("a", 1, 2).purpose("title").span(),
				moment(fact.Outcome, 3).purpose("title"),
				moment(fact.Outcome, 60).purpose("title"),
			},
			want: "request 1-2 span, outcome 60-60 transcript",
		},
	})
}
