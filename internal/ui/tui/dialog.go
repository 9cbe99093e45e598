package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/hmz/hmz/internal/control"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/ui/text"
)

// The options that the dialog of a stop can switch on.
const (
	grace = 15 * time.Second
	batch = 3
)

// A dialog asks for a message, or to confirm a stop. It acts on the targets that
// it has shown, whatever has happened since.
type dialog struct {
	verb    verb
	targets []control.Target // Nil while they are looked for.
	text    string
	options control.StopOptions
	problem error
}

// appendText adds to the message of a dialog that takes one.
func (d *dialog) appendText(text string) {
	if d == nil || d.verb != send {
		return
	}
	// Terminals paste the end of a line as a carriage return.
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	d.problem = nil
	if len(d.text)+len(text) > control.MaxText {
		d.problem = control.CheckText(d.text + text)
	} else {
		d.text += text
	}
}

func (m *model) answer(key tea.KeyPressMsg) tea.Cmd {
	d := m.dialog
	name := key.String()
	agents := format.Count(len(d.targets), "agent")
	switch {
	case name == "esc" || d.verb == stop && (name == "n" || name == "q"):
		m.dialog = nil
	case d.verb == stop && name == "g":
		d.options.Grace = grace - d.options.Grace // Toggles between zero and grace.
	case d.verb == stop && name == "b" && len(d.targets) > batch:
		d.options.Batch = batch - d.options.Batch
	case d.verb == stop && name == "y" && d.targets != nil:
		clear(m.tree.chosen)
		progress := "stopping " + agents + "…"
		if d.options.Grace > 0 {
			at := m.screen.Moment(m.Now().Add(grace))
			progress = "stopping " + agents + " at " + at + "; K keeps the one at the cursor"
		}
		return m.act(stop, progress, func(ctx context.Context) (*control.Report, error) {
			return m.Fleet.Stop(ctx, d.targets, d.options)
		})
	case d.verb == send && name == "enter" && d.targets != nil:
		d.problem = control.CheckText(d.text)
		if d.problem == nil {
			return m.act(send, "sending to "+agents+"…", func(ctx context.Context) (*control.Report, error) {
				return m.Fleet.Send(ctx, d.targets, strings.TrimSpace(d.text))
			})
		}
	case name == "backspace":
		_, size := utf8.DecodeLastRuneInString(d.text)
		d.text = d.text[:len(d.text)-size]
		d.problem = nil
	case name == "ctrl+w":
		d.text = d.text[:strings.LastIndexAny(strings.TrimRight(d.text, " \n"), " \n")+1]
	case name == "ctrl+u":
		d.text = ""
	default:
		d.appendText(key.Text)
	}
	return nil
}

// lines draws a dialog in so many lines at most.
func (d *dialog) lines(s text.Screen, most int) []text.Line {
	if d.verb == stop {
		return d.stopLines(s, most)
	}
	var names []string
	for _, t := range d.targets {
		names = append(names, t.Agent)
	}

	title := "Message"
	if d.targets != nil {
		title += " to " + format.Count(len(names), "agent") + ": " + strings.Join(slices.Compact(names), ", ")
	}
	typed := text.Clean(d.text) + "█"
	if over := ansi.StringWidth(typed) - s.Width + 2; over > 0 {
		typed = ansi.TruncateLeft(typed, over+2, "…")
	}

	lines := []text.Line{text.Bold.Of(title), text.Plain.Of("> " + typed)}
	if d.problem != nil {
		lines = append(lines, text.Red.Of(d.problem.Error()))
	}
	return lines
}

func (d *dialog) stopLines(s text.Screen, most int) []text.Line {
	if d.targets == nil {
		return []text.Line{text.Faint.Of("Looking for what is running…")}
	}
	g := text.Grid{Texts: 4}
	for _, t := range d.targets {
		var reach text.Line
		if t.StopBy == "" {
			reach = text.Yellow.Of("out of reach")
		}
		g.Add(text.Plain.Of("  "+t.Name()), text.Faint.Of(text.ShortID(t.Session)), text.Faint.Of(t.Run), reach)
	}

	options := []text.Line{
		checkbox(d.options.Grace > 0, fmt.Sprintf("g  wait %s first, in which K keeps an agent", grace)),
	}
	if len(d.targets) > batch {
		label := fmt.Sprintf("b  %d at a time, giving up if over %d%% of a batch fails", batch, d.options.MaxFailures)
		options = append(options, checkbox(d.options.Batch > 0, label))
	}
	title := text.Urgent.Of("Stop " + format.Count(len(d.targets), "agent") + "?")
	return slices.Concat([]text.Line{title}, atMost(g.Lines(s.Width), most-1-len(options)), options)
}

func checkbox(checked bool, label string) text.Line {
	if checked {
		return text.Plain.Of("[x] " + label)
	}
	return text.Plain.Of("[ ] " + label)
}
