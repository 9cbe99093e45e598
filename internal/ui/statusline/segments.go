package statusline

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/ui/text"
)

// maxNameWidth is the columns that a name of someone else's choosing may take.
const maxNameWidth = 40

func name(style text.Style, text string) text.Line { return style.Of(text).Cut(maxNameWidth) }

func segments() map[string]func(*Line) text.Line {
	tokens := func(label string, count func(model.Tokens) int64) func(*Line) text.Line {
		return spending(func(f *Figures) string { return label + " " + format.Compact(count(f.Spent.Tokens)) })
	}
	return map[string]func(*Line) text.Line{
		"model":         (*Line).model,
		"mode":          (*Line).mode,
		"path":          (*Line).path,
		"session":       (*Line).session,
		"agents":        (*Line).agents,
		"subagents":     (*Line).subagents,
		"cost":          (*Line).cost,
		"recorded_cost": (*Line).recordedCost,
		"context":       (*Line).context,
		"git":           (*Line).git,
		"turn":          (*Line).turn,
		"time_spent":    (*Line).timeSpent,
		"usage":         (*Line).usage,
		"pr":            (*Line).pullRequest,

		"account":     func(l *Line) text.Line { return name(text.Plain, l.recorded().Account) },
		"hostname":    func(l *Line) text.Line { return name(text.Plain, strings.Split(l.Settings.Host, ".")[0]) },
		"token_in":    tokens("in", func(t model.Tokens) int64 { return t.Input }),
		"token_out":   tokens("out", func(t model.Tokens) int64 { return t.Output }),
		"token_total": tokens("total", model.Tokens.Total),
		"cache_read":  tokens("cache read", func(t model.Tokens) int64 { return t.CacheRead }),
		"cache_write": tokens("cache write", func(t model.Tokens) int64 { return t.CacheWrite }),
		"cache_hit":   spending(func(f *Figures) string { return fmt.Sprintf("hit %.0f%%", 100*f.Spent.CacheHitRate) }),
		"token_rate":  spending(func(f *Figures) string { return format.PerSecond(f.Rate) + " tok/s" }),
	}
}

// spending is a segment that has nothing to say before the first request.
func spending(word func(*Figures) string) func(*Line) text.Line {
	return func(l *Line) text.Line {
		if l.recorded().Spent.Tokens.Total() == 0 {
			return nil
		}
		return text.Plain.Of(word(l.recorded()))
	}
}

func (l *Line) model() text.Line {
	model := cmp.Or(l.Input.text("model.display_name"), l.Input.text("model.id"))
	effort := l.Input.text("effort.level")
	tier := ""
	if model == "" {
		f := l.recorded()
		model = f.Model
		effort = f.Effort
		tier = f.Tier
	} else if l.Input.isFast() {
		tier = "fast"
	}

	if model != "" && effort != "" {
		model += " @" + effort
	}
	switch tier {
	case "standard", "default", "auto":
		tier = ""
	case "priority", "fast":
		tier = "⚡ " + tier
	}
	return text.Join(" ", name(text.Cyan, model), name(text.Yellow, tier))
}

// mode is whatever is not the default of the permissions, the output style and the editor.
func (l *Line) mode() (line text.Line) {
	for _, mode := range []string{l.recorded().Mode, l.Input.text("output_style.name"), l.Input.text("vim.mode")} {
		if mode != "default" {
			line = text.Join(" ", line, name(text.Magenta, mode))
		}
	}
	return line
}

func (l *Line) folder() string { return cmp.Or(l.Input.folder(), l.Folder) }

// path is the folder, relative to a configured root or else with ~ for the home.
// If it is too wide, its start is dropped.
func (l *Line) path() text.Line {
	path := text.Screen{Home: l.Settings.UserHome()}.Tilde(l.folder())
	for _, root := range l.Settings.Statusline.PathRoots {
		within, err := filepath.Rel(l.Settings.Path(root), l.folder())
		if err == nil && within != "." && filepath.IsLocal(within) {
			path = within
			break
		}
	}
	path = text.Clean(path)
	if over := ansi.StringWidth(path) - cmp.Or(l.Settings.Statusline.PathWidth, maxNameWidth); over > 0 {
		path = "…" + ansi.TruncateLeft(path, over+1, "")
	}
	return text.Bold.Of(path)
}

func (l *Line) git() text.Line {
	branch, operation := gitState(l.folder())
	return text.Join("|", name(text.Green, branch), text.Yellow.Of(operation))
}

func (l *Line) session() text.Line {
	if known := cmp.Or(l.Input.text("session_name"), text.ShortID(l.Input.Session())); known != "" {
		return name(text.Plain, known)
	}
	return name(text.Plain, text.ShortID(l.recorded().Session))
}

func (l *Line) agents() (line text.Line) {
	for _, state := range []report.State{report.Waiting, report.Working, report.Stale, report.Failed, report.Idle} {
		if n := l.recorded().Agents[state]; n > 0 {
			line = text.Join(", ", line, text.StyleOf(state).Of(fmt.Sprint(n, " ", state)))
		}
	}
	return line
}

func (l *Line) subagents() text.Line {
	if l.recorded().Subagents == 0 {
		return nil
	}
	return text.Green.Of(format.Count(l.recorded().Subagents, "subagent"))
}

// cost is Claude Code's own figure, which is current and covers its side requests,
// unless the user has prices that it does not know.
func (l *Line) cost() text.Line {
	said, ok := l.Input.number("cost.total_cost_usd")
	if ok && len(l.Settings.Prices)+len(l.Settings.Aliases) == 0 {
		return text.Plain.Of(cents(said))
	}
	return l.recordedCost()
}

func (l *Line) recordedCost() text.Line {
	return spending(func(f *Figures) string {
		switch {
		case f.Spent.Cost == nil || f.Spent.IsFloor && *f.Spent.Cost == 0:
			return "unpriced"
		case f.Spent.IsFloor:
			return fmt.Sprintf("≥$%.2f", math.Floor(100*f.Spent.Cost.Dollars())/100)
		}
		return cents(f.Spent.Cost.Dollars())
	})(l)
}

func cents(dollars float64) string {
	if dollars > 0 && dollars < 0.005 {
		return "<$0.01"
	}
	return "$" + humanize.FormatFloat("#,###.##", dollars)
}

// context is a bar that drains, a cell for each eighth of the window.
func (l *Line) context() text.Line {
	left, known := l.Input.contextLeft()
	if !known && l.Input.reportsContext() {
		return nil
	}
	if !known {
		switch f := l.recorded(); {
		case f.ContextLeft != nil:
			left = *f.ContextLeft
		case f.Context > 0:
			return text.Plain.Of(format.Compact(f.Context) + " context")
		default:
			return nil
		}
	}

	left = math.Floor(max(min(left, 100), 0))
	return text.StyleOfUse(100 - left).Of(fmt.Sprintf("%s %.0f%% left", text.Bar(left), left))
}

// pullRequest is the one that Claude Code names, or else the latest that the selected work has opened.
func (l *Line) pullRequest() text.Line {
	if number, ok := l.Input.number("pr.number"); ok {
		return text.Magenta.Of(fmt.Sprintf("#%.0f", number))
	}
	if address := l.recorded().PullRequest; address != "" {
		return name(text.Magenta, "#"+filepath.Base(address))
	}
	return nil
}

// turn is the open turn's clock, which stops when the turn ends.
func (l *Line) turn() text.Line {
	switch t := l.recorded().Turn; t.State {
	case "":
		return nil
	case report.Idle:
		return text.Faint.Of("✓ " + clock(t.End.Sub(t.Start)))
	case report.Working:
		return text.Green.Of("● " + clock(l.Now.Sub(t.Start)))
	default:
		return text.StyleOf(t.State).Of(string(t.State) + " " + clock(l.Now.Sub(t.Start)))
	}
}

func (l *Line) timeSpent() text.Line {
	if l.recorded().InTurns == 0 {
		return nil
	}
	return text.Plain.Of("spent " + format.Length(l.recorded().InTurns))
}

func clock(d time.Duration) string {
	s := int64(max(d, 0) / time.Second)
	if s < 3600 {
		return fmt.Sprintf("%d:%02d", s/60, s%60)
	}
	return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
}
