// Package statusline makes one line for Claude Code, tmux or a shell prompt.
//
// It must cost little more than the program takes to start. So it uses what Claude Code
// says, and queries Figures in the foreground only where that is cheap. Otherwise it shows
// those that a background process has left in a Cache.
package statusline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/ui/text"
)

var presets = map[string][]string{
	"default": {"model", "cost", "context", "usage"},
	"minimal": {"cost", "context"},
	"place":   {"model", "path", "git", "pr", "cost", "context"},
	"tokens":  {"model", "token_in", "token_out", "cache_read", "cache_write", "cache_hit", "token_rate", "cost"},
	"swarm":   {"agents", "subagents", "token_rate", "cost"},
	"full": {
		"model", "account", "mode", "path", "git", "pr", "session", "hostname", "subagents",
		"token_in", "token_out", "token_total", "token_rate",
		"cache_read", "cache_write", "cache_hit", "cost", "context", "usage", "turn", "time_spent",
	},
}

// Presets lists their names.
func Presets() []string { return slices.Sorted(maps.Keys(presets)) }

// Segments lists their names.
func Segments() []string { return slices.Sorted(maps.Keys(segments())) }

// Choose is the named segments or, with none, those of a preset. With an error it
// is still the best that can be shown.
func Choose(preset string, names []string) (chosen []string, err error) {
	known := segments()
	list := strings.ReplaceAll(strings.Join(names, ","), ",", " ")
	for name := range strings.FieldsSeq(strings.ToLower(list)) {
		name = strings.ReplaceAll(name, "-", "_")
		if known[name] != nil {
			chosen = append(chosen, name)
		} else {
			err = fmt.Errorf("there is no segment %q", name)
		}
	}
	if len(chosen) > 0 {
		return chosen, err
	}
	chosen = presets[cmp.Or(strings.ToLower(strings.TrimSpace(preset)), "default")]
	if chosen == nil {
		return presets["default"], fmt.Errorf("there is no preset %q", preset)
	}
	return chosen, err
}

// A Line is all that one line is made from.
type Line struct {
	Settings *config.Settings
	Input    Input
	Folder   string // Where the work is, unless Input says.
	Now      time.Time
	// Recorded is called once, and only if a segment needs more than Input has.
	Recorded func() Figures

	figures *Figures
}

// maxAge is the age at which figures no longer say what is going on.
const maxAge = time.Minute

func (l *Line) recorded() *Figures {
	if l.figures == nil {
		f := l.Recorded()
		if l.Now.Sub(f.Taken) > maxAge {
			f.Turn = Turn{}
			f.Agents = nil
			f.Subagents = 0
			f.Rate = 0
		}
		l.figures = &f
	}
	return l.figures
}

// A JSONLine is a line and its segments, as JSON output has them.
type JSONLine struct {
	Line     string            `json:"line"`
	Segments map[string]string `json:"segments"` // Empty where one has nothing to say.
}

// JSON is the line, and each of its segments.
func (l *Line) JSON(names []string, problems ...error) JSONLine {
	p := JSONLine{l.Join(names, problems...).String(), map[string]string{}}
	known := segments()
	for _, name := range names {
		p.Segments[name] = known[name](l).String()
	}
	return p
}

// Join is the whole line. It ends in … while figures are on their way, and names
// any problem, since a status bar shows nothing else.
func (l *Line) Join(names []string, problems ...error) text.Line {
	parts := []text.Line{nil}
	known := segments()
	for _, name := range names {
		parts = append(parts, known[name](l))
	}

	if f := l.figures; f != nil {
		parts[0] = text.Faint.Of(f.Elsewhere)
		if f.Failure != "" {
			parts = append(parts, text.Red.Of("hmz: "+f.Failure).Cut(maxProblemWidth))
		} else if l.Now.Sub(f.Taken) > maxAge {
			parts = append(parts, text.Faint.Of("…"))
		}
	}

	for _, problem := range problems {
		if problem != nil {
			parts = append(parts, text.Red.Of("hmz: "+problem.Error()).Cut(maxProblemWidth))
		}
	}
	return text.Join(cmp.Or(l.Settings.Statusline.Separator, " · "), parts...)
}

const maxProblemWidth = 160

// Formats are the ways to write a line, by what will show it.
var Formats = map[string]func(text.Line) string{
	"plain": text.Line.String,
	"ansi":  text.Screen{Colour: true}.Render,
	"tmux":  func(l text.Line) string { return strings.ReplaceAll(l.String(), "#", "##") },
	"zsh":   func(l text.Line) string { return strings.ReplaceAll(l.String(), "%", "%%") },
}
