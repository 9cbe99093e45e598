package query

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/timeparse"
)

// The errors of a selection. Test for them with errors.Is.
var (
	ErrInvalid  = errors.New("cannot select that")
	ErrNotFound = errors.New("not found")
)

// A Selection says which work a reading is about. The zero value is the newest
// run or stretch of work anywhere.
type Selection struct {
	Workspace  string   // The newest work in this folder.
	Here       string   // The same, but if it has none, the newest anywhere.
	All        bool     // All of the folder's work, not only the newest.
	Runs       []string // Starts of runs' ids.
	Sessions   []string // Starts of sessions' ids. Their subagents are included.
	Active     bool     // Every run or stretch that is going on, else the newest.
	Everywhere bool

	// These narrow any of the above.
	Agents     []string
	Start, End time.Time
	At         time.Time     // What happened later is not known yet.
	Window     time.Duration // That rates will be taken over, if more than five minutes.

	// Sums, if set, are the dimensions of the cost that the view is wanted for, or
	// "runs". It may then be added up in the store, and be fit for nothing else.
	Sums []string
}

// ParseSelection reads the query parameters of the API, which are named as the
// commands' flags are. Times are read relative to now, and in its zone.
func ParseSelection(q url.Values, now time.Time) (Selection, error) {
	q, err := withOneNameEach(q)
	if err != nil {
		return Selection{}, err
	}
	s := Selection{
		Workspace: q.Get("workspace"), Here: q.Get("here"), Agents: q["agent"],
		Sessions: strings.FieldsFunc(strings.Join(q["session"], ","), func(r rune) bool { return r == ',' || r == ' ' }),
	}
	for _, prefix := range q["run"] {
		prefix = strings.TrimSpace(prefix)
		if prefix != "" {
			s.Runs = append(s.Runs, prefix)
		}
	}
	parsers := []struct {
		name  string
		parse func(text string) error
	}{
		{"all", func(text string) (err error) { s.All, err = strconv.ParseBool(text); return }},
		{"active", func(text string) (err error) { s.Active, err = strconv.ParseBool(text); return }},
		{"everywhere", func(text string) (err error) { s.Everywhere, err = strconv.ParseBool(text); return }},
		{"start", func(text string) (err error) { s.Start, _, err = timeparse.Parse(text, now); return }},
		{"end", func(text string) (err error) { _, s.End, err = timeparse.Parse(text, now); return }},
		{"at", func(text string) (err error) { s.At, _, err = timeparse.Parse(text, now); return }},
		{"window", func(text string) (err error) {
			s.Window, err = timeparse.Length(text)
			if err == nil && s.Window < time.Second {
				err = errors.New("it must be a second or more")
			}
			return
		}},
	}
	for _, p := range parsers {
		if text := q.Get(p.name); text != "" {
			if err := p.parse(text); err != nil {
				return s, fmt.Errorf("%w: %s: %w", ErrInvalid, p.name, err)
			}
		}
	}
	return s, s.check()
}

// withOneNameEach gives the parameters their usual names, and refuses two values for one that takes one.
func withOneNameEach(q url.Values) (url.Values, error) {
	named := url.Values{}
	for name, values := range q {
		name = cmp.Or(map[string]string{"cycle": "run", "since": "start", "until": "end"}[name], name)
		named[name] = append(named[name], values...)
	}
	for _, name := range strings.Fields("workspace here all active everywhere start end at window tz format kind requests") {
		if values := slices.Compact(named[name]); len(values) > 1 {
			return nil, fmt.Errorf("%w: %s takes one value, and was given %q and %q", ErrInvalid, name, values[0], values[1])
		}
	}
	return named, nil
}

func (s *Selection) check() error {
	var chosen []string
	for _, way := range []struct {
		name string
		used bool
	}{{"a run", len(s.Runs) > 0}, {"sessions", len(s.Sessions) > 0}, {"everywhere", s.Everywhere}, {"all", s.All}, {"active", s.Active}} {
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
	return nil
}

func (s *Selection) cut() assemble.TimeRange {
	nanoseconds := func(t time.Time) int64 {
		if t.IsZero() {
			return 0
		}
		return max(t.UnixNano(), 1)
	}
	return assemble.TimeRange{From: nanoseconds(s.Start), To: nanoseconds(s.End), AsOf: nanoseconds(s.At)}
}
