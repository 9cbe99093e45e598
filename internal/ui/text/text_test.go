package text_test

import (
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/model"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
	"github.com/hmz/hmz/internal/ui/text"
)

func TestNumbersAndTexts(t *testing.T) {
	dollars := func(amount float64, isFloor bool) string {
		var cost model.Money
		text, _ := json.Marshal(amount)
		if err := json.Unmarshal(text, &cost); err != nil {
			t.Fatal(err)
		}
		return format.Dollars(&cost, isFloor)
	}

	home := text.Screen{Home: "/home/dev/"}
	for _, each := range [][2]string{
		{format.Dollars(nil, true), "unpriced"}, {dollars(0, false), "$0.00"}, {dollars(0.00001, false), "<$0.0001"},
		{dollars(0.33, true), "≥$0.3300"}, {dollars(1234.567, false), "$1,234.57"},
		{format.Length(-time.Second), "0s"}, {format.Length(61 * time.Second), "1m01s"}, {format.Length(time.Hour),
			"1h00m"},
		{format.Length(49 * time.Hour), "2d01h"}, {format.Age(119 * time.Minute), "1h"},
		{format.Compact(999), "999"}, {format.Compact(45_200), "45.2k"}, {format.Compact(99_960), "100k"},
		{format.Compact(999_999), "1M"},
		{format.PerSecond(0), "0"}, {format.PerSecond(0.001), "0.1"}, {format.PerSecond(1500), "1.5k"},
		{format.Count(1, "turn"), "1 turn"}, {format.Count(1200, "turn"), "1,200 turns"},
		{text.Clean("a\x1b[1m\n\u009b\xff界"), "a�[1m ��界"}, {text.CleanJSON("\"\u009b\u202e界\""), `"\u009b\u202e界"`},
		{text.Plain.Of("界界界").Cut(4).String(), "界…"}, {text.Plain.Of("界界").Cut(4).String(), "界界"},
		{home.Tilde("/home/dev/shop"), "~/shop"}, {home.Tilde("/home/devon"), "/home/devon"},
		{text.ShortID("8c0e902d-a53a-46d9-9dcc-b53c98fca3d9"), "8c0e902d"},
		{text.ShortID("01a01e66-0e80-75db-8650-cfefac2fcd61"), "01a01e66-0e80"},
	} {
		if each[0] != each[1] {
			t.Errorf("got %q, want %q", each[0], each[1])
		}
	}
}

func TestColourGivesWayToTheEnvironment(t *testing.T) {
	for set, want := range map[[2]string]bool{
		{"TERM", "xterm"}: true,
		{"NO_COLOR", ""}:  true,
		{"NO_COLOR", "0"}: false,
		{"TERM", "dumb"}:  false,
	} {
		if got := text.AllowsColour(func(name string) string {
			return map[string]string{set[0]: set[1]}[name]
		}); got != want {
			t.Errorf("with %v it is %t", set, got)
		}
	}
}

func TestHeadline(t *testing.T) {
	agents := func(states ...report.State) (list []report.Agent) {
		for i, state := range states {
			list = append(list, report.Agent{
				Name:     string(rune('a' + i)),
				Activity: report.Activity{State: state, Since: At(40)},
			})
		}
		return list
	}

	swarm := []report.Flow{
		{Name: "release", Detail: "plan → code"},
		{Name: "release", Title: "iteration 2/3, wave 1", Detail: "plan"},
	}
	for want, status := range map[string]report.Status{
		"no turn open │ started 1m40s ago": {Agents: agents(report.Idle)},
		"a's turn, 1m00s │ b is waiting for you, 1m00s": {Agents: agents(report.Working,
			report.Waiting, report.Idle)},
		"1 waiting │ 3 working │ started 1m40s ago": {Agents: agents(report.Working,
			report.Waiting, report.Working, report.Working)},
		"1 stale │ started 1m40s ago": {Agents: agents(report.Stale)},
		"release (plan → code) ▸ iteration 2/3, wave 1 (plan) │ a's turn, 1m00s": {Agents: agents(report.Working),
			Flows: swarm},
		"chat ▸ review │ chat │ no turn open │ started 1m40s ago": {Flows: []report.Flow{
			{Name: "chat"},
			{Name: "review"},
			{Name: "chat", Run: "other", Title: "x"},
		}},
	} {
		status.Started = At(0)
		status.LastSeen = At(50)
		if got := (text.Screen{Now: At(100)}).Headline(&status)[0].String(); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestACellOfCSVIsNeverAFormula(t *testing.T) {
	for cell, want := range map[string]string{
		"=1+1":   "'=1+1",
		"+1":     "'+1",
		"-1":     "'-1",
		"@A1":    "'@A1",
		"\t=1":   "' =1",
		"\r\n=1": "'  =1",
		"＝1":     "'＝1",
		`a,"b"`:  `a,"b"`,
		"a-b":    "a-b",
		"":       "",
	} {
		for _, c := range []*report.Cost{
			{By: []string{"day", "model", "agent"}, Rows: []report.Row{{Keys: map[string]string{"agent": cell}}}},
			{Requests: []report.Request{{Agent: cell}}},
		} {
			var out strings.Builder
			if err := text.CostCSV(&out, c); err != nil {
				t.Fatal(err)
			}
			if records, err := csv.NewReader(strings.NewReader(out.String())).ReadAll(); err != nil ||
				records[1][2] != want {
				t.Errorf("%q is written as %q: %v", cell, out.String(), err)
			}
		}
	}
}
