package api_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/api/wire"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

const day = 24 * 3600

// job sends a run of one turn in a session of its own, with requests of $0.01 each.
func job(m *hmztest.Machine, run, session string, at float64, requests int) {
	turn := hmztest.Turn(session, "builder", session, at, at+10)
	spans := []hmztest.Span{turn}
	for i := range requests {
		spans = append(spans, turn.Chat("claude-haiku-4-5", at+float64(i)/10, at+float64(i+1)/10, 10_000, 0))
	}
	m.Send(hmztest.Attrs{"hmz.run.id": run, "hmz.workspace": "/shop"}, spans...)
}

func jobs(t *testing.T) *hmztest.Machine {
	m := hmztest.New(t)
	m.SetClock(hmztest.At(day + 3600))
	job(m, "ci-8", "aa-1", 0, 50)
	job(m, "ci-9", "aa-2", 100, 1)
	job(m, "ci-docs-1", "bb", 200, 30)
	job(m, "ci-10", "cc", 300, 3)
	job(m, "ci-11", "dd", 400, 0)
	job(m, "ci-12", "ee", day, 4)
	job(m, "ci-13", "ff", day+100, 7)
	job(m, "20261201", "gg", day+200, 9)
	return m
}

func TestWhatADiffCompares(t *testing.T) {
	m := jobs(t)
	for query, want := range map[string]string{
		"before=ci-9&after=ci-10":                       "run 0.01, run 0.03",
		"before=aa-2&after=session:c":                   "session 0.01, session 0.03",
		"before=yesterday&after=2026-12-02":             "day 0.84, day 0.2",
		"before=yesterday&after=today&tz=-12:01":        "day 0.38, day 0.16",
		"before=2026-11-01&after=today&run=ci-12":       "day 0, day 0.04",
		"before=yesterday&after=today&workspace=/other": "day 0, day 0",
		"before=day:20261201&after=20261201":            "day 0.84, run 0.09",
		"run=ci-12&against-last=2":                      "median 0.02, run 0.04, of ci-9 ci-10",
		"run=ci-12&against_last=2":                      "median 0.02, run 0.04, of ci-9 ci-10",
		"run=ci-12&against_last=2&against-last=3":       "400 cannot select that: against-last takes one value",
		"run=ci-12&against-last=9":                      "median 0.03, run 0.04, of ci-8 ci-9 ci-10",
		"run=ci-12&against-last=2&prefix=ci":            "median 0.165, run 0.04, of ci-docs-1 ci-10",
		"run=ci-&against-last=1":                        "median 0.04, run 0.07, of ci-12",
		"run=ci-8&against-last=3":                       `404 not found: ci-8 has no earlier run to compare with whose id starts with "ci-"`,
		"run=ci-1&against-last=3":                       `400 cannot select that: "ci-1" fits the ids of 4 runs`,
		"run=20261201&against-last=3":                   `400 the id "20261201" shows no prefix`,
		"here=/other&against-last=3":                    "404 not found: no run is recorded for /other",
		"before=aa&after=bb":                            `400 "aa" fits the ids of 2 sessions`,
		"before=zz&after=bb":                            `404 not found: "zz" is no day`,
		"before=day:noon&after=bb":                      `400 "noon" is not a day`,
		"before=ci-9":                                   "400 name two runs",
		"before=ci-9&after=ci-10&against-last=1":        "400 compare either",
		"before=ci-9&after=ci-10&run=ci-8":              "400 a selection of runs or sessions narrows only days",
		"before=yesterday&after=today&start=2h":         "400 a day has its own start and end",
		"before=ci-8&before=ci-9&after=ci-10":           "400 cannot select that: before takes one value",
		"run=ci-12&against-last=0":                      "400 cannot select that: against-last takes a whole number",
		"run=ci-12&against-last=1&max-increase=NaN":     "400 cannot select that: max-increase takes a percentage",
	} {
		parameters, _ := url.ParseQuery(query)
		if !parameters.Has("tz") {
			parameters.Set("tz", "UTC")
		}
		var d *report.Diff
		request, err := wire.Diff.Decode(parameters)
		if err == nil {
			d, err = m.Service.Diff(t.Context(), request)
		}
		if err != nil {
			if got := fmt.Sprint(wire.StatusCode(err), " ", err); !strings.HasPrefix(got, want) {
				t.Errorf("%s: got %s, want %s", query, got, want)
			}
			continue
		}
		if got := outline(d); got != want {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
}

func outline(d *report.Diff) string {
	text := fmt.Sprintf("%s %v, %s %v", d.Before.Kind, d.Before.Cost.Dollars(), d.After.Kind, d.After.Cost.Dollars())
	if d.Baseline != nil {
		text += ", of"
		for _, run := range d.Baseline.Runs {
			text += " " + run.ID
		}
	}
	return text
}
