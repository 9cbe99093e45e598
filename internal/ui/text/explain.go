package text

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/format"
)

// What of an explanation fits on one screen. The JSON has the rest.
const (
	explainWidth    = 100
	explainBarWidth = 30
	shownSlices     = 3
	shownAgents     = 4
	shownHandovers  = 4
	shownFindings   = 6
)

// Explain prints an explanation for people.
func Explain(w io.Writer, e *report.Explanation) error {
	if e.Started.IsZero() {
		return nil
	}

	page := &explainPage{Explanation: e, width: min(cmp.Or(ScreenOf(w).Width, explainWidth), explainWidth)}
	page.line("%s took %s and cost %s", e.Selection, e.Wall, format.Dollars(&e.Cost, e.IsFloor))
	page.criticalPath()
	page.agents()
	length := func(s *report.RankedSlice) string { return s.Seconds.String() }
	page.slices("Slowest tool calls", e.SlowestCalls, length)
	page.slices("Slowest requests", e.SlowestRequests, length)
	page.dearest()
	page.handovers()
	page.findings()

	_, err := io.WriteString(w, page.text.String())
	return err
}

type explainPage struct {
	*report.Explanation
	width int
	text  strings.Builder
}

func (p *explainPage) line(layout string, values ...any) {
	line := ansi.Truncate(Clean(fmt.Sprintf(layout, values...)), p.width, "…")
	p.text.WriteString(strings.TrimRight(line, " ") + "\n")
}

// section writes the heading of a list unless that is empty, and returns how many of it to show.
func (p *explainPage) section(heading string, length, most int) int {
	if length > most {
		heading += fmt.Sprintf(" (%d of %d)", most, length)
	}
	if length > 0 {
		p.text.WriteString("\n" + heading + "\n")
	}
	return min(length, most)
}

func (p *explainPage) criticalPath() {
	type part struct {
		kind   string
		length report.Seconds
	}
	t := p.CriticalPath
	parts := []part{{"model", t.Model}, {"tool", t.Tool}, {"person", t.Person}, {"other", t.Other}, {"idle", t.Idle}}
	parts = slices.DeleteFunc(parts, func(each part) bool { return each.length <= 0 })

	p.section("Critical path", len(parts), len(parts))
	for _, each := range parts {
		fraction := float64(each.length) / float64(p.Wall)
		bar := strings.Repeat("█", int(fraction*explainBarWidth+0.5))
		p.line("  %-7s %7s %3.0f%%  %s", each.kind, each.length, 100*fraction, bar)
	}
}

func (p *explainPage) agents() {
	if len(p.Agents) < 2 {
		return
	}
	shown := p.section("Agents, by time on that path", len(p.Agents), shownAgents)
	for _, a := range p.Agents[:shown] {
		p.line("  %7s %9s  %s", a.CriticalPath.Total(), price(a.Price), a.Name)
	}
}

func (p *explainPage) slices(heading string, ranked []report.RankedSlice, figure func(*report.RankedSlice) string) {
	shown := p.section(heading, min(len(ranked), shownSlices), shownSlices)
	for _, s := range ranked[:shown] {
		p.line("  %7s  %s", figure(&s), p.nameOf(&s))
	}
}

func (p *explainPage) dearest() {
	shown := p.section("Dearest requests", min(len(p.MostExpensive), shownSlices), shownSlices)
	for _, s := range p.MostExpensive[:shown] {
		p.line("  %7s  %s", format.Dollars(&s.Cost, false), p.nameOf(&s))
		if s.Request != nil {
			p.line("  %7s    %s", "", describeExchange(s.Request))
		}
	}
}

func (p *explainPage) nameOf(s *report.RankedSlice) string {
	name := s.Name
	if s.Request != nil && len(s.Request.Calls) == 0 && !strings.Contains(name, ": ") && s.Turn != "" {
		name += ", in: " + s.Turn
	}
	if len(p.Agents) > 1 {
		name = s.Agent + " ▸ " + name
	}
	return name
}

// describeExchange says what went into a request.
func describeExchange(e *report.Exchange) string {
	text := fmt.Sprintf("%s tokens in, %s cached, %s out",
		format.Compact(e.Tokens.Prompt()), format.Compact(e.Tokens.CacheRead), format.Compact(e.Tokens.Output))
	switch {
	case len(e.Results) > 0:
		text += "; after " + report.NameAll(e.Results)
	case e.Prompted:
		text += "; after the prompt"
	}
	return text
}

func (p *explainPage) handovers() {
	costliestFirst := slices.SortedStableFunc(slices.Values(p.Handovers), func(a, b report.HandoverCost) int {
		return cmp.Or(cmp.Compare(b.RewrittenTokens, a.RewrittenTokens), cmp.Compare(b.Count, a.Count))
	})
	shown := p.section("Handovers", len(costliestFirst), shownHandovers)
	for _, h := range costliestFirst[:shown] {
		expired := ""
		if h.RewrittenTokens > 0 {
			expired = "; its cache expired: " + format.Count(h.RewrittenTokens, "token")
			if h.RewriteCost != 0 {
				expired += ", " + format.Dollars(&h.RewriteCost, false)
			}
		}
		p.line("  %s → %s ×%d, waited %s%s", h.From, h.To, h.Count, h.Wait, expired)
	}
}

func (p *explainPage) findings() {
	if len(p.Findings) == 0 {
		p.text.WriteString("\nNo findings.\n")
		return
	}

	const indent = 17
	shown := p.section("Findings", len(p.Findings), shownFindings)
	for _, f := range eachKindFirst(p.Findings)[:shown] {
		first, rest, wraps := strings.Cut(ansi.Wrap(Clean(f.Text), max(p.width-indent, narrowest), ""), "\n")
		p.line("  %-13s  %s", f.Kind, first)
		if wraps {
			p.line("%*s%s", indent, "", rest)
		}
	}
}

// eachKindFirst orders findings so that many of one kind hide no other.
func eachKindFirst(findings []report.Finding) []report.Finding {
	var firsts, repeats []report.Finding
	for _, f := range findings {
		if slices.ContainsFunc(firsts, func(first report.Finding) bool { return first.Kind == f.Kind }) {
			repeats = append(repeats, f)
		} else {
			firsts = append(firsts, f)
		}
	}
	return append(firsts, repeats...)
}
