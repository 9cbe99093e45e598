package assemble_test

import (
	"testing"

	. "github.com/hmz/hmz/internal/assemble/assembletest"
	"github.com/hmz/hmz/internal/fact"
)

func TestCopiedHistoryBelongsToTheSessionThatFirstHadIt(t *testing.T) {
	Check(t, layout, []Case{
		{
			Name: "the origin keeps what its fork copied",
			Facts: Facts{
				Session("fork", 10).ForkOf("s"),
				Turn("t", 1, 5),
				Turn("t", 1, 5).Of("fork"),
				Turn("own", 11, 15).Of("fork"),
			},
			Want: "fork:own[], s:t[]",
		},
		{
			Name: "a fork of a fork yields to the fork",
			Facts: Facts{
				Session("b", 10).ForkOf("s"),
				Session("a", 10).ForkOf("b"),
				Turn("t", 11, 15).Of("b"),
				Turn("t", 11, 15).Of("a"),
			},
			Want: "b:t[]",
		},
		{
			Name:  "with no link the session that opened first keeps it",
			Facts: Facts{Session("z", 1), Session("a", 10), Turn("t", 2, 5).Of("z"), Turn("t", 2, 5).Of("a")},
			Want:  "z:t[]",
		},
		{
			Name: "with no opening times the first to go its own way keeps it",
			Facts: Facts{
				Turn("t", 1, 5).Of("a"),
				Turn("t", 1, 5).Of("z"),
				Turn("early", 10, 15).Of("z"),
				Turn("late", 20, 25).Of("a"),
			},
			Want: "a:late[], z:t[], z:early[]",
		},
		{
			Name: "forks that name each other still give it one owner",
			Facts: Facts{
				Session("a", 1).ForkOf("b"),
				Session("b", 2).ForkOf("a"),
				Turn("t", 3, 5).Of("a"),
				Turn("t", 3, 5).Of("b"),
			},
			Want: "a:t[]",
		},
	})
}

func TestACopyDoesNotChangeTheTimes(t *testing.T) {
	Check(t, endings, []Case{
		{
			Name:  "a copy that was stamped anew",
			Facts: Facts{Session("fork", 10).ForkOf("s"), Turn("t", 1, 5), Turn("t", 10, 10).Of("fork")},
			Want:  "t 1-5",
		},
	})
}

func TestHistoryReplayedUnderNewKeysIsDropped(t *testing.T) {
	Check(t, layout, []Case{
		{
			Name: "a turn that the origin had before the fork",
			Facts: Facts{
				Session("fork", 10).ForkOf("s"),
				Turn("t", 1, 5).Series("1"),
				Turn("copy", 10, 10).Of("fork").Series("1"),
			},
			Want: "s:t[]",
		},
		{
			Name: "a place that both reached after the fork is each one's own",
			Facts: Facts{
				Session("fork", 10).ForkOf("s"),
				Turn("t", 20, 25).Series("2"),
				Turn("own", 30, 35).Of("fork").Series("2"),
			},
			Want: "fork:own[], s:t[]",
		},
		{
			Name: "without the origin the elder sibling keeps it",
			Facts: Facts{
				Session("a", 20).ForkOf("lost"),
				Session("z", 10).ForkOf("lost"),
				Turn("elder", 10, 11).Of("z").Series("1").Is(fact.Replayed),
				Turn("younger", 20, 21).Of("a").Series("1").Is(fact.Replayed),
			},
			Want: "z:elder[]",
		},
	})
}
