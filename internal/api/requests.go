package api

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/timeline"
	"github.com/hmz/hmz/internal/timeparse"
)

// A Selection says which work a request is about.
type Selection struct {
	Workspace  string   // The newest work in this folder, below it, or in the worktrees of a checkout there.
	Here       string   // Like Workspace, but if the folder has no work, the newest anywhere.
	All        bool     // All of the folder's work, not only the newest.
	Runs       []string // Prefixes of runs' ids.
	Sessions   []string // Prefixes of sessions' ids. Their subagents are included.
	Active     bool     // Every run that is going on, else the newest.
	Everywhere bool
	// Nearby widens a folder's newest work to all that is going on there. For Here, that is in all
	// the worktrees of its checkout. A status always has it.
	Nearby bool

	// The rest narrow any of the above.
	Agents     []string
	Projects   []string // Whole names, or their last parts.
	Branches   []string
	Users      []string
	Labels     []string // Attributes of resources, as KEY=VALUE. Each key must have one of its values.
	Exact      bool     // Of the work below the folder, only that of its own checkout counts.
	Start, End Moment
	At         Moment        // What happened later is left out, as if it were not known yet.
	Window     time.Duration // What rates are taken over. Zero is five minutes.
	Zone       string        // Of the moments and of days: an IANA name or an offset. Empty is the service's own.
}

// A Moment is a time as timeparse.Parse takes it, or empty for none. It stays text until it
// is used, because one such as "2h" moves with the clock while a status is being watched.
type Moment string

// MomentOf is an exact Moment.
func MomentOf(t time.Time) Moment { return Moment(t.Format(time.RFC3339Nano)) }

// ParseWindow reads a Selection's Window as the user typed it.
func ParseWindow(text string) (time.Duration, error) {
	window, err := timeparse.Length(text)
	if err == nil && window < time.Second {
		err = errors.New("it must be a second or more")
	}
	if err != nil {
		return 0, fmt.Errorf("%w: window: %w", ErrInvalid, err)
	}
	return window, nil
}

// Trimmed drops the blanks around prefixes of ids, and splits lists of sessions such as "a, b".
func (s Selection) Trimmed() Selection {
	s.Runs = trimEach(s.Runs)
	s.Sessions = trimEach(strings.Split(strings.Join(s.Sessions, ","), ","))
	return s
}

// trimEach leaves out the texts that are blank.
func trimEach(texts []string) (trimmed []string) {
	for _, text := range texts {
		text = strings.TrimSpace(text)
		if text != "" {
			trimmed = append(trimmed, text)
		}
	}
	return trimmed
}

// NamesWork reports whether it picks work by more than the folder that the caller is in.
func (s Selection) NamesWork() bool {
	return s.Workspace != "" || len(s.Projects) > 0 || s.reachesBeyondFolder()
}

func (s Selection) reachesBeyondFolder() bool {
	return len(s.Runs) > 0 || len(s.Sessions) > 0 || s.Everywhere || s.Active
}

// ForAction makes a selection fit for sending or stopping. It does not fall back on the newest
// run of another folder, and it leaves the agents for control.Fleet.Targets to pick.
func (s Selection) ForAction() Selection {
	s.Agents = nil
	if !s.NamesWork() {
		s.Workspace = s.Here
		s.Exact = true
	}
	return s
}

// OfSession selects a session whole, but for what narrows the selection.
func (s Selection) OfSession(id string) Selection {
	s = s.onlyNarrowing()
	s.Sessions = []string{id}
	return s
}

// OfRun selects a run whole, but for what narrows the selection.
func (s Selection) OfRun(id string) Selection {
	s = s.onlyNarrowing()
	s.Runs = []string{id}
	return s
}

// onlyNarrowing drops what picks work, and keeps what narrows it.
func (s Selection) onlyNarrowing() Selection {
	s.Workspace = ""
	s.Here = ""
	s.All = false
	s.Runs = nil
	s.Sessions = nil
	s.Active = false
	s.Everywhere = false
	return s
}

// orHistory widens a selection from the newest run to all history, unless it says what it wants.
func (s Selection) orHistory() Selection {
	if !s.reachesBeyondFolder() && !s.All {
		s.All = s.Workspace != ""
		s.Everywhere = s.Workspace == ""
	}
	return s
}

// A StatusLineRequest asks for what a status line shows.
type StatusLineRequest struct {
	Selection
	// Transcripts, unless nil, are the only files and folders that need to be imported first.
	Transcripts []string
}

// A RunsRequest asks for a list of runs.
type RunsRequest struct {
	Selection
	// Filter makes Workspace and all that narrows, but for At, pick among whole runs instead.
	Filter bool
	Page   report.Page
}

// A CostRequest asks for tokens and dollars.
type CostRequest struct {
	Selection
	By       []string // What to divide them by: see report.DimensionNames.
	Requests bool     // List each request too.
	// TicketPattern finds the ticket in a branch's name. Empty is the service's own.
	TicketPattern string
	Page          report.Page // Of the rows, and of the requests.
}

// A FeedRequest asks for the latest things done.
type FeedRequest struct {
	Selection
	Kind    string // If set, the only kind of entry.
	Content bool   // Entries have their input and output, which are expensive to read.
}

// An ArrivalsRequest asks which producers have reported.
type ArrivalsRequest struct {
	Selection
	Host string // If set, other machines' work is left out.
}

// A TraceFormat is a kind of trace file. Empty means Perfetto.
type TraceFormat string

// The formats of a trace.
const (
	Perfetto   TraceFormat = "perfetto"
	ChromeJSON TraceFormat = "json"
)

// A TraceRequest asks for a trace.
type TraceRequest struct {
	Selection
	Format TraceFormat
}

// A SliceRequest asks for the details of one slice of a selection's timeline.
type SliceRequest struct {
	Selection
	Slice timeline.Ref
}
