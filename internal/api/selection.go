package api

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/timeparse"
	"github.com/hmz/hmz/query"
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

func (s Selection) zone() (*time.Location, error) {
	zone, err := timeparse.Zone(s.Zone)
	if err != nil {
		return nil, fmt.Errorf("%w: tz: %w", ErrInvalid, err)
	}
	return zone, nil
}

// resolve fixes a selection's moments as of now.
func (s Selection) resolve(now time.Time) (query.Selection, error) {
	zone, err := s.zone()
	if err != nil {
		return query.Selection{}, err
	}
	now = now.In(zone)

	start, _, startErr := s.Start.parse("start", now)
	_, end, endErr := s.End.parse("end", now)
	at, _, atErr := s.At.parse("at", now)
	resolved := query.Selection{
		Workspace:  s.Workspace,
		Here:       s.Here,
		All:        s.All,
		Runs:       s.Runs,
		Sessions:   s.Sessions,
		Active:     s.Active,
		Everywhere: s.Everywhere,
		Agents:     s.Agents,
		Projects:   s.Projects,
		Branches:   s.Branches,
		Users:      s.Users,
		Labels:     s.Labels,
		Exact:      s.Exact,
		Start:      start,
		End:        end,
		At:         at,
		Window:     s.Window,
	}
	if len(s.Projects)+len(s.Users) > 0 && !s.All {
		resolved.Here = "" // A project or a user says where to look.
	}
	if s.Nearby && !s.Exact {
		resolved.Around = s.Workspace
		if s.Workspace == "" && resolved.Here != "" {
			resolved.Around = collector.MainCheckout(resolved.Here)
		}
	}
	if err := cmp.Or(startErr, endErr, atErr); err != nil {
		return resolved, err
	}
	return resolved, resolved.Validate()
}

// parse returns the first and last instants of a moment, which differ for one such as a date.
func (m Moment) parse(name string, now time.Time) (first, last time.Time, err error) {
	if m == "" {
		return first, last, nil
	}
	first, last, err = timeparse.Parse(string(m), now)
	if err != nil {
		err = fmt.Errorf("%w: %s: %w", ErrInvalid, name, err)
	}
	return first, last, err
}
