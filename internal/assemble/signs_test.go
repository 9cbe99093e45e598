package assemble_test

import (
	"testing"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

func sameCall(key string, at int) report {
	return call(key, at, at+1).titled("make").hashes("input", "output")
}

func changingCall(key string, at int) report { return sameCall(key, at).hashes("input", key) }

func failingCall(key string, at int) report { return changingCall(key, at).failed() }

func attempt(key string, at int) report { return request(key, at, at+1).failed().titled("overloaded") }

// cold writes its whole prompt to the cache, and reads nothing from it.
func cold(key string, at int, prompt int64) report {
	return request(key, at, at+1).uses(model.Tokens{CacheWrite: prompt})
}

func edit(key string, at int, files string) report {
	return call(key, at, at+1).named("Edit").to(files)
}

func traced(r report) report { return r.from(fact.FromSpan) }

func TestLoops(t *testing.T) {
	check(t, loops, []example{
		{
			name:  "five identical calls are one",
			facts: series(5, 10, 10, sameCall),
			want:  "10-51 x5 Bash: make",
		},
		{
			name:  "four are not",
			facts: series(4, 10, 10, sameCall),
			want:  "none",
		},
		{
			name:  "a changing result is progress",
			facts: series(5, 10, 10, changingCall),
			want:  "none",
		},
		{
			name:  "failures are alike whatever they print",
			facts: series(5, 10, 10, failingCall),
			want:  "10-51 x5 Bash: make",
		},
		{
			name:  "a new call between them breaks it",
			facts: series(5, 10, 10, sameCall).and(call("new", 35, 36).hashes("other", "other")),
			want:  "none",
		},
		{
			name:  "so does a new turn",
			facts: series(5, 10, 10, sameCall).and(turn("t", 1, 34), turn("u", 35, 60)),
			want:  "none",
		},
		{
			name:  "calls made at once are not one",
			facts: series(5, 10, 1, func(key string, at int) report { return call(key, at, 20).hashes("a", "b") }),
			want:  "none",
		},
		{
			name: "it costs what the requests within it cost",
			facts: series(5, 10, 10, sameCall).and(
				request("before", 5, 6).tokens(100, 0),
				request("within", 15, 16).tokens(7, 0),
			),
			want: "10-51 x5 Bash: make $7",
		},
		{
			name:  "it is not known until the fifth call ends",
			facts: series(5, 10, 10, sameCall),
			cut:   cut{asOf: 50},
			want:  "none",
		},
	})
}

func TestStalls(t *testing.T) {
	check(t, stalls, []example{
		{
			name:  "ten minutes with no progress are one",
			facts: facts{turn("t", 1, 620), call("a", 2, 10), call("b", 610, 615)},
			want:  "10-610",
		},
		{
			name:  "a second less is not",
			facts: facts{turn("t", 1, 620), call("a", 2, 10), call("b", 609, 615)},
			want:  "none",
		},
		{
			name:  "a long call that fails is named",
			facts: facts{turn("t", 1, 705), call("c", 2, 700).failed()},
			want:  "2-700 Bash",
		},
		{
			name:  "so is a long request",
			facts: facts{turn("t", 1, 705), request("r", 2, 700).failed()},
			want:  "2-700 a request to m",
		},
		{
			name:  "a long call that succeeds excuses it",
			facts: facts{turn("t", 1, 705), call("c", 2, 700)},
			want:  "none",
		},
		{
			name:  "a wait on a person excuses it",
			facts: facts{turn("t", 1, 705), call("c", 2, 3), wait("w", 4, 700)},
			want:  "none",
		},
		{
			name: "a subagent's work excuses it",
			facts: facts{
				turn("t", 1, 705),
				call("c", 2, 3),
				session("sub", 4).startedBy("s"),
				turn("u", 4, 700).of("sub"),
			},
			want: "none",
		},
		{
			name:  "a session that itemises nothing is not judged",
			facts: facts{turn("t", 1, hour)},
			want:  "none",
		},
	})
}

func TestAnOpenTurnIsQuietSinceItsLastProgress(t *testing.T) {
	check(t, quiet, []example{
		{
			name:  "the end of its last call",
			facts: facts{turn("t", 1, open), call("c", 2, 5)},
			want:  "since 5",
		},
		{
			name:  "the start of a call that still runs",
			facts: facts{turn("t", 1, open), call("c", 2, open)},
			want:  "since 2 Bash",
		},
		{
			name:  "its last heartbeat if it itemises nothing",
			facts: facts{turn("t", 1, open).seen(30)},
			want:  "since 30",
		},
		{
			name:  "not while it waits on a person",
			facts: facts{turn("t", 1, open), call("c", 2, open), wait("w", 3, open)},
			want:  "none",
		},
		{
			name:  "not if a log may only lack its end",
			facts: facts{turn("t", 1, open).from(fact.FromLog), call("c", 2, 5)},
			want:  "none",
		},
	})
}

func TestRetryStorms(t *testing.T) {
	check(t, storms, []example{
		{
			name:  "five failed attempts in five minutes are one",
			facts: series(5, 10, 75, attempt),
			want:  "10-311 x5 overloaded",
		},
		{
			name:  "four are not",
			facts: series(4, 10, 10, attempt),
			want:  "none",
		},
		{
			name:  "nor are five over a longer time",
			facts: series(5, 10, 76, attempt),
			want:  "none",
		},
		{
			name:  "it lasts while failures keep coming",
			facts: series(5, 10, 10, attempt).and(attempt("late", 340)),
			want:  "10-341 x6 overloaded",
		},
		{
			name:  "a long gap begins another",
			facts: series(5, 10, 10, attempt).and(series(5, 1000, 10, attempt)...),
			want:  "10-51 x5 overloaded, 1000-1041 x5 overloaded",
		},
	})
}

func TestCacheRewrites(t *testing.T) {
	check(t, rewrites, []example{
		{
			name:  "writing again costs the difference from reading",
			facts: facts{cold("a", 10, 2000), cold("b", 410, 2500)},
			want:  "2000 tokens at 410 after 6m40s $2800",
		},
		{
			name:  "so does sending it uncached",
			facts: facts{cold("a", 10, 2000), request("b", 20, 21).tokens(2000, 0)},
			want:  "2000 tokens at 20 after 10s $1800",
		},
		{
			name: "a producer's figure tells no difference",
			facts: facts{
				cold("a", 10, 2000).model("unlisted").claims(1),
				cold("b", 20, 2000).model("unlisted").claims(1),
			},
			want: "2000 tokens at 20 after 10s",
		},
		{
			name:  "reading the cache is none",
			facts: facts{cold("a", 10, 2000), request("b", 20, 21).uses(model.Tokens{CacheRead: 2000, CacheWrite: 500})},
			want:  "none",
		},
		{
			name:  "nor is less than providers cache",
			facts: facts{cold("a", 10, 1023), cold("b", 20, 1023)},
			want:  "none",
		},
		{
			name:  "nor a prompt that shrank",
			facts: facts{cold("a", 10, 2000), cold("b", 20, 1999)},
			want:  "none",
		},
		{
			name:  "nor one that was compacted",
			facts: facts{cold("a", 10, 2000), moment(fact.Event, 15).named("compacted"), cold("b", 20, 2000)},
			want:  "none",
		},
		{
			name:  "nor a change of model",
			facts: facts{cold("a", 10, 2000), cold("b", 20, 2000).model("unlisted")},
			want:  "none",
		},
		{
			name:  "nor requests made at once",
			facts: facts{cold("a", 10, 2000), cold("b", 10, 2000)},
			want:  "none",
		},
	})
}

func TestWrittenFiles(t *testing.T) {
	check(t, writes, []example{
		{
			name: "each turn's first writing of a file counts",
			facts: facts{
				turn("t", 1, 9),
				edit("a", 2, "/p/x"),
				edit("b", 4, "/p/x\n/p/y"),
				turn("u", 10, 19),
				edit("c", 12, "/p/x"),
			},
			want: "/p/x at 2, /p/y at 4, /p/x at 12",
		},
		{
			name:  "a relative path is within the workspace",
			facts: facts{turn("t", 1, 9).labels(model.Labels{Workspace: "/p"}), edit("a", 2, "lib/../x")},
			want:  "/p/x at 2",
		},
		{
			name:  "backslashes become slashes",
			facts: facts{edit("a", 2, `C:\p\x`)},
			want:  "C:/p/x at 2",
		},
		{
			name:  "a failed call writes nothing",
			facts: facts{edit("a", 2, "/p/x").failed()},
			want:  "none",
		},
	})
}

func TestFailedCommands(t *testing.T) {
	check(t, failures, []example{
		{
			name:  "success is none",
			facts: facts{command(1, 9)},
			want:  "none",
		},
		{
			name:  "the exit code is kept",
			facts: facts{command(1, 9).failed().detail("3")},
			want:  "exit code 3 at 9",
		},
		{
			name:  "a code above 128 names its signal",
			facts: facts{command(1, 9).failed().detail("137")},
			want:  "exit code 137 (signal 9) at 9",
		},
		{
			name:  "a command that could not start has no code",
			facts: facts{command(1, 9).failed()},
			want:  "no exit code at 9",
		},
		{
			name:  "it is kept when the command had turns",
			facts: facts{command(1, 9).failed().detail("3"), turn("t", 2, 5).launched()},
			want:  "exit code 3 at 9",
		},
		{
			name:  "it is not known before it happens",
			facts: facts{command(1, 9).failed().detail("3")},
			cut:   cut{asOf: 5},
			want:  "none",
		},
	})
}

func TestClockSkew(t *testing.T) {
	check(t, skews, []example{
		{
			name:  "a span begins well before its parent",
			facts: facts{traced(turn("t", 100, 200)), traced(call("c", 70, 80).in("t"))},
			want:  "30s",
		},
		{
			name:  "five seconds are allowed",
			facts: facts{traced(turn("t", 100, 200)), traced(call("c", 95, 99).in("t"))},
			want:  "none",
		},
		{
			name:  "only spans are judged",
			facts: facts{turn("t", 100, 200), call("c", 70, 80).in("t")},
			want:  "none",
		},
		{
			name:  "a subagent begins long after its parent ended",
			facts: facts{traced(turn("t", 1, 10)), traced(turn("u", 130, 140).in("t"))},
			want:  "2m0s",
		},
		{
			name:  "a late call may have been queued",
			facts: facts{traced(turn("t", 1, 10)), traced(call("c", 130, 140).in("t"))},
			want:  "none",
		},
		{
			name: "unless it ran on another machine",
			facts: facts{
				traced(turn("t", 1, 10).labels(model.Labels{Host: "a"})),
				traced(call("c", 130, 140).in("t").labels(model.Labels{Host: "b"})),
			},
			want: "2m0s",
		},
	})
}
