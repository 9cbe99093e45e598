package text

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/lazy"
	"github.com/hmz/hmz/internal/model"
)

// How many lines of a diff, and of a failed call's output, are shown while they are folded.
const (
	foldedDiffLines  = 40
	foldedErrorLines = 4
)

// An entry is one thing to show of a turn: an aside, or a part and, for a call, its result.
type entry struct {
	aside        *report.Aside
	part, result *report.Part
}

// entriesOf lists a turn in order, with each result beside its call.
func entriesOf(t *report.Turn) (entries []entry) {
	asides := slices.Clone(t.Asides)
	slices.SortStableFunc(asides, func(a, b report.Aside) int { return a.Before - b.Before })
	calls := map[string]int{} // The places of the entries that await a result.
	for i := 0; i <= len(t.Parts); i++ {
		for ; len(asides) > 0 && asides[0].Before <= i; asides = asides[1:] {
			entries = append(entries, entry{aside: &asides[0]})
		}
		if i == len(t.Parts) {
			break
		}
		part := &t.Parts[i]
		switch model.PartKind(part.Kind) {
		case model.PartToolResult:
			entries[calls[part.Key]].result = part
		case model.PartToolCall:
			calls[part.Key] = len(entries)
			fallthrough
		default:
			entries = append(entries, entry{part: part})
		}
	}
	return entries
}

// aboutSession is the facts under a conversation's title.
func (s Screen) aboutSession(c *report.Conversation) []string {
	facts := []string{c.Agent, c.CLI, s.Tilde(c.Workspace), c.Branch, format.Count(c.TotalTurns, "turn")}
	facts = append(facts, format.Dollars(c.Totals.Cost, c.Totals.IsFloor))
	return slices.Compact(present(facts))
}

// relativesOf says where the rest of a conversation is.
func relativesOf(c *report.Conversation) (notes []string) {
	if c.Parent != "" && c.ParentTurn > 0 {
		notes = append(notes, fmt.Sprintf("a subagent of: %s --turn %d", format.ShowCommand(c.Parent), c.ParentTurn))
	}
	if c.ForkedFrom != "" {
		notes = append(notes, "forked from: "+format.ShowCommand(c.ForkedFrom))
	}
	return notes
}

// aboutTurn is the facts beside a turn's number. It names the agent if that is not the usual one.
func (s Screen) aboutTurn(t *report.Turn, usualAgent string) []string {
	facts := []string{s.Moment(t.Start), lengthOf(t.Seconds), format.Dollars(t.Cost, t.IsFloor), strings.Join(t.Models, ", ")}
	if t.Agent != usualAgent {
		facts = append(facts, t.Agent)
	}
	switch {
	case t.Failed:
		facts = append(facts, model.StatusFailed)
	case t.End.IsZero():
		facts = append(facts, "not ended")
	case t.Status != model.StatusDone:
		facts = append(facts, t.Status)
	}
	return present(facts)
}

// aboutCall is the facts beside a call's name and title.
func aboutCall(call, result *report.Part) (facts []string) {
	if call.Failed {
		facts = append(facts, model.StatusFailed)
	}
	if call.Seconds == nil {
		return append(facts, "no result")
	}
	facts = append(facts, lengthOf(*call.Seconds))
	if result != nil && result.Text != "" && len(call.Edits) == 0 {
		facts = append(facts, format.Count(len(linesOf(result.Text)), "line"))
	}
	return facts
}

func aboutSubagent(a *report.Subagent) []string {
	return present([]string{a.Type, a.Title, format.Dollars(a.Cost, a.IsFloor)})
}

// restOfSubagent says where the turns are that are not shown in place, if there are any.
func restOfSubagent(a *report.Subagent) string {
	if a.TotalTurns == len(a.Turns) {
		return ""
	}
	return format.Count(a.TotalTurns-len(a.Turns), "more turn") + ": " + format.ShowCommand(a.Session)
}

func aboutEdit(e *report.Edit) string {
	if e.Deleted {
		return "deleted"
	}
	return fmt.Sprintf("+%d -%d", e.Added, e.Removed)
}

func lengthOf(seconds float64) string {
	if seconds < 9.95 {
		return fmt.Sprintf("%.1fs", seconds)
	}
	return format.Length(time.Duration(math.Round(seconds)) * time.Second)
}

func present(texts []string) []string {
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

// colourCodes are what programs colour their output with. Any other control is shown as a mark.
var colourCodes = lazy.Regexp("\x1b\\[[0-9;]*m")

// linesOf splits an agent's text into lines that a terminal only shows. Tabs stay.
func linesOf(text string) []string {
	if strings.Contains(text, "\x1b") {
		text = colourCodes().ReplaceAllString(text, "")
	}
	text = strings.Trim(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	if text == "" {
		return nil
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		cells := strings.Split(line, "\t")
		for j := range cells {
			cells[j] = Clean(cells[j])
		}
		lines[i] = strings.Join(cells, "\t")
	}
	return lines
}

// argumentLines writes a call's input with its escapes resolved: an argument a line, and a long one below its name.
func argumentLines(input string) (lines []string) {
	arguments := gjson.Parse(input)
	if !arguments.IsObject() || !gjson.Valid(input) {
		return linesOf(input)
	}
	for name, value := range arguments.ForEach {
		own := linesOf(value.String())
		if len(own) <= 1 {
			lines = append(lines, Clean(name.Str)+": "+strings.Join(own, ""))
			continue
		}
		lines = append(lines, Clean(name.Str)+":")
		for _, line := range own {
			lines = append(lines, "  "+line)
		}
	}
	return lines
}

// folded keeps the first few of some lines, and says how many it leaves out.
func folded(lines []string, most int, full bool) (kept []string, note string) {
	if full || len(lines) <= most+1 {
		return lines, ""
	}
	return lines[:most], "… " + format.Count(len(lines)-most, "more line")
}
