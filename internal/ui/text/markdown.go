package text

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/lazy"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// Markdown is a session as a document. What people and agents wrote keeps its lists, emphasis and
// code, but cannot add HTML, load an image, or reach beyond its own quotation.
func (s Screen) Markdown(c *report.Conversation, full bool) string {
	s.Now = time.Time{}.In(s.Now.Location()) // A document is read on other days, so every time has its date.
	s.Home = ""
	m := markdownPrinter{Screen: s, out: new(strings.Builder), full: full, agent: c.Agent}
	m.block("# " + inline(cmp.Or(c.Title, "Untitled")))
	m.block(inline(strings.Join(append([]string{c.Session}, s.aboutSession(c)...), " · ")))
	for _, note := range slices.Concat(relativesOf(c), c.Warnings) {
		m.block(inline(note))
	}
	for i := range c.Turns {
		t := &c.Turns[i]
		m.block(fmt.Sprint("## Turn ", t.Number))
		m.block(inline(strings.Join(s.aboutTurn(t, c.Agent), " · ")))
		m.turn(t)
	}
	return strings.TrimSuffix(m.out.String(), "\n")
}

type markdownPrinter struct {
	Screen
	out    *strings.Builder
	full   bool
	agent  string
	margin string // A mark of quotation for each subagent that it is within.
}

// block writes some lines, and an empty one.
func (m markdownPrinter) block(lines ...string) {
	if len(lines) == 0 {
		return
	}
	for _, line := range lines {
		m.out.WriteString(m.margin + line + "\n")
	}
	m.out.WriteString(strings.TrimSpace(m.margin) + "\n")
}

// quote writes text under a label. A quotation ends whatever its text leaves open.
func (m markdownPrinter) quote(label, text string) {
	m.block("**" + label + "**")
	lines := defused(linesOf(text))
	for i, line := range lines {
		lines[i] = "> " + line
	}
	m.block(lines...)
}

// code writes lines between fences that none of them can close.
func (m markdownPrinter) code(language string, lines []string, note string) {
	if len(lines) == 0 {
		return
	}
	fence := fenceFor(lines)
	m.block(slices.Concat([]string{fence + language}, lines, linesOf(note), []string{fence})...)
}

func (m markdownPrinter) turn(t *report.Turn) {
	for _, e := range entriesOf(t) {
		switch {
		case e.aside != nil:
			m.aside(e.aside)
		case e.part.Kind == string(model.PartPrompt):
			m.quote("Prompt", e.part.Text)
		case e.part.Kind == string(model.PartText):
			m.quote("Answer", e.part.Text)
		case e.part.Kind == string(model.PartToolCall):
			m.call(e.part, e.result)
		case m.full:
			m.quote("Reasoning", e.part.Text)
		}
	}
	m.subagents(t.Subagents)
}

func (m markdownPrinter) aside(a *report.Aside) {
	switch {
	case m.full:
		m.block("*" + inline(cmp.Or(a.Title, a.Kind)) + "*")
		m.code("text", linesOf(a.Text), "")
	case !isQuiet(a):
		m.block("*" + inline(format.Join(": ", a.Title, mask.Title(a.Text))) + "*")
	}
}

func (m markdownPrinter) call(call, result *report.Part) {
	facts := "(" + strings.Join(aboutCall(call, result), ", ") + ")"
	m.block(format.Join(" ", "**"+inline(cmp.Or(call.Name, "tool"))+"**", inline(call.Title), facts))
	if m.full && len(call.Edits) == 0 {
		m.code("text", argumentLines(call.Text), "")
	}
	for i := range call.Edits {
		e := &call.Edits[i]
		m.block("File " + inline(e.Path) + ", " + aboutEdit(e))
		m.code("diff", linesOf(e.Diff), "")
	}
	m.subagents(call.Subagents)
	if result != nil && (m.full || call.Failed) {
		lines, note := folded(linesOf(result.Text), foldedErrorLines, m.full)
		m.code("text", lines, note)
	}
}

func (m markdownPrinter) subagents(list []report.Subagent) {
	inner := m
	inner.margin += "> "
	for i := range list {
		a := &list[i]
		inner.block("**Subagent** · " + inline(strings.Join(aboutSubagent(a), " · ")))
		for j := range a.Turns {
			t := &a.Turns[j]
			if a.TotalTurns > 1 {
				inner.block(fmt.Sprintf("**Turn %d** · %s", t.Number, inline(strings.Join(m.aboutTurn(t, m.agent), " · "))))
			}
			inner.turn(t)
		}
		inner.block(linesOf(inline(restOfSubagent(a)))...)
		m.out.WriteString(strings.TrimSpace(m.margin) + "\n")
	}
}

var inlineEscaper = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "<", "&lt;", "&", "&amp;", "#", `\#`, "~", `\~`, "|", `\|`,
)

// inline is text that stays text within a line.
func inline(text string) string { return inlineEscaper.Replace(strings.TrimSpace(Clean(text))) }

func fenceFor(lines []string) string {
	fence := "```"
	for _, line := range lines {
		for strings.Contains(line, fence) {
			fence += "`"
		}
	}
	return fence
}

// opensFence matches the first line of a block of code: its indentation, its fence and its language.
var opensFence = lazy.Regexp("^( *)(```+|~~~+) *([\\w+#.-]*)[^`]*$")

// defused is Markdown without its HTML, images and links' addresses, which become text.
//
// Code must not be escaped, so it has to be certain what a renderer takes for code. Each block is therefore
// written anew, at the margin and between fences that it cannot close. No other line can begin one.
func defused(lines []string) (out []string) {
	for len(lines) > 0 {
		opening := opensFence().FindStringSubmatch(lines[0])
		if opening == nil {
			out = append(out, defusedLine(lines[0]))
			lines = lines[1:]
			continue
		}
		indent, ownFence, language := opening[1], opening[2], opening[3]
		var code []string
		for lines = lines[1:]; len(lines) > 0; {
			line := lines[0]
			lines = lines[1:]
			trimmed := strings.TrimSpace(line)
			if strings.HasPrefix(trimmed, ownFence) && strings.Trim(trimmed, ownFence[:1]) == "" {
				break
			}
			code = append(code, strings.TrimPrefix(line, indent))
		}
		fence := fenceFor(code)
		out = append(append(append(out, fence+language), code...), fence)
	}
	return out
}

// notable matches what a line is divided at: a span of code that a table cannot split, or else one thing to escape.
var notable = lazy.Regexp("`[^`|]+`+|`+|~~~+|<|!\\[|\\]\\(|\\]:|\\\\")

// defusedLine leaves simple spans of code as they are, and escapes every other
// backtick, so that none pairs with another line's.
func defusedLine(line string) string {
	var out strings.Builder
	from := 0
	for _, at := range notable().FindAllStringIndex(line, -1) {
		found := line[at[0]:at[1]]
		out.WriteString(line[from:at[0]])
		from = at[1]
		// A renderer may take a backtick that touches an address for part of that.
		standsApart := at[0] == 0 || strings.IndexByte(" \t(*", line[at[0]-1]) >= 0
		word := line[strings.LastIndexAny(line[:at[0]], " \t")+1 : at[0]]
		isSpan := len(found) > 2 && found[0] == '`' && found[1] != '`' && found[len(found)-2] != '`'
		if isSpan && standsApart && !strings.ContainsAny(word, ":.") {
			out.WriteString(found)
		} else {
			out.WriteString(markupEscaper.Replace(found))
		}
	}
	return out.String() + line[from:]
}

var markupEscaper = strings.NewReplacer(`\`, `\\`, "`", "\\`", "~", `\~`, "<", "&lt;", "![", `!\[`, "](", `]\(`, "]:", `]\:`)
