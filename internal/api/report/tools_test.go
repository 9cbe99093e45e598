package report_test

import (
	"iter"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/testutil/hmztest"
	"github.com/hmz/hmz/internal/testutil/scene"
)

func toolsOf(t *testing.T, s *scene.Scene) *report.Tools {
	t.Helper()
	tools, err := report.ToolsOf(s.Result(t, 5000))
	if err != nil {
		t.Fatal(err)
	}
	return tools
}

// bigRead has a result of 10,000 tokens written to the cache by the request at 2 seconds, for $0.20.
func bigRead(s *scene.Scene) scene.Turn {
	turn := s.Turn("a", "s", 0, 100)
	turn.Request(model.Tokens{CacheWrite: 1000, Output: 50}, 0, 1)
	turn.Tool("Read", "big.log", 1, 2)
	turn.Request(model.Tokens{CacheRead: 1000, CacheWrite: 10_050, Output: 50}, 2, 3)
	return turn
}

func TestCarriedCost(t *testing.T) {
	warm := model.Tokens{CacheRead: 11_050, CacheWrite: 50}
	type dollars = map[string]float64
	for name, c := range map[string]struct {
		work func(s *scene.Scene)
		want dollars
	}{
		"written once": {func(s *scene.Scene) { bigRead(s) }, dollars{"Read": 0.2}},
		"and read in this turn and the next": {func(s *scene.Scene) {
			bigRead(s).Request(warm, 3, 4)
			s.Turn("a", "s", 100, 110).Request(warm, 100, 101)
		}, dollars{"Read": 0.22}},
		"written again after a miss": {func(s *scene.Scene) {
			bigRead(s).Request(model.Tokens{CacheWrite: 11_100}, 3, 4)
		}, dollars{"Read": 0.4}},
		"half of it missed": {func(s *scene.Scene) {
			bigRead(s).Request(model.Tokens{CacheRead: 6050, Input: 5050}, 3, 4)
		}, dollars{"Read": 0.255}},
		"until a compaction": {func(s *scene.Scene) {
			turn := bigRead(s)
			turn.Item(fact.Fact{Kind: fact.Event, Name: "compacted"}, 3, 3)
			turn.Request(warm, 4, 5)
		}, dollars{"Read": 0.2}},
		"or one that is not reported": {func(s *scene.Scene) {
			bigRead(s).Request(model.Tokens{Input: 5000}, 4, 5)
		}, dollars{"Read": 0.2}},
		"less what was trimmed": {func(s *scene.Scene) {
			bigRead(s).Request(model.Tokens{CacheRead: 8050}, 4, 5)
		}, dollars{"Read": 0.207}},
		"past a side request and a question to another model": {func(s *scene.Scene) {
			turn := bigRead(s)
			turn.Request(warm, 3, 4).Purpose = "title"
			turn.Request(few, 4, 5).Model = "claude-haiku-4-5"
			turn.Request(warm, 5, 6)
		}, dollars{"Read": 0.21}},
		"not in a subagent's prompt": {func(s *scene.Scene) {
			turn := bigRead(s)
			turn.Subagent(turn.Tool("Agent", "look", 3, 9), "sub", 3, 9).Request(warm, 3, 9)
		}, dollars{"Read": 0.2, "Agent": 0}},
		"only in the selected time": {func(s *scene.Scene) {
			s.Range.To = scene.At(50)
			bigRead(s).Request(warm, 60, 61)
		}, dollars{"Read": 0.2}},
		"results that come together share by size": {func(s *scene.Scene) {
			turn := s.Turn("a", "s", 0, 100)
			turn.Request(model.Tokens{Input: 1000}, 0, 1)
			turn.Tool("Read", "a", 1, 2).Content.Output = strings.Repeat("x", 2960)
			turn.Tool("Grep", "b", 1, 2).Content.Output = strings.Repeat("x", 960)
			turn.Request(model.Tokens{Input: 2000}, 2, 3)
		}, dollars{"Read": 0.0075, "Grep": 0.0025}},
		"or equally if none is known": {func(s *scene.Scene) { bigRead(s).Tool("Grep", "b", 1, 2) }, dollars{"Read": 0.1, "Grep": 0.1}},
		"what a person pastes is no result": {func(s *scene.Scene) {
			turn := s.Turn("a", "s", 0, 2)
			turn.Request(model.Tokens{Input: 1000}, 0, 1)
			turn.Tool("Read", "a", 1, 2).Content.Output = strings.Repeat("x", 400)
			s.Turn("a", "s", 5, 6).Request(model.Tokens{Input: 50_000}, 5, 6)
		}, dollars{"Read": 0.001}},
		"reasoning that is not sent back": {func(s *scene.Scene) {
			turn := s.Turn("a", "s", 0, 9)
			turn.Request(model.Tokens{Input: 1000, Output: 5000, Reasoning: 5000}, 0, 1)
			turn.Tool("Read", "a", 1, 2).Content.Output = strings.Repeat("x", 4000)
			turn.Request(model.Tokens{Input: 2000}, 2, 3)
		}, dollars{"Read": 0.01}},
		"a transcript's moments": {func(s *scene.Scene) {
			turn := s.Turn("a", "s", 0, 9)
			turn.Request(model.Tokens{Input: 1000}, 0, 1)
			turn.Tool("Read", "a", 1, 1)
			turn.Request(model.Tokens{Input: 2000}, 1, 3)
		}, dollars{"Read": 0.01}},
	} {
		t.Run(name, func(t *testing.T) {
			var s scene.Scene
			c.work(&s)
			got := dollars{}
			for _, tool := range toolsOf(t, &s).Tools {
				got[tool.Name] = tool.CarriedCost.Dollars()
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

// promptCost is what the selected requests paid for their prompts, or more where only their producers have a price.
func promptCost(work *model.Result) (cost model.Money) {
	for tree := range work.Trees(model.MetadataOnly) {
		for turn := range tree.Turns {
			for _, it := range turn.Items {
				sum := work.Range.Sum(it)
				if sum.Cost == 0 || it.Request.Price.ByProducer {
					cost += sum.Cost
					continue
				}
				sum.Tokens.Output = 0
				sum.Tokens.Reasoning = 0
				prompt := tree.Reprice(it, sum.Tokens)
				cost += min(prompt.Cost-prompt.Fees+2, sum.Cost) // The catalog rounds each price.
			}
		}
	}
	return cost
}

func TestCarriedCostIsNeverMoreThanWasBilled(t *testing.T) {
	var carried, billed model.Money
	for seed := range uint64(600) {
		s := scene.Conversation(seed)
		switch from := float64(seed % 40); seed % 4 {
		case 0:
			s = scene.Random(seed)
		case 1:
			s.Range = model.TimeRange{From: scene.At(from), To: scene.At(from + 20)}
		case 2:
			s.Range.AsOf = scene.At(from)
		}
		tools := toolsOf(t, s)
		var sum model.Money
		for _, tool := range tools.Tools {
			sum += tool.CarriedCost
			if tool.CarriedCost < 0 {
				t.Fatalf("seed %d: %+v", seed, tool)
			}
		}
		if prompts := promptCost(s.Result(t, 5000)); sum != tools.Total.CarriedCost || sum > tools.Cost || sum > prompts {
			t.Fatalf("seed %d: the tools carry %d, in all %d; prompts cost %d of %d", seed, sum, tools.Total.CarriedCost, prompts, tools.Cost)
		}
		carried += sum
		billed += tools.Cost
	}
	if carried < billed/4 {
		t.Errorf("only %d of %d is carried, so the bound is never tried", carried, billed)
	}
}

func TestToolsAndTheirServers(t *testing.T) {
	var s scene.Scene
	turn := s.Turn("a", "s", 0, 100)
	for i := range 20 {
		call := turn.Tool("mcp__tracker__find", strconv.Itoa(i), 0, float64(i+1))
		call.Content.Output = "12345"
		call.Set(fact.Failed, i < 3)
	}
	turn.Tool("mcp_tracker_open_ticket", "", 0, 30)
	turn.Tool("Bash", "serve", 0, scene.Open)

	tools := toolsOf(t, &s)
	want := []report.Tool{
		{Name: "mcp__tracker__find", Server: "tracker", ToolUse: report.ToolUse{
			Calls: 20, Errors: 3, Seconds: 210_000, P50: 10_000, P95: 19_000, OutputBytes: 100,
		}},
		{Name: "Bash", ToolUse: report.ToolUse{Calls: 1}},
		{Name: "mcp_tracker_open_ticket", Server: "tracker", ToolUse: report.ToolUse{
			Calls: 1, Seconds: 30_000, P50: 30_000, P95: 30_000, UnsizedCalls: 1,
		}},
	}
	servers := []report.ToolServer{{Name: "tracker", Tools: 2, ToolUse: report.ToolUse{
		Calls: 21, Errors: 3, Seconds: 240_000, P50: 11_000, P95: 20_000, OutputBytes: 100, UnsizedCalls: 1,
	}}}
	if diff := cmp.Diff(want, tools.Tools) + cmp.Diff(servers, tools.Servers); diff != "" {
		t.Error(diff)
	}
	tools.Cut(report.Page{Offset: 1, Limit: 1})
	if len(tools.Tools) != 1 || tools.Next != 2 || tools.Total.Calls != 22 {
		t.Errorf("the second page is %+v", tools)
	}
	hmztest.HoldToSchema(t, "tools", tools)
	hmztest.HoldToSchema(t, "tools", toolsOf(t, new(scene.Scene)))
}

func TestACarriedCostWithAnUnpricedRequestIsAFloor(t *testing.T) {
	var s scene.Scene
	bigRead(&s).Request(model.Tokens{Input: 12_000}, 3, 4).Model = "unpriced"
	if read := toolsOf(t, &s).Tools[0]; !read.CarriedIsFloor || read.CarriedCost != model.Dollars(0.2) {
		t.Errorf("got %+v", read)
	}
	if carried := explained(t, &s, 5000).Carried; len(carried) != 1 || !carried[0].IsFloor {
		t.Errorf("explain has %+v", carried)
	}
}

func TestSizesThatWereNotStoredComeFromTheText(t *testing.T) {
	var s scene.Scene
	turn := s.Turn("a", "s", 0, 100)
	turn.Tool("Read", "a", 0, 1).Content.Output = mask.Clip(strings.Repeat("x ", mask.MaxToolText), mask.MaxToolText)
	work := s.Result(t, 200)
	trees := work.Trees
	var text string
	work.Trees = func(depth model.Depth) iter.Seq2[*model.SessionTree, error] {
		for tree := range trees(depth) {
			call := tree.Sessions[0].Turns[0].Items[0]
			call.ToolCall.OutputBytes = 0
			text += call.Content.Output
			call.Content.Output = ""
			if depth == model.WithContent {
				call.Content.Output = text
			}
		}
		return trees(depth)
	}
	tools, err := report.ToolsOf(work)
	if err != nil || tools.Total.OutputBytes != 2*mask.MaxToolText || tools.Total.Calls != 1 || len(tools.Warnings) > 0 {
		t.Errorf("got %+v, %v", tools, err)
	}
}
