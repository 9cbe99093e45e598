package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/model"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

// ledger spends $3 in each of four requests.
func ledger(t *testing.T) *Machine {
	m := New(t)
	spend := func(in Span, at float64) Span { return in.Chat(sonnet, at, at+1, 0, 200_000) }
	// 18:20 UTC is ten minutes before midnight in India.
	first := Turn("1", "actor", "a", 0, 30_000)
	second := Turn("2", "reviewer", "b", 6*86400, 6*86400+9)
	scout := first.Subagent("scout", 22_000, 25_000).With(Attrs{"gen_ai.conversation.id": "s"})
	m.Send(Attrs{"hmz.workspace": "/shop", "hmz.branch": "main", "hmz.role": "builder", "hmz.account": "work",
		"hmz.run.id": "r"},
		first, scout, spend(first, 1).With(Attrs{"hmz.purpose": "title"}), spend(scout, 22_800), spend(first, 23_500))
	m.Send(Attrs{"hmz.workspace": "/blog", "hmz.branch": "main"}, second, spend(second, 6*86400))
	return m
}

func TestCostByEachDimension(t *testing.T) {
	m := ledger(t)
	for parameters, want := range map[string]string{
		"by=":                      sonnet + " 12",
		"by=agent":                 "actor 9; reviewer 3",
		"by=Role,ACCOUNT":          "  3; builder work 9",
		"by=run by=session":        " b 3; r a 9",
		"by=subagent":              "  9; scout s 3",
		"by=branch":                "/blog main 3; /shop main 9",
		"by=purpose":               " 9; title 3",
		"by=day":                   "2026-12-01 9; 2026-12-07 3",
		"by=day tz=Asia/Kolkata":   "2026-12-01 6; 2026-12-02 3; 2026-12-07 3",
		"by=day tz=-13:00":         "2026-11-30 3; 2026-12-01 6; 2026-12-06 3",
		"by=week":                  "2026-11-30 9; 2026-12-07 3",
		"by=month tz=-13:00":       "2026-11 3; 2026-12 9",
		"by=agent workspace=/blog": "reviewer 3",
		"start=" + Stamp(22_801):   sonnet + " 6",
	} {
		c := m.Cost(strings.Fields(parameters)...)
		var rows []string
		for _, row := range c.Rows {
			var keys []string
			for _, name := range c.By {
				keys = append(keys, row.Keys[name])
			}
			rows = append(rows, fmt.Sprint(strings.Join(keys, " "), " ", row.Cost.Dollars()))
		}
		expect(t, parameters, strings.Join(rows, "; "), want)
	}
}

func TestRequestsAccountForEachDollar(t *testing.T) {
	m := ledger(t)
	busy(m)
	c := m.Cost("requests=true")
	var sum model.Money
	for _, r := range c.Requests {
		if r.Cost != nil {
			sum += *r.Cost
		}
	}
	expect(t, "their sum and count", []int64{int64(sum), int64(len(c.Requests))},
		[]int64{int64(*c.Totals.Cost), c.Totals.Requests})
	last := c.Requests[len(c.Requests)-1]
	expect(t, "the last", fmt.Sprintln(last.Agent, last.Sources, last.PriceRow, last.Tier),
		"reviewer [span] anthropic/claude-sonnet-4-5 standard\n")
}

func TestCacheHitRateIsTheFractionOfThePromptsThatWasRead(t *testing.T) {
	m := New(t)
	turn := Turn("1", "actor", "a", 0, 9)
	m.Send(nil, turn, turn.Chat(sonnet, 1, 2, 1000,
		50).With(Attrs{"gen_ai.usage.cache_read.input_tokens": 750, "gen_ai.usage.cache_write.input_tokens": 200}))
	expect(t, "the rate", m.Cost().Totals.CacheHitRate, 0.75)
}

func TestAPurposeFailsOnlyWhenMostOfItsAnswersAreLost(t *testing.T) {
	m := New(t)
	turn := Turn("1", "actor", "a", 0, 99)
	m.Send(nil, turn, turn.Chat(sonnet, 1, 2, 0, 1000).With(Attrs{"hmz.purpose": "summary"}))
	for i, ending := range strings.Fields("title:accepted title:refused title:failed name:kept name:refused name:skipped name:skipped name:shrugged") {
		purpose, outcome, _ := strings.Cut(ending, ":")
		m.Log(nil, turn, "outcome", float64(i), Attrs{"hmz.purpose": purpose, "hmz.outcome": outcome})
	}
	s := m.Stats()
	var rows []string
	for _, p := range s.Purposes {
		rows = append(rows, fmt.Sprintf("%s %v %v $%v", p.Purpose,
			[]int64{p.Total, p.Accepted, p.Kept, p.Refused, p.Skipped, p.Failed}, p.Failing, p.Cost.Dollars()))
	}
	expect(t, "rows", rows, []string{"name [5 0 1 1 2 0] false $0", "summary [1 1 0 0 0 0] false $0.015",
		"title [3 1 0 1 0 1] true $0"})
	expect(t, "the total, and those failing", []int64{s.Total, s.Failing}, []int64{9, 1})
}

func TestAFeedKeepsTheLatestEntries(t *testing.T) {
	m := New(t)
	turn := Turn("1", "actor", "a", 0, 3000)
	spans := []Span{turn}
	for i := range 2100 {
		spans = append(spans, turn.Tool("grep", fmt.Sprint("call ", i), float64(i), float64(i)+0.5))
	}
	m.Send(nil, spans...)
	entries := m.Feed("agent=actor").Entries
	expect(t, "their number", len(entries), 500)
	expect(t, "the first", entries[0], report.Entry{At: At(1600), End: At(1600.5), Kind: "tool", Agent: "actor",
		Session: "a", Name: "grep", Text: "call 1600"})
}
