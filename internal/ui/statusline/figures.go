package statusline

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/app"
	"github.com/hmz/hmz/internal/view"
	"github.com/hmz/hmz/query"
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
}

// A Turn is the open one, else the latest.
type Turn struct {
	State report.State `json:"State"`
	Start time.Time    `json:"Start"`
	End   time.Time    `json:"End"`
}

// figuresOf reads them, however long that takes.
func figuresOf(ctx context.Context, a *app.App, q url.Values, in Input) (Figures, error) {
	if err := catchUp(ctx, a, in); err != nil {
		return Figures{}, err
	}
	f := Figures{Mode: in.permissionMode()}
	timed := app.Status
	// A server tells only the status, so the clocks of ended turns are the store's alone.
	timed.Make = func(_ context.Context, a *app.App, v *view.Result, _ url.Values) (*report.Status, error) {
		f.time(v, a.Settings.StaleAfter.Duration)
		return report.StatusOf(v, a.Settings.StaleAfter.Duration), nil
	}
	status, err := timed.Read(ctx, a, q)
	if err == nil {
		f.fill(status)
	} else if errors.Is(err, query.ErrNotFound) {
		err = nil // A new session has written nothing yet.
	}
	return f, err
}

// catchUp reads only the session's own files, where Claude Code names them.
func catchUp(ctx context.Context, a *app.App, in Input) error {
	if a.CatchUp == nil || in.transcript() == "" {
		return nil
	}
	read := a.CatchUp
	a.CatchUp = nil
	var paths []string
	if info, err := os.Stat(in.transcript()); err == nil && info.Mode().IsRegular() {
		paths = append(paths, in.transcript())
	}
	if subagents, ok := strings.CutSuffix(in.transcript(), ".jsonl"); ok {
		if info, err := os.Stat(subagents + "/subagents"); err == nil && info.IsDir() {
			paths = append(paths, subagents+"/subagents")
		}
	}
	if len(paths) == 0 {
		return nil
	}
	return read(ctx, collector.ImportRequest{Paths: paths})
}

func (f *Figures) time(v *view.Result, staleAfter time.Duration) {
	for _, s := range v.Sessions {
		if len(s.Lineage) > 0 || s.Advisor || s.Person || !s.Counted {
			continue
		}
		until := v.Now // Of an open turn, unless it has gone stale.
		if view.IdleFor(s.Last, v.Now) >= int64(staleAfter) {
			until = s.Last
		}
		for _, t := range s.Turns {
			if !t.Counts() {
				continue
			}
			f.InTurns += time.Duration(max(cmp.Or(t.End, until)-t.Start, 0))
			if end := report.Time(t.End); end.After(f.Turn.End) {
				f.Turn = Turn{report.Idle, report.Time(t.Start), end}
			}
		}
	}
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
			f.Subagents += atWork(&s)
		}
	}
	a := slices.MaxFunc(status.Agents, func(a, b report.Agent) int {
		if (a.State == status.State) == (b.State == status.State) {
			return a.Since.Compare(b.Since)
		}
		return map[bool]int{true: 1, false: -1}[a.State == status.State]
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

// atWork counts the subagents under a session that are.
func atWork(s *report.Session) (n int) {
	below := s.Subagents
	for _, w := range s.Workflows {
		below = slices.Concat(below, w.Members)
	}
	for i := range below {
		n += atWork(&below[i])
		if below[i].State.IsLive() {
			n++
		}
	}
	return n
}
