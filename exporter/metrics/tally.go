package metrics

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/model"
)

// An entry is the work of one thing in one model.UsageBucket.
type entry struct {
	name
	bucket model.Time
	// metered is set for metric points that name no session, which their
	// service's single requests repeat.
	metered serviceModel
	// heldUntil is set while the agent's name is still to come. The work counts from then, or once it is sealed.
	heldUntil model.Time
	isLatest  bool // It is spending that is later than the tally's seen.
}

// turnWait is how long after a call its cost waits for the turn that names its agent.
const turnWait = 10 * time.Minute

// isHeld reports whether the work is to be left for a later update.
func (e *entry) isHeld(now, sealing model.Time) bool { return e.heldUntil > now && e.bucket >= sealing }

// A turnID identifies a turn in both a tree and its summary.
type turnID struct {
	session string
	start   model.Time
}

type serviceModel struct{ service, model string }

// A tally counts work, dated by when hmz could first have known of it.
type tally struct {
	entries map[entry]vector
	from    model.Time // Earlier work is left out.
	floor   model.Time // Earlier work is dated here, which keeps a long history small.
	seen    model.Time // The latest spending that the ledger had seen.
	latest  model.Time // The latest that is counted here.
	pending []turnID
}

func newTally(l *ledger, now model.Time) *tally {
	return &tally{entries: map[entry]vector{}, from: l.sealedUntil, floor: sealableAt(now).Add(-evictAfter), seen: l.latest}
}

// at is the vector in which to count something, or nil if that is too old.
func (t *tally) at(e entry, moment model.Time) vector {
	if moment < t.from {
		return nil
	}
	e.Value = label(e.Value)
	e.bucket = max(bucketOf(moment), t.floor)
	v := t.entries[e]
	if v == nil {
		v = e.Subject.vector()
		t.entries[e] = v
	}
	return v
}

func (t *tally) of(s subject, value string, moment model.Time) vector {
	return t.at(entry{name: name{Subject: s, Value: value}}, moment)
}

func bucketOf(moment model.Time) model.Time { return moment.Truncate(model.UsageBucket) }

func (t *tally) addTree(tree *model.SessionTree) {
	for turn := range tree.Turns {
		t.addTurn(turn)
		for _, it := range turn.Items {
			t.addSpending(it)
			if it.Kind == model.KindToolCall {
				t.addCall(it)
			}
			if o, ok := it.Outcome(); ok && it.End != 0 {
				t.addOutcome(o, it.End)
			}
		}
	}
}

func (t *tally) addTurn(turn *model.Turn) {
	if turn.Session.Parent != nil || turn.Session.Advisor || turn.Person || turn.Kind == model.Synthetic {
		return
	}

	e := entry{name: name{Subject: agent, Value: turn.Agent}}
	if isPending(turn) {
		e.heldUntil = model.Forever
		t.pending = append(t.pending, turnID{session: strings.Clone(turn.Session.ID), start: turn.Start})
	}
	if v := t.at(e, dateOf(turn)); v != nil && turn.Kind == model.Normal {
		v[turns]++
	}
	if turn.End == 0 || turn.Kind == model.Startup || isPending(turn) {
		return
	}
	if v := t.of(agent, turn.Agent, turn.End); v != nil {
		turnHistogram.observe(v, turn.End.Sub(turn.Start))
	}
}

// isPending reports whether a turn is known only from calls whose parent span has yet to
// arrive, and its agent only by the name of its service.
func isPending(turn *model.Turn) bool {
	for turn.Parent != nil {
		turn = turn.Parent
	}
	isUnnamed := turn.Name == "" && turn.CLI == "" && strings.HasPrefix(turn.Agent, cmp.Or(turn.Service, "agent"))
	return turn.Implied && turn.Kind == model.Normal && isUnnamed
}

// dateOf is when a turn counts. One whose span is sent only once it has ended is known before that
// from its calls. Its date moves on with each of them, and stays behind at the first silence in
// which it may have been sealed, so that it is not counted again after that.
func dateOf(turn *model.Turn) model.Time {
	if turn.Sources&^model.FromSpan != 0 || turn.Announced {
		return turn.Start
	}
	signs := []model.Time{turn.Last}
	for _, it := range turn.Items {
		signs = append(signs, max(it.When, it.End))
	}
	slices.Sort(signs)
	date := signs[0]
	for _, next := range signs {
		if sealableAt(next) > date {
			break
		}
		date = next
	}
	return date
}

func (t *tally) addSpending(it *model.Item) {
	sum := model.TimeRange{}.Sum(it)
	known := max(it.When, it.End)
	if sum == (model.Sum{}) || known < t.from {
		return
	}

	var metered serviceModel
	if it.Request.Sessionless {
		metered = serviceModel{strings.Clone(it.Turn.Service), strings.Clone(it.Request.Price.Model)}
	}
	t.latest = max(t.latest, known)
	weight := sum.Tokens.Total() + 1
	e := entry{name: name{Subject: modelSubject, Value: it.Request.Price.Model}, metered: metered, isLatest: known > t.seen}
	v := t.at(e, known)
	v[modelWeight] += weight
	v.add(vector{
		inputTokens:      sum.Tokens.Input,
		outputTokens:     sum.Tokens.Output,
		cacheReadTokens:  sum.Tokens.CacheRead,
		cacheWriteTokens: sum.Tokens.CacheWrite,
		reasoningTokens:  sum.Tokens.Reasoning,
		unpricedTokens:   sum.Unpriced,
		modelCost:        int64(sum.Cost),
		requests:         sum.Requests,
		failedAttempts:   sum.Failed,
	})
	if sum.Requests > 0 && it.End > it.Start {
		requestHistogram.observe(v, it.End.Sub(it.Start))
	}
	if sum.Requests > 0 && it.Request.FirstToken > 0 {
		firstTokenHistogram.observe(v, it.Request.FirstToken)
	}

	e.name = name{Subject: agent, Value: it.Turn.Agent}
	if isPending(it.Turn) {
		e.heldUntil = known.Add(turnWait).Truncate(time.Minute)
	}
	v = t.at(e, known)
	v[agentWeight] += weight
	v[agentCost] += int64(sum.Cost)
}

// addCall counts a call once it has a result, or its turn has ended without one.
func (t *tally) addCall(it *model.Item) {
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
	case it.Failed:
		v[failedCalls]++
	default:
		v[succeededCalls]++
	}
	callHistogram.observe(v, it.End.Sub(it.Start))
}

func (t *tally) addOutcome(o model.OutcomeTally, known model.Time) {
	place := slices.Index(outcomes, o.Outcome)
	if place < 0 {
		place = len(outcomes) - 1
	}
	if v := t.of(purpose, o.Purpose, known); v != nil {
		v[place]++
	}
}

// addHandovers needs the work back to an idle gap before the tally's start. To find
// who worked before a longer one, it would have to read all history.
func (t *tally) addHandovers(turns analysis.TurnLog) {
	for h := range turns.Handovers {
		if h.From.End != 0 && h.At.Sub(h.From.End) >= model.IdleGap {
			continue
		}
		pair := name{Subject: handover, Value: h.From.Agent, To: label(h.To.Agent)}
		if v := t.at(entry{name: pair}, h.At); v != nil {
			v[0]++
		}
	}
}
