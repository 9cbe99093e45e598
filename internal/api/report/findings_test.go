package report_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/testutil/scene"
)

// A trial is some work, and what is found in it at 3000 seconds: "" for nothing.
type trial struct {
	work func(s *scene.Scene)
	want string
}

func try(t *testing.T, kind string, trials map[string]trial) {
	for name, c := range trials {
		t.Run(name, func(t *testing.T) {
			var s scene.Scene
			c.work(&s)
			var got []string
			for _, f := range report.FindingsOf(s.Result(t, 3000), 0) {
				got = append(got, f.Text)
				if f.Kind != kind {
					t.Errorf("%s is a %s", f.Text, f.Kind)
				}
			}
			if got := strings.Join(got, "\n"); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			requireSlices(t, s.Result(t, 3000), explained(t, &s, 3000))
		})
	}
}

// greps makes the same call every 10 seconds, and lets each be changed.
func greps(times int, change func(i float64, turn scene.Turn, call *fact.Fact)) func(*scene.Scene) {
	return func(s *scene.Scene) {
		turn := s.Turn("a", "s", 0, 100)
		for i := range times {
			at := float64(10 * i)
			turn.Request(model.Tokens{Output: 1000}, at, at+1)
			call := turn.Tool("Grep", "TODO", at+1, at+2)
			call.Content.Output = "nothing"
			if change != nil {
				change(at, turn, call)
			}
		}
	}
}

func TestLoop(t *testing.T) {
	const found = "a made the same call 5 times in 41s, for $0.4000: Grep: TODO"
	try(t, analysis.Loop, map[string]trial{
		"five times":   {greps(5, nil), found},
		"four times":   {greps(4, nil), ""},
		"two by turns": {greps(5, func(at float64, turn scene.Turn, _ *fact.Fact) { turn.Tool("Read", "x", at, at+1) }), "a made the same call 5 times in 41s, for $0.4000: Grep: TODO"},
		"failing anew": {greps(5, func(_ float64, _ scene.Turn, call *fact.Fact) {
			call.Flags = fact.Failed
			call.Content.Output = call.Key
		}), found},
		"new results":   {greps(9, func(_ float64, _ scene.Turn, call *fact.Fact) { call.Content.Output = call.Key }), ""},
		"one title":     {greps(9, func(_ float64, _ scene.Turn, call *fact.Fact) { call.Content.Input = call.Key }), ""},
		"unknown input": {greps(9, func(_ float64, _ scene.Turn, call *fact.Fact) { call.Content.Input = "" }), ""},
		"edits between": {greps(9, func(at float64, turn scene.Turn, call *fact.Fact) { turn.Tool("Edit", call.Key, at+3, at+4) }), ""},
		"a fan-out":     {greps(9, func(_ float64, _ scene.Turn, call *fact.Fact) { call.End = int64(scene.At(100)) }), ""},
	})
}

func TestStall(t *testing.T) {
	pause := func(seconds float64, during func(turn scene.Turn)) func(*scene.Scene) {
		return func(s *scene.Scene) {
			turn := s.Turn("a", "s", 0, seconds+20)
			turn.Request(few, 0, 10)
			turn.Request(few, seconds+10, seconds+20)
			during(turn)
		}
	}
	hung := func(since float64) func(*scene.Scene) {
		return func(s *scene.Scene) { s.Turn("a", "s", since, scene.Open).Tool("Bash", "serve", since, scene.Open) }
	}
	logged := func(flags fact.Flags, callEnds float64) func(*scene.Scene) {
		return func(s *scene.Scene) {
			turn := s.Turn("a", "s", 0, scene.Open)
			turn.Source = fact.FromLog
			turn.Flags = flags
			turn.Tool("Bash", "make", 0, callEnds)
		}
	}
	try(t, analysis.Stall, map[string]trial{
		"a log that tells no end":  {logged(0, 60), ""},
		"a logged call that hangs": {logged(0, scene.Open), "a has made no progress for 50m00s, during Bash: make"},
		"an announced turn":        {logged(fact.Announced, 60), "a has made no progress for 49m00s"},
		"ten minutes":              {pause(600, func(scene.Turn) {}), "a made no progress for 10m00s"},
		"a second less":            {pause(599, func(scene.Turn) {}), ""},
		"a timeout": {pause(900,
			func(turn scene.Turn) { turn.Tool("Bash", "test", 10, 910).Flags = fact.Failed }), "a made no progress for 15m00s, during Bash: test"},
		"a long build": {pause(900, func(turn scene.Turn) { turn.Tool("Bash", "build", 10, 910) }), ""},
		"on a person": {pause(900,
			func(turn scene.Turn) { turn.Item(fact.Fact{Kind: fact.Wait}, 10, 910) }), ""},
		"hung now":       {hung(2400), "a has made no progress for 10m00s, during Bash: serve"},
		"not yet hung":   {hung(2401), ""},
		"only its turns": {func(s *scene.Scene) { s.Turn("a", "s", 0, 2000) }, ""},
		"between turns": {func(s *scene.Scene) {
			s.Turn("a", "s", 0, 10).Request(few, 0, 10)
			s.Turn("a", "s", 2000, 2010).Request(few, 2000, 2010)
		}, ""},
		"the subagent's alone": {func(s *scene.Scene) {
			turn := s.Turn("a", "s", 0, scene.Open)
			turn.Subagent(turn.Tool("Agent", "look", 0, scene.Open), "scout", 0, scene.Open).Request(few, 0, 60)
		}, "a ▸ look has made no progress for 49m00s"},
	})
}

func TestCacheMiss(t *testing.T) {
	twice := func(first, second model.Tokens, gap float64) func(*scene.Scene) {
		return func(s *scene.Scene) {
			s.Turn("a", "s", 0, 1).Request(first, 0, 1)
			s.Turn("a", "s", gap, gap+1).Request(second, gap, gap+1)
		}
	}
	cached := model.Tokens{CacheRead: 4000, CacheWrite: 6000}
	try(t, analysis.CacheMiss, map[string]trial{
		"expired": {twice(cached, model.Tokens{CacheWrite: 11_000}, 420),
			"a lost its cache once, after a pause of up to 7m00s: 10,000 tokens were paid for again, at an extra $0.1900"},
		"not written again": {
			twice(cached, model.Tokens{Input: 11_000}, 5),
			"a lost its cache once, with no pause long enough to expire it: 10,000 tokens were paid for again, at an extra $0.0900",
		},
		"a token less": {twice(cached, model.Tokens{CacheRead: 1, CacheWrite: 11_000}, 420), ""},
		"kept":         {twice(cached, model.Tokens{CacheRead: 10_000, CacheWrite: 90_000}, 420), ""},
		"compacted":    {twice(model.Tokens{CacheRead: 90_000}, model.Tokens{CacheWrite: 20_000}, 420), ""},
		"never cached": {twice(model.Tokens{Input: 90_000}, model.Tokens{Input: 91_000}, 420), ""},
	})
}

func TestRetryBurst(t *testing.T) {
	failures := func(times int, every float64) func(*scene.Scene) {
		return func(s *scene.Scene) {
			turn := s.Turn("a", "s", 0, float64(times)*every)
			for i := range times {
				turn.Item(fact.Fact{Kind: fact.Request, Flags: fact.Failed, Title: "529 overloaded"},
					float64(i)*every, float64(i)*every+1)
			}
		}
	}
	try(t, analysis.RetryBurst, map[string]trial{
		"five":       {failures(5, 10), "a had 5 requests fail in 41s: 529 overloaded"},
		"a long one": {failures(30, 60), "a had 30 requests fail in 29m01s: 529 overloaded"},
		"four":       {failures(4, 10), ""},
		"far apart":  {failures(9, 76), ""},
	})
}

func TestLopsided(t *testing.T) {
	takingTurns := func(turns int, tokens model.Tokens, change func(*fact.Fact)) func(*scene.Scene) {
		return func(s *scene.Scene) {
			for i := range turns + 1 {
				agent := "actor"
				if i == turns {
					agent = "reviewer"
				}
				turn := s.Turn(agent, agent, float64(i), float64(i+1))
				if tokens.Total() > 0 {
					turn.Request(tokens, float64(i), float64(i+1))
				}
				if change != nil {
					change(turn.Fact)
				}
			}
		}
	}
	try(t, analysis.Lopsided, map[string]trial{
		"nine to one":   {takingTurns(9, few, nil), "actor has 90% of the tokens of 2 agents, in 9 of 10 turns"},
		"in turns only": {takingTurns(9, model.Tokens{}, nil), "actor has 90% of the turns of 2 agents, in 9 of 10 turns"},
		"eight to two": {func(s *scene.Scene) {
			takingTurns(8, few, nil)(s)
			s.Turn("reviewer", "reviewer", 20, 21).Request(few, 20, 21)
		}, ""},
		"a long context": {func(s *scene.Scene) {
			for i := range 5 {
				at := float64(2 * i)
				s.Turn("actor", "actor", at, at+1).Request(model.Tokens{CacheRead: 1e5, Output: 900}, at, at+1)
				s.Turn("reviewer", "reviewer", at+1, at+2).Request(model.Tokens{Output: 300}, at+1, at+2)
			}
		}, ""},
		"too early to say": {func(s *scene.Scene) {
			takingTurns(1, few, nil)(s)
			s.Turn("actor", "actor", 20, 21).Request(model.Tokens{Input: 1e6}, 20, 21)
		}, ""},
		"beside a script": {func(s *scene.Scene) {
			for i := range 10 {
				s.Turn("actor", "actor", float64(2*i), float64(2*i+1)).Request(few, float64(2*i), float64(2*i+1))
				s.Turn("tests", "tests", float64(2*i+1), float64(2*i+2))
			}
		}, ""},
		"with a person": {takingTurns(20, few,
			func(turn *fact.Fact) { turn.Set(fact.Person, turn.Agent == "reviewer") }), ""},
		"not a team": {takingTurns(20, few, func(turn *fact.Fact) {
			turn.Effort = turn.Agent
			turn.Agent = ""
			turn.Run = ""
		}), ""},
	})
}

func TestCollision(t *testing.T) {
	write := func(turn scene.Turn, tool, file string, at float64) *fact.Fact {
		return turn.Tool(tool, `{"file_path": `+strconv.Quote(file)+`}`, at, at+1)
	}
	second := func(tool, file string, at float64, change func(turn, call *fact.Fact)) func(*scene.Scene) {
		return func(s *scene.Scene) {
			write(s.Turn("a", "s", 0, 20), "Edit", "/shop/cart.go", 5)
			turn := s.Turn("b", "t", at, 40)
			if call := write(turn, tool, file, at); change != nil {
				change(turn.Fact, call)
			}
		}
	}
	delegating := func(subagents ...string) func(*scene.Scene) {
		return func(s *scene.Scene) {
			turn := s.Turn("a", "s", 0, 20)
			write(turn, "Edit", "cart.go", 1)
			for _, name := range subagents {
				write(turn.Subagent(turn.Tool("Agent", name, 3, 15), name, 3, 15), "Edit", "cart.go", 5)
			}
		}
	}
	try(t, analysis.Collision, map[string]trial{
		"both at work": {second("Write", "./cart.go", 19, nil),
			"a and b wrote one file while at work together: /shop/cart.go"},
		"in turn":          {second("Write", "cart.go", 20, nil), ""},
		"another file":     {second("Write", "tax.go", 10, nil), ""},
		"only read":        {second("Read", "cart.go", 10, nil), ""},
		"refused":          {second("Write", "cart.go", 10, func(_, call *fact.Fact) { call.Flags = fact.Failed }), ""},
		"another checkout": {second("Write", "cart.go", 10, func(turn, _ *fact.Fact) { turn.Workspace = "/copy" }), ""},
		"another machine":  {second("Write", "cart.go", 10, func(turn, _ *fact.Fact) { turn.Host = "far" }), ""},
		"its own subagent": {delegating("one"), ""},
		"two subagents": {delegating("one", "two"),
			"a ▸ one and a ▸ two wrote one file while at work together: /shop/cart.go"},
	})
}

func TestFindingsHeedTime(t *testing.T) {
	var s scene.Scene
	greps(9, nil)(&s)
	whole := report.FindingsOf(s.Result(t, 3000), 0)
	if late := report.FindingsOf(s.Result(t, 3000), scene.At(83)); len(late) != 0 {
		t.Errorf("after its end: %v", late)
	}
	s.Range = model.TimeRange{AsOf: scene.At(41)}
	if early := report.FindingsOf(s.Result(t, 41), 0); len(early) != 0 {
		t.Errorf("before the fifth result: %v", early)
	}
	s.Range = model.TimeRange{AsOf: scene.At(42)}
	if begun := report.FindingsOf(s.Result(t, 42), 0); len(begun) != 1 || begun[0].Evidence.Count != 5 ||
		begun[0].Key != whole[0].Key {
		t.Errorf("it began as %v and grew to %v", begun, whole)
	}
}
