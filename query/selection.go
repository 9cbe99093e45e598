package query

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/model"
)

// The errors of a selection. Test for them with errors.Is.
var (
	ErrInvalid  = errors.New("cannot select that")
	ErrNotFound = errors.New("not found")
)

// A Selection says which work a query is about. The zero value is the newest
// run or stretch of work anywhere.
type Selection struct {
	Workspace  string   // The newest work in this folder, below it, or in the worktrees of a checkout there.
	Here       string   // The same, but if it has none, the newest anywhere.
	All        bool     // All of the folder's work, not only the newest.
	Runs       []string // Starts of runs' ids.
	Sessions   []string // Starts of sessions' ids. Their subagents are included.
	Active     bool     // Every run or stretch that is going on, else the newest.
	Everywhere bool
	WholeRuns  bool   // With All: also what the folder's runs did in other folders.
	Around     string // With a folder's newest work: also all that is going on in this one, or in its worktrees.

	// These narrow any of the above.
	Agents     []string
	Projects   []string // Whole names, or their last parts.
	Branches   []string
	CLIs       []string
	Users      []string
	Labels     []string // Attributes of resources, as KEY=VALUE. Each key must have one of its values.
	Exact      bool     // Of the work below the folder, only that of its own checkout counts.
	Start, End time.Time
	At         time.Time     // What happened later is not known yet.
	Window     time.Duration // That rates will be taken over, if more than five minutes.

	// TotalsOnly leaves out of the Result's Sessions all but their labels, times, usage and
	// causes for warnings. That is enough for a cost, and much less to read.
	TotalsOnly bool
}

// Validate returns ErrInvalid for a selection that contradicts itself.
func (s *Selection) Validate() error {
	ways := []struct {
		name string
		used bool
	}{
		{"a run", len(s.Runs) > 0},
		{"sessions", len(s.Sessions) > 0},
		{"everywhere", s.Everywhere},
		{"all", s.All},
		{"active", s.Active},
	}
	var chosen []string
	for _, way := range ways {
		if way.used {
			chosen = append(chosen, way.name)
		}
	}

	switch {
	case len(chosen) > 1:
		return fmt.Errorf("%w: choose either %s", ErrInvalid, strings.Join(chosen, " or "))
	case s.Everywhere && s.Workspace != "":
		return fmt.Errorf("%w: choose either a workspace or everywhere", ErrInvalid)
	case s.All && s.Workspace+s.Here == "":
		return fmt.Errorf("%w: all needs a workspace", ErrInvalid)
	case !s.End.IsZero() && s.End.Before(s.Start):
		return fmt.Errorf("%w: the end is before the start", ErrInvalid)
	}
	return s.validateNarrowing()
}

func (s *Selection) timeRange() model.TimeRange {
	bound := func(t time.Time) model.Time {
		if t.IsZero() {
			return 0
		}
		return max(model.TimeOf(t), 1)
	}
	return model.TimeRange{From: bound(s.Start), To: bound(s.End), AsOf: bound(s.At)}
}
