package terminal_test

import (
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/fact"
	. "github.com/hmz/hmz/internal/hmztest"
	"github.com/hmz/hmz/internal/reading"
	"github.com/hmz/hmz/internal/terminal"
)

func TestNumbersAndTexts(t *testing.T) {
	dollars := func(amount float64, isFloor bool) string {
		var cost fact.Money
		text, _ := json.Marshal(amount)
		if err := json.Unmarshal(text, &cost); err != nil {
			t.Fatal(err)
		}
		return terminal.Dollars(&cost, isFloor)
	}
	home := terminal.Screen{Home: "/home/dev/"}
	for _, each := range [][2]string{
		{terminal.Dollars(nil, true), "unpriced"}, {dollars(0, false), "$0.00"}, {dollars(0.00001, false), "<$0.0001"},
		{dollars(0.33, true), "≥$0.3300"}, {dollars(1234.567, false), "$1,234.57"},
		{terminal.Length(-time.Second), "0s"}, {terminal.Length(61 * time.Second), "1m01s"}, {terminal.Length(time.Hour), "1h00m"},
		{terminal.Length(49 * time.Hour), "2d01h"}, {terminal.Age(119 * time.Minute), "1h"},
		{terminal.Compact(999), "999"}, {terminal.Compact(45_200), "45.2k"}, {terminal.Compact(99_960), "100k"}, {terminal.Compact(999_999), "1M"},
		{terminal.PerSecond(0), "0"}, {terminal.PerSecond(0.001), "0.1"}, {terminal.PerSecond(1500), "1.5k"},
		{terminal.Count(1, "turn"), "1 turn"}, {terminal.Count(1200, "turn"), "1,200 turns"},
		{terminal.Clean("a\x1b[1m\n\u009b\xff界"), "a�[1m ��界"}, {terminal.CleanJSON("\"\u009b\u202e界\""), `"\u009b\u202e界"`},
		{terminal.Plain.Of("界界界").Cut(4).String(), "界…"}, {terminal.Plain.Of("界界").Cut(4).String(), "界界"},
		{home.Tilde("/home/dev/shop"), "~/shop"}, {home.Tilde("/home/devon"), "/home/devon"},
		{terminal.ShortID("8c0e902d-a53a-46d9-9dcc-b53c98fca3d9"), "8c0e902d"}, {terminal.ShortID("01a01e66-0e80-75db-8650-cfefac2fcd61"), "01a01e66-0e80"},
	} {
		if each[0] != each[1] {
			t.Errorf("got %q, want %q", each[0], each[1])
		}
	}
}

func TestColourGivesWayToTheEnvironment(t *testing.T) {
	for set, want := range map[[2]string]bool{{"TERM", "xterm"}: true, {"NO_COLOR", ""}: true, {"NO_COLOR", "0"}: false, {"TERM", "dumb"}: false} {
		if got := terminal.AllowsColour(func(name string) string { return map[string]string{set[0]: set[1]}[name] }); got != want {
			t.Errorf("with %v it is %t", set, got)
		}
	}
}

func TestHeadline(t *testing.T) {
	agents := func(states ...reading.State) (list []reading.Agent) {
		for i, state := range states {
			list = append(list, reading.Agent{Name: string(rune('a' + i)), Activity: reading.Activity{State: state, Since: At(40)}})
		}
		return list
	}
	swarm := []reading.Flow{{Name: "release", Detail: "plan → code"}, {Name: "release", Title: "iteration 2/3, wave 1", Detail: "plan"}}
	for want, status := range map[string]reading.Status{
		"no turn open │ started 1m40s ago":                                       {Agents: agents(reading.Idle)},
		"a's turn, 1m00s │ b is waiting for you, 1m00s":                          {Agents: agents(reading.Working, reading.Waiting, reading.Idle)},
		"1 waiting │ 3 working │ started 1m40s ago":                              {Agents: agents(reading.Working, reading.Waiting, reading.Working, reading.Working)},
		"1 stale │ started 1m40s ago":                                            {Agents: agents(reading.Stale)},
		"release (plan → code) ▸ iteration 2/3, wave 1 (plan) │ a's turn, 1m00s": {Agents: agents(reading.Working), Flows: swarm},
		"chat ▸ review │ chat │ no turn open │ started 1m40s ago":                {Flows: []reading.Flow{{Name: "chat"}, {Name: "review"}, {Name: "chat", Run: "other", Title: "x"}}},
	} {
		status.Started, status.LastSeen = At(0), At(50)
		if got := (terminal.Screen{Now: At(100)}).Headline(&status)[0].String(); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestACellOfCSVIsNeverAFormula(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@A1": "'@A1", "\t=1": "' =1", "\r\n=1": "'  =1", "＝1": "'＝1", `a,"b"`: `a,"b"`, "a-b": "a-b", "": "",
	} {
		for _, c := range []*reading.Cost{
			{By: []string{"day", "model", "agent"}, Rows: []reading.Row{{Keys: map[string]string{"agent": text}}}},
			{Requests: []reading.Request{{Agent: text}}},
		} {
			var out strings.Builder
			if err := terminal.CostCSV(&out, c); err != nil {
				t.Fatal(err)
			}
			if records, err := csv.NewReader(strings.NewReader(out.String())).ReadAll(); err != nil || records[1][2] != want {
				t.Errorf("%q is written as %q: %v", text, out.String(), err)
			}
		}
	}
}
