package control

import (
	"fmt"
	"strings"
)

// An Outcome is how an action on one target ended.
type Outcome string

// The outcomes.
const (
	Succeeded Outcome = "succeeded" // The agent has the message, or has been stopped.
	Queued    Outcome = "queued"    // It waits for the agent's next hook, and may never arrive.
	Failed    Outcome = "failed"
	Kept      Outcome = "kept"    // The owner kept the agent during the grace period.
	Skipped   Outcome = "skipped" // The stop was given up before it came to this agent.
)

// A Result says what became of one target.
type Result struct {
	Target
	Outcome Outcome `json:"outcome"`
	Detail  string  `json:"detail"`
}

// A Report says what an action did.
type Report struct {
	Action   string   `json:"action"`
	Summary  string   `json:"summary"` // Such as "3 succeeded, 1 failed".
	Aborted  bool     `json:"aborted"` // A batch failed too often.
	Results  []Result `json:"results"`
	Warnings []string `json:"warnings"`
}

func newReport(action string, targets []Target) *Report {
	r := &Report{Action: action, Results: make([]Result, len(targets)), Warnings: []string{}}
	for i, t := range targets {
		r.Results[i].Target = t
	}
	return r
}

// Count is how many targets ended in one way.
func (r *Report) Count(outcome Outcome) int { return count(r.Results, outcome) }

func count(results []Result, outcome Outcome) (n int) {
	for _, result := range results {
		if result.Outcome == outcome {
			n++
		}
	}
	return n
}

func (r *Report) summarise() *Report {
	var parts []string
	for _, outcome := range []Outcome{Succeeded, Queued, Failed, Kept, Skipped} {
		if n := r.Count(outcome); n > 0 || outcome == Succeeded {
			parts = append(parts, fmt.Sprintf("%d %s", n, outcome))
		}
	}
	r.Summary = strings.Join(parts, ", ")
	if r.Aborted {
		r.Summary += "; aborted early"
	}
	return r
}

// Remarks are what a command prints beside the report.
func (r *Report) Remarks() (notes, warnings []string) { return nil, r.Warnings }
