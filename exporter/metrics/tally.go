package metrics

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/view"
)

// An entry is the work of one thing in one quarter of an hour.
type entry struct {
	name
	quarter int64
	// metered is set for metric points that name no session, which their
	// service's itemised requests restate.
	metered billing
}

type billing struct{ service, model string }

// A tally counts work, dated by when hmz could first have known of it.
type tally struct {
	entries map[entry]vector
	from    int64 // Earlier work is left out.
	floor   int64 // Earlier work is dated here, which keeps a long history small.
}

func newTally(from, floor int64) *tally { return &tally{map[entry]vector{}, from, floor} }

// at is the vector in which to count something, or nil if that is too old.
func (t *tally) at(e entry, moment int64) vector {
	if moment < t.from {
		return nil
	}
	e.Value = label(e.Value)
	e.quarter = max(quarterOf(moment), t.floor)
	v := t.entries[e]
	if v == nil {
		v = e.Subject.vector()
		t.entries[e] = v
	}
	return v
}

func (t *tally) of(s subject, value string, moment int64) vector {
	return t.at(entry{name: name{Subject: s, Value: value}}, moment)
}

func quarterOf(moment int64) int64 { return moment / assemble.UsageBucket * assemble.UsageBucket }

func (t *tally) addFamily(f *assemble.SessionTree) {
	for turn := range f.Turns {
		t.addTurn(turn)
		for _, it := range turn.Items {
			t.addSpending(it)
			if it.Kind == fact.Tool {
				t.addCall(it)
			}
			if o, ok := it.Outcome(); ok && it.End != 0 {
				t.addOutcome(o, it.End)
			}
		}
	}
}

func (t *tally) addTurn(turn *assemble.Turn) {
	if turn.In.Starter != nil || turn.In.Is(fact.Advisor) || turn.Is(fact.Person) || turn.TurnKind == assemble.Synthetic {
		return
	}
	known := turn.Start
	if turn.Source&^fact.FromSpan == 0 && !turn.Is(fact.Announced) {
		known = turn.Last // Such a span is sent only once it has ended.
	}
	if v := t.of(agent, turn.Agent, known); v != nil && turn.TurnKind == assemble.Normal {
		v[turns]++
	}
	if turn.End == 0 || turn.TurnKind == assemble.Startup {
		return
	}
	if v := t.of(agent, turn.Agent, turn.End); v != nil {
		turnHistogram.observe(v, turn.End-turn.Start)
	}
}

func (t *tally) addSpending(it *assemble.Item) {
	sum := assemble.TimeRange{}.Sum(it)
	known := max(it.When(), it.End)
	if sum == (assemble.Sum{}) || known < t.from {
		return
	}
	var metered billing
	if it.Is(fact.Sessionless) {
		metered = billing{strings.Clone(it.Turn.Service), strings.Clone(it.Price.Model)}
	}
	v := t.at(entry{name: name{Subject: modelSubject, Value: it.Price.Model}, metered: metered}, known)
	v.add(vector{
		inputTokens: sum.Tokens.Input, outputTokens: sum.Tokens.Output, cacheReadTokens: sum.Tokens.CacheRead, cacheWriteTokens: sum.Tokens.CacheWrite,
		reasoningTokens: sum.Tokens.Reasoning, unpricedTokens: sum.Unpriced, modelCost: int64(sum.Cost), requests: sum.Requests, failedAttempts: sum.Failed,
	})
	if sum.Requests > 0 && it.End > it.Start {
		requestHistogram.observe(v, it.End-it.Start)
	}
	if sum.Requests > 0 && it.FirstToken > 0 {
		firstTokenHistogram.observe(v, it.FirstToken)
	}
	t.at(entry{name: name{Subject: agent, Value: it.Turn.Agent}, metered: metered}, known)[agentCost] += int64(sum.Cost)
}

// addCall counts a call once it has a result, or its turn has ended without one.
func (t *tally) addCall(it *assemble.Item) {
	known := cmp.Or(it.End, it.Turn.End)
	if known == 0 {
		return
	}
	v := t.of(tool, it.Name, known)
	switch {
	case v == nil:
		return
	case it.End == 0:
		v[unfinishedCalls]++
		return
	case it.Is(fact.Failed):
		v[failedCalls]++
	default:
		v[succeededCalls]++
	}
	callHistogram.observe(v, it.End-it.Start)
}

func (t *tally) addOutcome(o assemble.OutcomeTally, known int64) {
	place := slices.Index(outcomes, o.Outcome)
	if place < 0 {
		place = len(outcomes) - 1
	}
	if v := t.of(purpose, o.Purpose, known); v != nil {
		v[place]++
	}
}

// addHandovers needs the work back to a silence before the tally's start. To find
// who worked before a longer one, it would have to read all history.
func (t *tally) addHandovers(v *view.Result) {
	for pass := range v.UnorderedHandovers {
		if pass.From.End != 0 && pass.At-pass.From.End >= assemble.IdleGap {
			continue
		}
		if v := t.at(entry{name: name{handover, pass.From.Agent, label(pass.To.Agent)}}, pass.At); v != nil {
			v[0]++
		}
	}
}
