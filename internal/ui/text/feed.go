package text

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/format"
)

// Comms lists messages between agents, with the reason of each that failed.
func (s Screen) Comms(messages []report.Message) (lines []Line) {
	if len(messages) == 0 {
		return nil
	}
	labels := Grid{Texts: 2}
	for _, m := range messages {
		labels.Add(Faint.Of(s.Moment(m.At)), Join(" → ", Plain.Of(m.From), Plain.Of(m.To)))
	}

	// Long names would leave the text no room beside them.
	const minTextWidth = 32
	_, width := labels.widths()
	beside := s.Width == 0 || s.Width-width-2*gap >= minTextWidth
	lines = append(lines, Bold.Of("Comms"))
	for i, label := range labels.Lines(s.less(gap)) {
		prefix := slices.Concat(Spaces(gap), label, Spaces(width-label.Width()+gap))
		if !beside {
			lines = append(lines, slices.Concat(Spaces(gap), label))
			prefix = Spaces(2 * gap)
		}
		lines = append(lines, s.wrapLines(prefix, Plain, messages[i].Text)...)
		if messages[i].Error != "" {
			lines = append(lines, s.Wrap(Spaces(prefix.Width()), Red, "✗ not delivered: "+messages[i].Error)...)
		}
	}
	return lines
}

var entryStyles = map[string]Style{"prompt": Bold, "tool": Cyan, "message": Magenta, "handoff": Magenta, "wait": Urgent}

// Feed lists what was done, oldest first, with the content that the entries have.
func (s Screen) Feed(entries []report.Entry) (lines []Line) {
	day := s.Now.Format(time.DateOnly)
	for i := range entries {
		e := &entries[i]
		at := e.At.In(s.Now.Location())
		kind := e.Kind
		style := entryStyles[e.Kind]
		if date := at.Format(time.DateOnly); date != day {
			lines = append(lines, Faint.Of(date))
			day = date
		}
		if e.Failed {
			kind += " ✗"
			style = Red
		}
		prefix := slices.Concat(Faint.Of(at.Format(time.TimeOnly)), Spaces(gap), style.Of(fmt.Sprintf("%-10s", kind)))
		lines = append(lines, s.Wrap(prefix, Plain, entryText(e))...)
		for _, content := range []string{e.Input, e.Output} {
			content = strings.TrimSpace(content)
			if content != "" && content != e.Text {
				lines = append(lines, s.wrapLines(slices.Concat(Spaces(prefix.Width()), Faint.Of("> ")), Faint,
					content)...)
			}
		}
	}
	return lines
}

// wrapLines is Wrap for a text that keeps its own lines.
func (s Screen) wrapLines(prefix Line, style Style, text string) (lines []Line) {
	for part := range strings.SplitSeq(text, "\n") {
		lines = append(lines, s.Wrap(prefix, style, strings.TrimRight(part, "\r"))...)
		prefix = Spaces(prefix.Width())
	}
	return lines
}

// maxTagWidth is the columns in which an entry names its subagent.
const maxTagWidth = 20

func entryText(e *report.Entry) string {
	name := e.Name
	notes := []string{}
	switch e.Kind {
	case "message", "handoff":
		name = "to " + name
	case "answer":
		if e.Purpose != "" || e.Text != "" {
			name = e.Purpose
		}
	case "tool", "wait":
		if e.End.IsZero() {
			notes = append(notes, "no result yet")
		} else if took := e.End.Sub(e.At); took >= time.Second {
			notes = append(notes, format.Length(took))
		}
	}

	if e.Tokens > 0 {
		notes = append(notes, format.Compact(e.Tokens)+" tokens")
	}
	if e.Cost > 0 {
		notes = append(notes, format.Dollars(&e.Cost, false))
	}

	text := named(name, e.Text)
	if e.Subagent != "" {
		text = "[" + Plain.Of(e.Subagent).Cut(maxTagWidth).String() + "] " + text
	}
	if len(notes) > 0 {
		text += " (" + strings.Join(notes, ", ") + ")"
	}
	return text
}
