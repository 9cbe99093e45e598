package assemble_test

import (
	"testing"

	"github.com/hmz/hmz/internal/fact"
)

func TestCopiedHistoryBelongsToTheSessionThatFirstHadIt(t *testing.T) {
	check(t, layout, []example{
		{
			name: "the origin keeps what its fork copied",
			facts: facts{
				session("fork", 10).forkOf("s"),
				turn("t", 1, 5),
				turn("t", 1, 5).of("fork"),
				turn("own", 11, 15).of("fork"),
			},
			want: "fork:own[], s:t[]",
		},
		{
			name: "a fork of a fork yields to the fork",
			facts: facts{
				session("b", 10).forkOf("s"),
				session("a", 10).forkOf("b"),
				turn("t", 11, 15).of("b"),
				turn("t", 11, 15).of("a"),
			},
			want: "b:t[]",
		},
		{
			name:  "with no link the session that opened first keeps it",
			facts: facts{session("z", 1), session("a", 10), turn("t", 2, 5).of("z"), turn("t", 2, 5).of("a")},
			want:  "z:t[]",
		},
		{
			name: "with no opening times the first to go its own way keeps it",
			facts: facts{
				turn("t", 1, 5).of("a"),
				turn("t", 1, 5).of("z"),
				turn("early", 10, 15).of("z"),
				turn("late", 20, 25).of("a"),
			},
			want: "a:late[], z:t[], z:early[]",
		},
		{
			name: "forks that name each other still give it one owner",
			facts: facts{
				session("a", 1).forkOf("b"),
				session("b", 2).forkOf("a"),
				turn("t", 3, 5).of("a"),
				turn("t", 3, 5).of("b"),
			},
			want: "a:t[]",
		},
	})
}

func TestACopyDoesNotChangeTheTimes(t *testing.T) {
	check(t, endings, []example{
		{
			name:  "a copy that was stamped anew",
			facts: facts{session("fork", 10).forkOf("s"), turn("t", 1, 5), turn("t", 10, 10).of("fork")},
			want:  "t 1-5",
		},
	})
}

func TestHistoryReplayedUnderNewKeysIsDropped(t *testing.T) {
	check(t, layout, []example{
		{
			name: "a turn that the origin had before the fork",
			facts: facts{
				session("fork", 10).forkOf("s"),
				turn("t", 1, 5).series("1"),
				turn("copy", 10, 10).of("fork").series("1"),
			},
			want: "s:t[]",
		},
		{
			name: "a place that both reached after the fork is each one's own",
			facts: facts{
				session("fork", 10).forkOf("s"),
				turn("t", 20, 25).series("2"),
				turn("own", 30, 35).of("fork").series("2"),
			},
			want: "fork:own[], s:t[]",
		},
		{
			name: "without the origin the elder sibling keeps it",
			facts: facts{
				session("a", 20).forkOf("lost"),
				session("z", 10).forkOf("lost"),
				turn("elder", 10, 11).of("z").series("1").is(fact.Replayed),
				turn("younger", 20, 21).of("a").series("1").is(fact.Replayed),
			},
			want: "z:elder[]",
		},
	})
}
