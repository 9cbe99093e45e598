package demo_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/hmz/hmz/cmd/hmz/internal/demo"
	"github.com/hmz/hmz/internal/api/report"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

func TestTheTeamShowsEveryPartOfAStatus(t *testing.T) {
	m := New(t)
	s, _ := m.Serve()
	if err := demo.Play(t.Context(), demo.Options{Server: demo.Server{Endpoint: s.URL}, End: Epoch}); err != nil {
		t.Fatal(err)
	}
	m.SetClock(Epoch)
	status := m.Status()
	totals := status.Totals
	got := fmt.Sprint(status.State, " ", totals.Sessions, totals.Subagents, totals.Turns, totals.ToolErrors, len(status.Models), len(status.Comms),
		status.Stats.Failing, status.Handovers, status.Warnings)
	if want := "idle 3 4 6 5 4 5 1 [{builder reviewer 2} {planner builder 1} {reviewer builder 1} {reviewer planner 1}] []"; got != want {
		t.Errorf("the run ends as\n%s, want\n%s", got, want)
	}
	if totals.CacheHitRate < 0.6 {
		t.Errorf("only %.2f of the prompts is read from a cache", totals.CacheHitRate)
	}
	var states []report.State
	for at := status.Started; at.Before(Epoch); at = at.Add(10 * time.Second) {
		states = append(states, m.Status("at="+at.Format(time.RFC3339Nano)).State)
	}
	if !slices.Contains(states, report.Working) || !slices.Contains(states, report.Waiting) {
		t.Errorf("it goes through %v", states)
	}
}

func TestALiveFrameIsTheStatusOfThatMoment(t *testing.T) {
	m := New(t)
	s, _ := m.Serve()
	live := map[string]int64{}
	err := demo.Play(t.Context(), demo.Options{Server: demo.Server{Endpoint: s.URL}, Over: time.Second, Show: func(at time.Time) {
		moment := "at=" + at.Format(time.RFC3339Nano)
		live[moment] = m.Status(moment).Totals.Tokens.Total()
	}})
	if err != nil || len(live) == 0 {
		t.Fatalf("%d frames, and %v", len(live), err)
	}
	for moment, tokens := range live {
		if replayed := m.Status(moment).Totals.Tokens.Total(); replayed != tokens {
			t.Errorf("%s: %d tokens live, %d afterwards", moment, tokens, replayed)
		}
	}
}
