package codex

import (
	"cmp"
	"strings"
	"time"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/internal/model"
)

// A plan is what a turn in Plan mode proposes. Codex ends the turn, and then asks whether to carry it
// out. It records neither the question nor the answer, only the next turn or the change of mode.
type plan struct {
	Unattended bool       `json:"Unattended,omitempty"` // The session has nobody to ask.
	Planning   bool       `json:"Planning,omitempty"`   // The turn is in Plan mode.
	Proposed   bool       `json:"Proposed,omitempty"`
	Title      string     `json:"Title,omitempty"`
	Turn       string     `json:"Turn,omitempty"` // The one that awaits approval.
	Asked      model.Time `json:"Asked,omitempty"`
}

// longestPlanWait is the time after which the question is taken to have been left, not thought over.
const longestPlanWait = 24 * time.Hour

// proposePlan notes the text of a plan, whose heading is its title.
func (l *line) proposePlan(text string) {
	heading, _, _ := strings.Cut(strings.TrimLeft(text, "# \r\n"), "\n")
	l.Plan.Proposed = true
	l.Plan.Title = emit.Excerpt(heading)
}

// awaitApproval begins the wait for the plan that a turn has ended with, if any.
func (l *line) awaitApproval(turn string) {
	if !l.Plan.Proposed || l.Plan.Unattended || l.Fork.Replaying {
		return
	}
	l.Plan.Turn = turn
	l.Plan.Asked = l.at
	question := cmp.Or(l.Plan.Title, "approval")
	l.out().Wait(emit.Wait{Cause: turn, Parent: turn, Start: l.at, Tool: "plan", Question: question, HoldsTurn: true})
}

func (l *line) endPlanWait() {
	if l.Plan.Turn == "" {
		return
	}
	end := l.at
	if end.Sub(l.Plan.Asked) > longestPlanWait {
		end = l.Plan.Asked
	}
	l.out().Wait(emit.Wait{Cause: l.Plan.Turn, End: end})
	l.Plan.Turn = ""
}
