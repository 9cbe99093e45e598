package indexer

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// A life is the facts of one long session tree, roughly in the order in which they arrive.
// Its seed decides which habits it has, such as subagents, a second source or metrics.
type life struct {
	*rand.Rand
	habits uint64
	facts  []fact.Fact
	clock  int64
	serial int
	tokens int64 // The running total of its metrics.
}

const (
	subagents = 1 << iota
	secondSource
	metrics
	todos
	launched
	inFlow
	changingLabels
	severalSessions
	orphans
	untidy // Things are left open, or lie outside of their turns.
	forks
	failures
	reusedIDs // The model's API gives several requests or calls one id.
	sideTurns // Titles are asked for in conversations of their own, and plans await approval.
)

var epoch = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC).UnixNano()

func newLife(seed uint64, turns int) *life {
	l := &life{Rand: rand.New(rand.NewPCG(seed, 0)), clock: epoch}
	l.habits = l.Uint64() & l.Uint64()
	l.add(fact.Fact{Kind: fact.Session, Session: "main", Start: l.clock, Labels: model.Labels{Workspace: "/shop", CLI: "cli"}})
	for i := range turns {
		l.heartbeats(i == turns-2)
		l.turn(l.nextSession())
		l.wait(0, 0, 1, 3, 8, 30, 700, 9000)
	}
	return l
}

// sometimes is true once in n times, for a life that has a habit.
func (l *life) sometimes(habit uint64, n int) bool { return l.habits&habit != 0 && l.IntN(n) == 0 }

func pick[T any](l *life, choices ...T) T { return choices[l.IntN(len(choices))] }

func (l *life) wait(seconds ...int64) int64 {
	l.clock += pick(l, seconds...) * int64(time.Second)
	return l.clock
}

func (l *life) name(prefix string) string {
	l.serial++
	return prefix + strconv.Itoa(l.serial)
}

// earlier is any fact so far.
func (l *life) earlier() fact.Fact { return pick(l, l.facts...) }

func (l *life) add(f fact.Fact) fact.Fact {
	f.Source = cmp.Or(f.Source, fact.FromTranscript)
	f.Confidence = cmp.Or(f.Confidence, fact.Stated)
	if f.Kind != fact.Session && f.Key == "" {
		f.Key = l.name("key")
	}
	l.facts = append(l.facts, f)
	return f
}

func (l *life) heartbeats(isLast bool) {
	beat := fact.Fact{Source: fact.FromSpan, Flags: fact.Announced, Start: epoch - 1e9, Seen: l.clock}
	if isLast && l.IntN(2) == 0 {
		beat.End = l.clock
	}
	if l.sometimes(launched, 1) {
		f := beat
		f.Kind = fact.Turn
		f.Flags |= fact.Launcher
		f.Key = "command"
		f.Session = "launch"
		f.Labels = model.Labels{Launch: "launch", Agent: "coder"}
		l.add(f)
	}
	if l.sometimes(inFlow, 1) {
		f := beat
		f.Kind = fact.Flow
		f.Key = "flow"
		f.Trace = "run"
		if l.sometimes(changingLabels, 20) || l.habits&changingLabels == 0 {
			f.Run = "nightly"
		}
		l.add(f)
	}
}

func (l *life) nextSession() string {
	switch {
	case l.sometimes(forks, 15):
		return l.fork()
	case l.sometimes(severalSessions, 6):
		return l.name("session")
	case l.sometimes(severalSessions, 3):
		return "reviewer"
	}
	return "main"
}

// fork copies some history into a new session, under the same keys or under new ones.
func (l *life) fork() string {
	id := l.name("fork")
	l.add(fact.Fact{Kind: fact.Session, Session: id, ForkedFrom: pick(l, "main", ""), Start: pick(l, epoch, l.clock)})
	replays := l.IntN(2) == 0
	for range 3 {
		if f := l.earlier(); f.Kind == fact.Request && f.Source == fact.FromTranscript {
			f.Session = id
			f.ParentKey = ""
			f.Start = l.clock
			f.End = l.clock
			if replays {
				f.Key = ""
				f.Flags |= fact.Replayed
			}
			l.add(f)
		}
	}
	return id
}

func (l *life) turn(session string) {
	turn := fact.Fact{Kind: fact.Turn, Session: session, Title: l.name("prompt "), Start: l.clock}
	if l.habits&launched != 0 {
		turn.Launch = "launch"
	}
	if l.habits&inFlow != 0 {
		turn.ParentKey = "flow"
		turn.Trace = "run"
		turn.Set(fact.Part, l.sometimes(untidy, 15))
	}
	if l.sometimes(changingLabels, 5) {
		turn.Fill(&model.Labels{Branch: pick(l, "", "main", "fix"), Agent: pick(l, "", "", "planner"), Run: pick(l, "", "", "weekly")})
		turn.Workspace = pick(l, "", "", "/shop", "/blog")
		turn.Project = pick(l, "", "example.com/shop")
		turn.Attributes = []string{"", "team=a", "team=b\ntier=1", "zone=x"}[l.serial%4]
		turn.Name = pick(l, "", "", "writer")
		turn.Effort = pick(l, "", "high")
		turn.Set(fact.Person, l.IntN(6) == 0)
	}
	if l.sometimes(changingLabels, 4) {
		l.add(fact.Fact{Kind: fact.Session, Session: session, Title: l.name("title"), Seen: l.clock})
	}
	if l.sometimes(changingLabels, 30) {
		l.add(fact.Fact{Kind: fact.Session, Session: session, Model: pick(l, "", "small"), Labels: model.Labels{Role: pick(l, "", "lead")}})
	}
	turn.Set(fact.Announced, l.sometimes(untidy, 8))
	turn.Set(fact.Provisional, l.sometimes(untidy, 8))
	if l.sometimes(orphans, 8) {
		turn.Key = l.name("lost") // It never arrives.
		turn.Trace = pick(l, "", "stray", l.name("trace"))
	} else {
		turn = l.add(turn)
		l.echo(turn)
	}

	if l.sometimes(sideTurns, 3) {
		l.askForTitle(turn)
	}
	l.work(turn, 0)
	if l.sometimes(sideTurns, 6) {
		l.awaitApproval(turn)
	}
	if !l.sometimes(untidy, 2) && !strings.HasPrefix(turn.Key, "lost") {
		turn.End = l.clock
		l.add(turn)
	}
	if l.sometimes(untidy, 5) {
		l.add(fact.Fact{Kind: pick(l, fact.Event, fact.Wait, fact.Tool, fact.Outcome), Purpose: "title", Session: session, Start: l.wait(0, 1, 20)})
	}
}

// askForTitle names a turn, and makes a side request for it in another session, which may go on.
func (l *life) askForTitle(turn fact.Fact) {
	name := pick(l, "short", "long")
	l.add(fact.Fact{Kind: fact.Turn, Key: turn.Key, Session: turn.Session, Start: turn.Start, From: name})
	side := fact.Fact{Source: fact.FromLog, Session: pick(l, "aside", l.name("aside"), l.name("aside"))}
	side.Start = l.clock + pick[int64](l, 0, 1e9, 20e9, 40e9)

	prompt := side
	prompt.Kind = fact.Turn
	prompt.Flags = fact.NoStableID | pick(l, 0, fact.Presumed)
	prompt.Purpose = "title"
	prompt.To = name
	l.add(prompt)

	side.Kind = fact.Request
	side.Model = "large"
	side.Start += pick[int64](l, 0, 1e9, 50e9)
	side.End = side.Start + 1e9
	side.SetUsage(model.Tokens{Input: 7, Output: 1})
	l.add(side)
}

func (l *life) awaitApproval(turn fact.Fact) {
	wait := l.add(fact.Fact{Kind: fact.Wait, Flags: fact.HoldsTurn, Session: turn.Session, ParentKey: turn.Key, Start: l.clock})
	if l.IntN(4) != 0 {
		l.add(fact.Fact{Kind: fact.Wait, Key: wait.Key, Session: wait.Session, End: l.clock + pick[int64](l, 0, 2e9)})
	}
}

// issue gives a thing an id from the model's API, which may have been given before.
func (l *life) issue(f fact.Fact, prefix string) fact.Fact {
	if l.habits&reusedIDs != 0 && f.Source == 0 {
		f.Flags |= fact.IssuedAlias
		f.Alias = pick(l, prefix+"0", prefix+"0", prefix+"1", prefix+"_4f9Kq2Lx7Zp1Vb8Nc3Md6", l.name(prefix+" "))
	}
	return f
}

// echoByID reports a thing again, as telemetry that knows only its issued id.
func (l *life) echoByID(f fact.Fact) {
	f.Flags &^= fact.IssuedAlias
	f.ParentKey = ""
	f.Series = ""
	if l.IntN(3) == 0 {
		span := f
		span.Source = fact.FromSpan
		span.Key = ""
		l.add(span)
	}

	f.Source = fact.FromLog
	f.Key = f.Alias
	f.Alias = pick(l, "", f.Alias)
	if f.Kind == fact.Tool && l.IntN(2) == 0 {
		decision := f
		decision.Start -= 1e8
		decision.End = 0
		l.add(decision)
	}
	l.add(f)
}

// echo reports a thing again, as a source that does not know its id.
func (l *life) echo(f fact.Fact) {
	if l.habits&secondSource == 0 || l.IntN(6) == 0 {
		return
	}
	if f.Is(fact.IssuedAlias) {
		l.echoByID(f)
		return
	}
	f.Source = fact.FromLog
	f.Flags |= fact.NoStableID
	f.Key = ""
	f.ParentKey = ""
	f.Series = ""
	f.Start += pick[int64](l, 0, 3e8, 2e9)
	l.add(f)
	if f.Kind == fact.Request && l.IntN(8) == 0 {
		l.facts = append(l.facts, fact.Fact{
			Kind: fact.Request, Source: fact.FromLog, Flags: fact.NoStableID, Key: l.name("guess"), Session: f.Session, Start: l.clock,
		})
	}
}

func (l *life) work(turn fact.Fact, depth int) {
	in := func(f fact.Fact) fact.Fact {
		f.Session = turn.Session
		f.ParentKey = turn.Key
		f.Trace = turn.Trace
		f.Start = l.clock
		if l.sometimes(untidy, 6) {
			f.ParentKey = ""
		}
		if f.Trace != "" && l.sometimes(orphans, 10) {
			f.Session = ""
		}
		return f
	}
	for steps := l.IntN(4); steps >= 0; steps-- {
		l.request(in, steps == 0)
		if steps > 0 {
			l.call(in, depth)
		}
		l.extras(in)
	}
}

func (l *life) request(in func(fact.Fact) fact.Fact, isFinal bool) {
	for l.sometimes(failures, 25) {
		for range pick(l, 1, 3, 6) {
			l.add(in(fact.Fact{Kind: fact.Request, Flags: fact.Failed, Model: "large", End: l.clock}))
		}
	}
	f := in(fact.Fact{Kind: fact.Request, Model: pick(l, "large", "large", "small", ""), Effort: pick(l, "", "", "low"), Series: l.name("place")})
	f.SetUsage(model.Tokens{Input: 1 + l.Int64N(40)*100, Output: 1 + l.Int64N(9), CacheRead: pick[int64](l, 0, 2000)})
	f.Set(fact.Final, isFinal && !l.sometimes(untidy, 2))
	if l.sometimes(untidy, 10) {
		f.Purpose = "title"
		f.Source = fact.FromSpan
	}
	f.End = l.wait(0, 1, 2)
	if l.sometimes(metrics, 2) {
		l.tokens += f.Tokens.Output
		point := in(fact.Fact{Kind: fact.MetricPoint, Source: fact.FromMetric, Flags: fact.Cumulative, End: l.clock, Series: "output"})
		point.Model = pick(l, "large", "metered")
		point.Cost = pick[model.Money](l, 0, 0, 0, 0, 0, model.Money(l.tokens))
		point.SetUsage(model.Tokens{Output: l.tokens})
		l.add(point)
		f.Model = pick(l, append(slices.Repeat([]string{f.Model}, 40), "metered")...)
	}
	l.echo(l.add(l.issue(f, "response")))
}

func (l *life) call(in func(fact.Fact) fact.Fact, depth int) {
	call := in(fact.Fact{Kind: fact.Tool, Name: pick(l, "Bash", "Edit"), To: pick(l, "", "cart.go"), Series: "same"})
	if l.serial%7 == 0 {
		call.Flags |= fact.Commits | fact.OpensPullRequest
		call.Effort = fmt.Sprintf("%07d fix\nhttps://example.com/shop/pull/%d", l.serial, l.serial%5)
	}
	call = l.add(l.issue(call, "call"))
	if depth < 2 && l.sometimes(subagents, 5) {
		id := l.name("subagent")
		if other := l.earlier(); strings.HasPrefix(other.Session, "subagent") && l.IntN(3) == 0 {
			id = other.Session // It is resumed.
		}
		l.add(fact.Fact{Kind: fact.Session, Session: id, ParentSession: call.Session, ParentKey: pick(l, call.Key, call.Alias, ""), Title: l.name("task")})
		turn := l.add(fact.Fact{Kind: fact.Turn, Session: id, Start: l.clock})
		l.work(turn, depth+1)
	}
	if !l.sometimes(untidy, 10) {
		call.End = l.wait(0, 1, 4, 4, 4, 4, 4, 4, 4, 900)
		l.echo(l.add(call))
	}
}

func (l *life) extras(in func(fact.Fact) fact.Fact) {
	if l.sometimes(todos, 4) {
		list := fmt.Sprintf(`[{"id":"%d","text":"%s","status":"%s"}]`, l.IntN(3), l.name("todo"), pick(l, "pending", "done", "deleted"))
		l.add(in(fact.Fact{Kind: fact.Todos, Flags: pick(l, 0, fact.Patch, fact.Patch), Detail: list}))
	}
	if l.sometimes(todos, 4) {
		task := fact.Fact{Kind: fact.Task, Series: pick(l, "", "a", "b"), Name: pick(l, "", "shell"), Status: pick(l, "running", "done", "fired")}
		if l.IntN(8) == 0 {
			task.To = l.earlier().Session
		}
		l.add(in(task))
	}
	if l.sometimes(subagents, 25) {
		l.add(in(fact.Fact{Kind: fact.Message, To: pick(l, l.earlier().Session, "subagent"+strconv.Itoa(l.serial+40))}))
	}
	if l.sometimes(untidy, 40) { // An old thing is heard of again, with a new time.
		old := l.earlier()
		l.add(fact.Fact{Kind: old.Kind, Key: old.Key, Session: old.Session, Flags: fact.Failed, End: l.clock})
	}
	if l.sometimes(orphans, 40) { // Or gets a child, or was the missing parent.
		old := l.earlier()
		l.add(pick(l,
			fact.Fact{Kind: fact.Tool, Name: "Late", Session: old.Session, ParentKey: old.Key, Start: l.clock},
			fact.Fact{Kind: fact.Step, Key: old.ParentKey, Session: old.Session, Start: l.clock, Labels: model.Labels{Role: "late"}}))
	}
}

// batches delivers the facts in small batches. A few come late, and a few twice.
func (l *life) batches() [][]fact.Fact {
	var batches [][]fact.Fact
	for rest := l.facts; len(rest) > 0; {
		size := min(1+l.IntN(8), len(rest))
		batches = append(batches, slices.Clone(rest[:size]))
		rest = rest[size:]
	}
	for i, batch := range batches {
		if len(batch) == 0 || l.IntN(12) != 0 {
			continue
		}
		later := min(i+pick(l, 1, 2, 5, 30), len(batches)-1)
		batches[later] = append(batches[later], batch[0])
		if later > i && l.IntN(3) != 0 {
			batches[i] = batch[1:]
		}
	}
	return batches
}
