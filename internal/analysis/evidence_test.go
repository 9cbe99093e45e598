package analysis_test

import (
	"testing"

	. "github.com/hmz/hmz/internal/assemble/assembletest"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

func sameCall(key string, at int) Builder {
	return Call(key, at, at+1).Titled("make").Hashes("input", "output")
}

func changingCall(key string, at int) Builder { return sameCall(key, at).Hashes("input", key) }

func failingCall(key string, at int) Builder { return changingCall(key, at).Failed() }

func attempt(key string, at int) Builder { return Request(key, at, at+1).Failed().Titled("overloaded") }

// cold writes its whole prompt to the cache, and reads nothing from it.
func cold(key string, at int, prompt int64) Builder {
	return Request(key, at, at+1).Uses(model.Tokens{CacheWrite: prompt})
}

func edit(key string, at int, files string) Builder {
	return Call(key, at, at+1).Named("Edit").To(files)
}

func TestLoops(t *testing.T) {
	Check(t, loops, []Case{
		{
			Name:  "five identical calls are one",
			Facts: Series(5, 10, 10, sameCall),
			Want:  "10-51 x5 Bash: make",
		},
		{
			Name:  "four are not",
			Facts: Series(4, 10, 10, sameCall),
			Want:  "none",
		},
		{
			Name:  "a changing result is progress",
			Facts: Series(5, 10, 10, changingCall),
			Want:  "none",
		},
		{
			Name:  "failures are alike whatever they print",
			Facts: Series(5, 10, 10, failingCall),
			Want:  "10-51 x5 Bash: make",
		},
		{
			Name:  "a new call between them breaks it",
			Facts: Series(5, 10, 10, sameCall).And(Call("new", 35, 36).Hashes("other", "other")),
			Want:  "none",
		},
		{
			Name:  "so does a new turn",
			Facts: Series(5, 10, 10, sameCall).And(Turn("t", 1, 34), Turn("u", 35, 60)),
			Want:  "none",
		},
		{
			Name:  "calls made at once are not one",
			Facts: Series(5, 10, 1, func(key string, at int) Builder { return Call(key, at, 20).Hashes("a", "b") }),
			Want:  "none",
		},
		{
			Name: "it costs what the requests within it cost",
			Facts: Series(5, 10, 10, sameCall).And(
				Request("before", 5, 6).Tokens(100, 0),
				Request("within", 15, 16).Tokens(7, 0),
			),
			Want: "10-51 x5 Bash: make $7",
		},
		{
			Name:  "it is not known until the fifth call ends",
			Facts: Series(5, 10, 10, sameCall),
			Range: Range{AsOf: 50},
			Want:  "none",
		},
	})
}

func TestStalls(t *testing.T) {
	Check(t, stalls, []Case{
		{
			Name:  "ten minutes with no progress are one",
			Facts: Facts{Turn("t", 1, 620), Call("a", 2, 10), Call("b", 610, 615)},
			Want:  "10-610",
		},
		{
			Name:  "a second less is not",
			Facts: Facts{Turn("t", 1, 620), Call("a", 2, 10), Call("b", 609, 615)},
			Want:  "none",
		},
		{
			Name:  "a long call that fails is named",
			Facts: Facts{Turn("t", 1, 705), Call("c", 2, 700).Failed()},
			Want:  "2-700 Bash",
		},
		{
			Name:  "so is a long request",
			Facts: Facts{Turn("t", 1, 705), Request("r", 2, 700).Failed()},
			Want:  "2-700 a request to m",
		},
		{
			Name:  "a long call that succeeds excuses it",
			Facts: Facts{Turn("t", 1, 705), Call("c", 2, 700)},
			Want:  "none",
		},
		{
			Name:  "a wait on a person excuses it",
			Facts: Facts{Turn("t", 1, 705), Call("c", 2, 3), Wait("w", 4, 700)},
			Want:  "none",
		},
		{
			Name: "a subagent's work excuses it",
			Facts: Facts{
				Turn("t", 1, 705),
				Call("c", 2, 3),
				Session("sub", 4).StartedBy("s"),
				Turn("u", 4, 700).Of("sub"),
			},
			Want: "none",
		},
		{
			Name:  "a session that itemises nothing is not judged",
			Facts: Facts{Turn("t", 1, Hour)},
			Want:  "none",
		},
	})
}

func TestAnOpenTurnIsQuietSinceItsLastProgress(t *testing.T) {
	Check(t, quiet, []Case{
		{
			Name:  "the end of its last call",
			Facts: Facts{Turn("t", 1, Open), Call("c", 2, 5)},
			Want:  "since 5",
		},
		{
			Name:  "the start of a call that still runs",
			Facts: Facts{Turn("t", 1, Open), Call("c", 2, Open)},
			Want:  "since 2 Bash",
		},
		{
			Name:  "its last heartbeat if it itemises nothing",
			Facts: Facts{Turn("t", 1, Open).Seen(30)},
			Want:  "since 30",
		},
		{
			Name:  "not while it waits on a person",
			Facts: Facts{Turn("t", 1, Open), Call("c", 2, Open), Wait("w", 3, Open)},
			Want:  "none",
		},
		{
			Name:  "not if a log may only lack its end",
			Facts: Facts{Turn("t", 1, Open).From(fact.FromLog), Call("c", 2, 5)},
			Want:  "none",
		},
	})
}

func TestRetryBursts(t *testing.T) {
	Check(t, retryBursts, []Case{
		{
			Name:  "five failed attempts in five minutes are one",
			Facts: Series(5, 10, 75, attempt),
			Want:  "10-311 x5 overloaded",
		},
		{
			Name:  "four are not",
			Facts: Series(4, 10, 10, attempt),
			Want:  "none",
		},
		{
			Name:  "nor are five over a longer time",
			Facts: Series(5, 10, 76, attempt),
			Want:  "none",
		},
		{
			Name:  "it lasts while failures keep coming",
			Facts: Series(5, 10, 10, attempt).And(attempt("late", 340)),
			Want:  "10-341 x6 overloaded",
		},
		{
			Name:  "a long gap begins another",
			Facts: Series(5, 10, 10, attempt).And(Series(5, 1000, 10, attempt)...),
			Want:  "10-51 x5 overloaded, 1000-1041 x5 overloaded",
		},
	})
}

func TestCacheMisses(t *testing.T) {
	Check(t, cacheMisses, []Case{
		{
			Name:  "writing again costs the difference from reading",
			Facts: Facts{cold("a", 10, 2000), cold("b", 410, 2500)},
			Want:  "2000 tokens at 410 after 6m40s $2800",
		},
		{
			Name:  "so does sending it uncached",
			Facts: Facts{cold("a", 10, 2000), Request("b", 20, 21).Tokens(2000, 0)},
			Want:  "2000 tokens at 20 after 10s $1800",
		},
		{
			Name: "a producer's figure tells no difference",
			Facts: Facts{
				cold("a", 10, 2000).Model("unlisted").Claims(1),
				cold("b", 20, 2000).Model("unlisted").Claims(1),
			},
			Want: "2000 tokens at 20 after 10s",
		},
		{
			Name:  "reading the cache is none",
			Facts: Facts{cold("a", 10, 2000), Request("b", 20, 21).Uses(model.Tokens{CacheRead: 2000, CacheWrite: 500})},
			Want:  "none",
		},
		{
			Name:  "nor is less than providers cache",
			Facts: Facts{cold("a", 10, 1023), cold("b", 20, 1023)},
			Want:  "none",
		},
		{
			Name:  "nor a prompt that shrank",
			Facts: Facts{cold("a", 10, 2000), cold("b", 20, 1999)},
			Want:  "none",
		},
		{
			Name:  "nor one that was compacted",
			Facts: Facts{cold("a", 10, 2000), Moment(fact.Event, 15).Named("compacted"), cold("b", 20, 2000)},
			Want:  "none",
		},
		{
			Name:  "nor a change of model",
			Facts: Facts{cold("a", 10, 2000), cold("b", 20, 2000).Model("unlisted")},
			Want:  "none",
		},
		{
			Name:  "nor requests made at once",
			Facts: Facts{cold("a", 10, 2000), cold("b", 10, 2000)},
			Want:  "none",
		},
	})
}

func TestWrittenFiles(t *testing.T) {
	Check(t, writes, []Case{
		{
			Name: "each turn's first writing of a file counts",
			Facts: Facts{
				Turn("t", 1, 9),
				edit("a", 2, "/p/x"),
				edit("b", 4, "/p/x\n/p/y"),
				Turn("u", 10, 19),
				edit("c", 12, "/p/x"),
			},
			Want: "/p/x at 2, /p/y at 4, /p/x at 12",
		},
		{
			Name:  "a relative path is within the workspace",
			Facts: Facts{Turn("t", 1, 9).Labels(model.Labels{Workspace: "/p"}), edit("a", 2, "lib/../x")},
			Want:  "/p/x at 2",
		},
		{
			Name:  "backslashes become slashes",
			Facts: Facts{edit("a", 2, `C:\p\x`)},
			Want:  "C:/p/x at 2",
		},
		{
			Name:  "a failed call writes nothing",
			Facts: Facts{edit("a", 2, "/p/x").Failed()},
			Want:  "none",
		},
	})
}

func addFindings(l *List, findings ...model.Finding) {
	for _, e := range findings {
		l.Add(During(e.Start, e.End), UnlessZero("x%d", e.Count), e.Subject, Dollars(e.Cost))
	}
}

var loops = PerSession(func(l *List, s *model.SessionSummary) { addFindings(l, s.Loops...) })

var retryBursts = PerSession(func(l *List, s *model.SessionSummary) { addFindings(l, s.RetryBursts...) })

var stalls = PerSession(func(l *List, s *model.SessionSummary) { addFindings(l, s.Stalls...) })

var quiet = PerSession(func(l *List, s *model.SessionSummary) {
	if s.Quiet != nil {
		l.Add("since", Clock(s.Quiet.Start), s.Quiet.Subject)
	}
})

var cacheMisses = PerSession(func(l *List, s *model.SessionSummary) {
	for _, r := range s.CacheMisses {
		l.Add(UnlessZero("%d tokens", r.Tokens), "at", Clock(r.At), "after", r.Gap.String(), Dollars(r.Extra))
	}
})

var writes = PerSession(func(l *List, s *model.SessionSummary) {
	for _, write := range s.Writes {
		l.Add(write.File, "at", Clock(write.At))
	}
})
