package genai_test

import (
	"slices"
	"testing"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

type attrs = hmztest.Attrs

const u = "gen_ai.usage."

var turn = hmztest.Turn("turn", "actor", "s", 10, 20)

func statusOf(t *testing.T, spans ...hmztest.Span) *report.Status {
	m := hmztest.New(t)
	for _, span := range spans {
		m.Send(nil, span)
	}
	return m.Status()
}

func TestUsageIsMadeDisjointUnderEveryName(t *testing.T) {
	for name, c := range map[string]struct {
		usage    attrs
		want     model.Tokens
		warnings int
	}{
		"inclusive input": {
			attrs{u + "input_tokens": 130213, u + "cache_read_tokens": 128955, u + "cache_write_tokens": 1253},
			model.Tokens{Input: 5, CacheRead: 128955, CacheWrite: 1253}, 0,
		},
		"input below the cache": {attrs{u + "input_tokens": 25, u + "cache_read.input_tokens": 75}, model.Tokens{Input: 25, CacheRead: 75}, 1},
		"older names, as text": {
			attrs{u + "prompt_tokens": "30", u + "completion_tokens": "9", u + "cache_creation.input_tokens": 10.0, u + "reasoning_tokens": 4},
			model.Tokens{Input: 20, CacheWrite: 10, Output: 9, Reasoning: 4}, 0,
		},
	} {
		got := statusOf(t, turn, turn.Child("call", 11, 12, c.usage).With(attrs{"gen_ai.system": "openai", "gen_ai.request.model": "gpt-5.4"}))
		if got.Totals.Tokens != c.want || len(got.Warnings) != c.warnings {
			t.Errorf("%s: got %+v, %q", name, got.Totals.Tokens, got.Warnings)
		}
	}
}

func TestEachTokenCountsOnceInEitherOrder(t *testing.T) {
	summing := turn.With(attrs{u + "input_tokens": 113, u + "output_tokens": 11})
	whole := turn.Chat("m", 11, 15, 113, 11)
	step := turn.Child("step", 11, 19, nil)
	first := turn.Chat("m", 11, 12, 56, 5)
	second := turn.Chat("m", 13, 14, 57, 6)
	tool := whole.Tool("ask", "", 12, 14)
	id := func(s hmztest.Span, id string) hmztest.Span { return s.With(attrs{"gen_ai.response.id": id}) }
	cyclic := summing
	cyclic.Parent = first.ID
	for name, c := range map[string]struct {
		spans           []hmztest.Span
		requests, input int64
	}{
		"a parent repeats its children":      {[]hmztest.Span{summing, first, second}, 2, 113},
		"a parent repeats its grandchildren": {[]hmztest.Span{summing, step, step.Chat("m", 11, 12, 56, 5), step.Chat("m", 13, 14, 57, 6)}, 2, 113},
		"a parent alone":                     {[]hmztest.Span{summing, step}, 1, 113},
		"two instrumentations":               {[]hmztest.Span{turn, whole, whole.Chat("m", 12, 14, 113, 11)}, 1, 113},
		"two that name the response":         {[]hmztest.Span{summing, id(whole, "r"), id(whole.Chat("m", 12, 15, 113, 11), "r")}, 1, 113},
		"a call made by a request's tool":    {[]hmztest.Span{turn, whole, tool, tool.Chat("m", 12, 13, 7, 1)}, 2, 120},
		"equal counts":                       {[]hmztest.Span{turn, first, turn.Chat("m", 13, 14, 56, 5)}, 2, 112},
		"an id that is not unique":           {[]hmztest.Span{turn, id(first, "chatcmpl-7"), id(second, "chatcmpl-7")}, 2, 113},
		"a cycle of parents":                 {[]hmztest.Span{cyclic, first, second}, 2, 113},
	} {
		for range 2 {
			slices.Reverse(c.spans)
			if got := statusOf(t, c.spans...).Totals; got.Requests != c.requests || got.Tokens.Input != c.input {
				t.Errorf("%s: %d requests, %d tokens", name, got.Requests, got.Tokens.Input)
			}
		}
	}
}

func TestTheResponsesTierBeatsTheRequests(t *testing.T) {
	chat := turn.Chat("gpt-5.4", 11, 12, 100_000, 1000).With(attrs{"openai.request.service_tier": "priority"})
	asked := statusOf(t, chat).Totals.Cost
	served := statusOf(t, chat.With(attrs{"openai.response.service_tier": "default"})).Totals.Cost
	if *asked != model.Dollars(0.53) || *served != model.Dollars(0.265) {
		t.Errorf("got %v and %v", asked.Dollars(), served.Dollars())
	}
}

func TestAChildShowsBeforeItsParentAndThenMovesToIt(t *testing.T) {
	m := hmztest.New(t)
	late := hmztest.Turn("turn", "actor", "s", 0, 600)
	m.SetClock(hmztest.At(5))
	m.Send(attrs{"service.name": "team"}, late.Chat("gpt-5.4", 1, 2, 1000, 10))
	before := m.Status()
	m.SetClock(hmztest.At(601))
	m.Send(attrs{"service.name": "team"}, late)
	after := m.Status()
	if before.State != report.Working || before.Totals.Turns != 1 || *before.Totals.Cost == 0 {
		t.Errorf("before: %s, %+v", before.State, before.Totals)
	}
	if len(after.Agents) != 1 || after.Agents[0].Name != "actor" || after.State != report.Idle || after.Totals.Turns != 1 || *after.Totals.Cost != *before.Totals.Cost {
		t.Errorf("after: %+v", after)
	}
}

func TestChildrenKeepTheirOwnTimes(t *testing.T) {
	m := hmztest.New(t)
	m.Send(nil, turn, turn.Tool("early", "", 5, 12), turn.Tool("late", "", 25, 30))
	var items []*model.Item
	for tree, err := range m.Select().Trees(model.MetadataOnly) {
		if err != nil {
			t.Fatal(err)
		}
		items = append(items, tree.Sessions[0].Turns[0].Items...)
	}
	var got []int64
	for _, it := range items {
		got = append(got, (int64(it.Start)-hmztest.Epoch.UnixNano())/1e9, (int64(it.End)-hmztest.Epoch.UnixNano())/1e9)
	}
	if !slices.Equal(got, []int64{5, 12, 25, 30}) {
		t.Errorf("got %v", got)
	}
}

func TestACancelledTurnIsInterrupted(t *testing.T) {
	for reason, interrupted := range map[string]bool{"cancelled": true, "asyncio.CancelledError": true, "timeout": false} {
		m := hmztest.New(t)
		m.Send(nil, turn.With(attrs{"error.type": reason}))
		if status := m.Select().Sessions[0].Turns[0].Status; (status == model.StatusInterrupted) != interrupted {
			t.Errorf("%s: got %q", reason, status)
		}
	}
}
