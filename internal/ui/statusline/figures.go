package statusline

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
)

// Figures are what hmz has recorded of a selection, in a size that does not grow with it.
type Figures struct {
	Taken   time.Time `json:"Taken"`   // Zero if they never were.
	Failure string    `json:"Failure"` // Why they could not be.

	Elsewhere string `json:"Elsewhere"` // What was selected, if it is not this folder's work.
	// These are of the agent that is foremost.
	Model       string   `json:"Model"`
	Effort      string   `json:"Effort"`
	Tier        string   `json:"Tier"`
	Account     string   `json:"Account"`
	Mode        string   `json:"Mode"`
	Session     string   `json:"Session"`
	Context     int64    `json:"Context"`
	ContextLeft *float64 `json:"ContextLeft"` // A percentage.
	Turn        Turn     `json:"Turn"`

	Agents    map[report.State]int `json:"Agents"`
	Subagents int                  `json:"Subagents"` // At work.
	Spent     report.Spending      `json:"Spent"`
	Rate      float64              `json:"Rate"`    // Tokens a second.
	InTurns   time.Duration        `json:"InTurns"` // The length of all top-level turns.

	Quotas      []report.QuotaLevel `json:"Quotas"`
	PullRequest string              `json:"PullRequest"`
}

// A Turn is the open one, else the latest.
type Turn struct {
	State report.State `json:"State"`
	Start time.Time    `json:"Start"`
	End   time.Time    `json:"End"`
}

// figuresOf reads them, however long that takes.
func figuresOf(ctx context.Context, service api.Service, selection api.Selection, in Input) (Figures, error) {
	f := Figures{Mode: in.permissionMode()}
	line, err := service.StatusLine(ctx, api.StatusLineRequest{Selection: selection, Transcripts: transcriptsOf(in)})
	if errors.Is(err, api.ErrNotFound) {
		return f, nil // A new session has written nothing yet.
	}
	if err != nil {
		return f, err
	}

	f.InTurns = line.InTurns
	f.PullRequest = line.PullRequest
	f.Quotas = line.Status.Quotas
	if !line.LastTurnEnd.IsZero() {
		f.Turn = Turn{State: report.Idle, Start: line.LastTurnStart, End: line.LastTurnEnd}
	}
	f.fill(line.Status)
	return f, nil
}

// transcriptsOf lists those of the session's own files that exist. It is nil unless Claude Code names them.
func transcriptsOf(in Input) []string {
	if in.transcript() == "" {
		return nil
	}
	paths := []string{}
	if info, err := os.Stat(in.transcript()); err == nil && info.Mode().IsRegular() {
		paths = append(paths, in.transcript())
	}
	if folder, ok := strings.CutSuffix(in.transcript(), ".jsonl"); ok {
		if info, err := os.Stat(folder + "/subagents"); err == nil && info.IsDir() {
			paths = append(paths, folder+"/subagents")
		}
	}
	return paths
}

func (f *Figures) fill(status *report.Status) {
	f.Spent = status.Totals.Spending
	f.Rate = status.Totals.TokensPerSecond
	f.Agents = map[report.State]int{}
	if len(status.Agents) == 0 {
		return
	}

	if len(status.Notes) > 0 {
		f.Elsewhere = status.Selection
	}
	for i := range status.Agents {
		f.Agents[status.Agents[i].State]++
		for _, s := range status.Agents[i].Sessions {
			f.Subagents += liveSubagents(&s)
		}
	}

	// The foremost agent is the latest to have entered the state of the whole selection.
	a := slices.MaxFunc(status.Agents, func(a, b report.Agent) int {
		switch {
		case a.State == status.State && b.State != status.State:
			return 1
		case a.State != status.State && b.State == status.State:
			return -1
		}
		return a.Since.Compare(b.Since)
	})

	f.Model = a.Model
	f.Effort = a.Effort
	f.Tier = a.Tier
	f.Account = a.Account
	f.Context = a.Context
	f.Session = a.Sessions[0].ID
	if a.ContextLeft != nil && a.Window > 0 {
		f.ContextLeft = new(float64(100 * *a.ContextLeft / a.Window))
	}
	if a.State.IsOpen() {
		f.Turn = Turn{State: a.State, Start: a.Since}
	}
}

// liveSubagents counts the live subagents under a session, at any depth.
func liveSubagents(s *report.Session) (n int) {
	below := s.Subagents
	for _, w := range s.Workflows {
		below = slices.Concat(below, w.Members)
	}
	for i := range below {
		n += liveSubagents(&below[i])
		if below[i].State.IsLive() {
			n++
		}
	}
	return n
}
