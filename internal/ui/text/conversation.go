package text

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// Conversation is a session as text to read. Unless it is full, a tool call is one line, and reasoning is one too.
func (s Screen) Conversation(c *report.Conversation, full bool) string {
	p := conversationPrinter{Screen: s, out: new(strings.Builder), full: full, agent: c.Agent}
	p.text(nil, Bold, linesOf(cmp.Or(c.Title, "Untitled")))
	p.text(nil, Faint, []string{c.Session})
	p.text(nil, Plain, []string{strings.Join(s.aboutSession(c), " · ")})
	p.text(nil, Faint, relativesOf(c))
	for i := range c.Turns {
		p.line(nil)
		p.heading(&c.Turns[i])
		p.turn(&c.Turns[i])
	}
	return p.out.String()
}

type conversationPrinter struct {
	Screen
	out    *strings.Builder
	full   bool
	agent  string
	margin Line // Before every line: a bar for each subagent that it is within.
}

// line writes a line, which is truncated to fit the screen.
func (p conversationPrinter) line(parts ...Line) {
	p.out.WriteString(p.Render(slices.Concat(p.margin, slices.Concat(parts...))) + "\n")
}

// narrowestText is the least that text is wrapped to, however deep it is.
const narrowestText = 20

// text writes lines whole, each after a prefix.
func (p conversationPrinter) text(prefix Line, style Style, lines []string) {
	room := max(p.Width-p.margin.Width()-prefix.Width(), narrowestText)
	whole := p
	whole.Width = 0
	for _, line := range lines {
		line = Clean(strings.ReplaceAll(line, "\t", "    "))
		if p.Width > 0 && len(line) > room {
			line = ansi.Wrap(line, room, "")
		}
		for piece := range strings.SplitSeq(line, "\n") {
			whole.line(prefix, style.Of(piece))
		}
	}
}

func (p conversationPrinter) heading(t *report.Turn) {
	style := Plain
	if t.Failed {
		style = Red
	}
	facts := strings.Join(p.aboutTurn(t, p.agent), " · ")
	p.line(Faint.Of("── "), Bold.Of(fmt.Sprint("Turn ", t.Number)), Faint.Of(" · "), style.Of(facts))
}

func (p conversationPrinter) turn(t *report.Turn) {
	wasProse := false
	for i, e := range entriesOf(t) {
		isProse := e.part != nil && (e.part.Kind == string(model.PartPrompt) || e.part.Kind == string(model.PartText))
		if e.aside != nil && !p.full && isQuiet(e.aside) {
			continue
		}
		if i > 0 && (isProse || wasProse) {
			p.line(nil)
		}
		wasProse = isProse
		switch {
		case e.aside != nil:
			p.aside(e.aside)
		case e.part.Kind == string(model.PartPrompt):
			p.text(Cyan.Of("> "), Bold, linesOf(e.part.Text))
		case e.part.Kind == string(model.PartReasoning):
			p.reasoning(e.part.Text)
		case e.part.Kind == string(model.PartToolCall):
			p.call(e.part, e.result)
		default:
			p.text(nil, Plain, linesOf(e.part.Text))
		}
	}
	p.subagents(t.Subagents)
}

// isQuiet reports whether an aside is only shown in full.
func isQuiet(a *report.Aside) bool {
	return a.Kind == report.AsideSideRequest || a.Kind == report.AsideStep
}

func (p conversationPrinter) reasoning(text string) {
	if p.full {
		p.text(Faint.Of("~ "), Faint, linesOf(text))
	} else {
		p.line(Faint.Of("~ " + mask.Title(text)))
	}
}

func (p conversationPrinter) aside(a *report.Aside) {
	style := Faint
	if a.Failed {
		style = Red
	}
	if !p.full {
		p.line(Faint.Of("· "), Join(": ", style.Of(a.Title), style.Of(mask.Title(a.Text))))
		return
	}
	p.line(Faint.Of("· "), style.Of(a.Title))
	p.text(Spaces(2*gap), style, linesOf(a.Text))
}

func (p conversationPrinter) call(call, result *report.Part) {
	style := Faint
	if call.Failed {
		style = Red
	}
	name := slices.Concat(style.Of("▸ "), Magenta.Of(call.Name), Spaces(1))
	facts := style.Of(" (" + strings.Join(aboutCall(call, result), ", ") + ")")
	title := Plain.Of(call.Title).Cut(p.less(p.margin.Width() + name.Width() + facts.Width()))
	if len(title) == 0 {
		name = name[:len(name)-1]
	}
	p.line(name, title, facts)

	indent := Spaces(2 * gap)
	if p.full && len(call.Edits) == 0 {
		p.text(indent, Plain, argumentLines(call.Text))
	}
	for i := range call.Edits {
		p.edit(&call.Edits[i])
	}
	p.subagents(call.Subagents)
	if result != nil && (p.full || call.Failed) {
		lines, note := folded(linesOf(result.Text), foldedErrorLines, p.full)
		p.text(slices.Concat(Spaces(gap), Faint.Of("← ")), style, lines)
		p.text(indent, Faint, linesOf(note))
	}
}

var diffStyles = map[byte]Style{'+': Green, '-': Red, '@': Faint}

func (p conversationPrinter) edit(e *report.Edit) {
	indent := Spaces(2 * gap)
	p.text(indent, Faint, []string{p.Tilde(e.Path) + " " + aboutEdit(e)})
	lines, note := folded(linesOf(e.Diff), foldedDiffLines, p.full)
	for _, line := range lines {
		p.text(indent, diffStyles[(line + " ")[0]], []string{line})
	}
	p.text(indent, Faint, linesOf(note))
}

func (p conversationPrinter) subagents(list []report.Subagent) {
	inner := p
	inner.margin = slices.Concat(p.margin, Spaces(gap), Faint.Of("│ "))
	for i := range list {
		a := &list[i]
		p.line(Spaces(gap), Faint.Of("╭ "), Cyan.Of("subagent"), Faint.Of(" · "), Plain.Of(strings.Join(aboutSubagent(a), " · ")))
		for j := range a.Turns {
			if a.TotalTurns > 1 {
				inner.heading(&a.Turns[j])
			}
			inner.turn(&a.Turns[j])
		}
		inner.text(nil, Faint, linesOf(restOfSubagent(a)))
		p.line(Spaces(gap), Faint.Of("╰"))
	}
}
