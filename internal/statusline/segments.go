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

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/reading"
	"github.com/hmz/hmz/internal/terminal"
)

// longestName is the columns that a name of someone else's choosing may take.
const longestName = 40

func name(style terminal.Style, text string) terminal.Line { return style.Of(text).Cut(longestName) }

func segments() map[string]func(*Line) terminal.Line {
	tokens := func(label string, count func(fact.Tokens) int64) func(*Line) terminal.Line {
		return spending(func(f *Figures) string { return label + " " + terminal.Compact(count(f.Spent.Tokens)) })
	}
	return map[string]func(*Line) terminal.Line{
		"model": (*Line).model, "mode": (*Line).mode, "path": (*Line).path, "session": (*Line).session, "agents": (*Line).agents,
		"subagents": (*Line).subagents, "cost": (*Line).cost, "recorded_cost": (*Line).recordedCost, "context": (*Line).context,
		"git": (*Line).git, "turn": (*Line).turn, "time_spent": (*Line).timeSpent,

		"account":     func(l *Line) terminal.Line { return name(terminal.Plain, l.recorded().Account) },
		"hostname":    func(l *Line) terminal.Line { return name(terminal.Plain, strings.Split(l.Settings.Host, ".")[0]) },
		"token_in":    tokens("in", func(t fact.Tokens) int64 { return t.Input }),
		"token_out":   tokens("out", func(t fact.Tokens) int64 { return t.Output }),
		"token_total": tokens("total", fact.Tokens.Total),
		"cache_read":  tokens("cache read", func(t fact.Tokens) int64 { return t.CacheRead }),
		"cache_write": tokens("cache write", func(t fact.Tokens) int64 { return t.CacheWrite }),
		"cache_hit":   spending(func(f *Figures) string { return fmt.Sprintf("hit %.0f%%", 100*f.Spent.CacheHitRate) }),
		"token_rate":  spending(func(f *Figures) string { return terminal.PerSecond(f.Rate) + " tok/s" }),
	}
}

// spending is a segment that has nothing to say before the first request.
func spending(text func(*Figures) string) func(*Line) terminal.Line {
	return func(l *Line) terminal.Line {
		if l.recorded().Spent.Tokens.Total() == 0 {
			return nil
		}
		return terminal.Plain.Of(text(l.recorded()))
	}
}

func (l *Line) model() terminal.Line {
	model, effort, tier := cmp.Or(l.Input.text("model.display_name"), l.Input.text("model.id")), l.Input.text("effort.level"), ""
	if model == "" {
		f := l.recorded()
		model, effort, tier = f.Model, f.Effort, f.Tier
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
	return terminal.Join(" ", name(terminal.Cyan, model), name(terminal.Yellow, tier))
}

// mode is whatever is not the default of the permissions, the output style and the editor.
func (l *Line) mode() (line terminal.Line) {
	for _, mode := range []string{l.recorded().Mode, l.Input.text("output_style.name"), l.Input.text("vim.mode")} {
		if mode != "default" {
			line = terminal.Join(" ", line, name(terminal.Magenta, mode))
		}
	}
	return line
}

func (l *Line) folder() string { return cmp.Or(l.Input.folder(), l.Folder) }

// path loses a root, or has ~ for the home, and then loses its front.
func (l *Line) path() terminal.Line {
	path := terminal.Screen{Home: l.Settings.UserHome()}.Tilde(l.folder())
	for _, root := range l.Settings.Statusline.PathRoots {
		if within, err := filepath.Rel(l.Settings.Path(root), l.folder()); err == nil && within != "." && filepath.IsLocal(within) {
			path = within
			break
		}
	}
	path = terminal.Clean(path)
	if over := ansi.StringWidth(path) - cmp.Or(l.Settings.Statusline.PathWidth, longestName); over > 0 {
		path = "…" + ansi.TruncateLeft(path, over+1, "")
	}
	return terminal.Bold.Of(path)
}

func (l *Line) git() terminal.Line {
	branch, operation := gitState(l.folder())
	return terminal.Join("|", name(terminal.Green, branch), terminal.Yellow.Of(operation))
}

func (l *Line) session() terminal.Line {
	if known := cmp.Or(l.Input.text("session_name"), terminal.ShortID(l.Input.Session())); known != "" {
		return name(terminal.Plain, known)
	}
	return name(terminal.Plain, terminal.ShortID(l.recorded().Session))
}

func (l *Line) agents() (line terminal.Line) {
	for _, state := range []reading.State{reading.Waiting, reading.Working, reading.Stale, reading.Failed, reading.Idle} {
		if n := l.recorded().Agents[state]; n > 0 {
			line = terminal.Join(", ", line, terminal.StyleOf(state).Of(fmt.Sprint(n, " ", state)))
		}
	}
	return line
}

func (l *Line) subagents() terminal.Line {
	if l.recorded().Subagents == 0 {
		return nil
	}
	return terminal.Green.Of(terminal.Count(l.recorded().Subagents, "subagent"))
}

// cost is Claude Code's own figure, which is current and covers its side requests,
// unless the user has prices that it does not know.
func (l *Line) cost() terminal.Line {
	said, ok := l.Input.number("cost.total_cost_usd")
	if ok && len(l.Settings.Prices)+len(l.Settings.Aliases) == 0 {
		return terminal.Plain.Of(cents(said))
	}
	return l.recordedCost()
}

func (l *Line) recordedCost() terminal.Line {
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
func (l *Line) context() terminal.Line {
	left, known := l.Input.contextLeft()
	if !known && l.Input.tellsContext() {
		return nil
	}
	if !known {
		switch f := l.recorded(); {
		case f.ContextLeft != nil:
			left = *f.ContextLeft
		case f.Context > 0:
			return terminal.Plain.Of(terminal.Compact(f.Context) + " context")
		default:
			return nil
		}
	}
	left = math.Floor(max(min(left, 100), 0))
	style, cells := terminal.Plain, int(math.Round(left*8/100))
	if left <= 10 {
		style = terminal.Red
	} else if left <= 30 {
		style = terminal.Yellow
	}
	return style.Of(fmt.Sprintf("%s%s %.0f%% left", strings.Repeat("▰", cells), strings.Repeat("▱", 8-cells), left))
}

// turn is the open turn's clock, which stops when the turn ends.
func (l *Line) turn() terminal.Line {
	switch t := l.recorded().Turn; t.State {
	case "":
		return nil
	case reading.Idle:
		return terminal.Faint.Of("✓ " + clock(t.End.Sub(t.Start)))
	case reading.Working:
		return terminal.Green.Of("● " + clock(l.Now.Sub(t.Start)))
	default:
		return terminal.StyleOf(t.State).Of(string(t.State) + " " + clock(l.Now.Sub(t.Start)))
	}
}

func (l *Line) timeSpent() terminal.Line {
	if l.recorded().InTurns == 0 {
		return nil
	}
	return terminal.Plain.Of("spent " + terminal.Length(l.recorded().InTurns))
}

func clock(d time.Duration) string {
	s := int64(max(d, 0) / time.Second)
	if s < 3600 {
		return fmt.Sprintf("%d:%02d", s/60, s%60)
	}
	return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
}
