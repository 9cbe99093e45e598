package analysis

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/timeline"
	"github.com/hmz/hmz/internal/ui/text"
)

// What fits on one screen. The JSON has the rest.
const (
	width         = 100
	barWidth      = 30
	shownRows     = 3
	shownFindings = 6
)

type screen struct{ strings.Builder }

func (s *screen) line(format string, values ...any) {
	s.WriteString(strings.TrimRight(ansi.Truncate(text.Clean(fmt.Sprintf(format, values...)), width, "…"), " ") + "\n")
}

// section lists the first of some things under a heading, unless there are none.
func section[T any](s *screen, heading string, all []T, most int, row func(T)) {
	if len(all) == 0 {
		return
	}
	if len(all) > most {
		heading += fmt.Sprintf(" (%d of %d)", most, len(all))
	}
	s.WriteString("\n" + heading + "\n")
	for _, one := range all[:min(len(all), most)] {
		row(one)
	}
}

func dollars(cost model.Money) string { return format.Dollars(&cost, false) }

// Text prints a report for people.
func Text(w io.Writer, r *Report) error {
	if r.Started.IsZero() {
		return nil
	}
	s := new(screen)
	s.line("%s took %s and cost %s", r.Selection, r.Wall, format.Dollars(&r.Cost, r.IsFloor))
	section(s, "Critical path", r.CriticalPath.parts(), 5, func(p part) {
		share := float64(p.length) / float64(r.Wall)
		s.line("  %-7s %7s %3.0f%%  %s", p.kind, p.length, 100*share, strings.Repeat("█", int(share*barWidth+0.5)))
	})
	if len(r.Agents) > 1 {
		section(s, "Agents, by time on that path", r.Agents, shownRows+1, func(a Agent) {
			s.line("  %7s %9s  %s", a.CriticalPath.total(), dollars(a.Cost), a.Name)
		})
	}
	about := func(one Slice) string {
		name := one.Name
		if one.Category == timeline.LLM && !strings.Contains(name, ": ") {
			name += after(", in: ", one.Turn)
		}
		if len(r.Agents) > 1 {
			name = one.Agent + " ▸ " + name
		}
		return name
	}
	section(s, "Slowest", r.Slowest[:min(len(r.Slowest), shownRows)], shownRows, func(one Slice) { s.line("  %7s  %s", one.Seconds, about(one)) })
	section(s, "Dearest", r.Dearest[:min(len(r.Dearest), shownRows)], shownRows, func(one Slice) { s.line("  %7s  %s", dollars(one.Cost), about(one)) })
	edges := slices.SortedStableFunc(slices.Values(r.Handovers), func(a, b Edge) int {
		return cmp.Or(cmp.Compare(b.RewrittenTokens, a.RewrittenTokens), cmp.Compare(b.Count, a.Count))
	})
	section(s, "Handovers", edges, shownRows+1, func(e Edge) {
		expired := ""
		if e.RewrittenTokens > 0 {
			expired = fmt.Sprintf("; its cache expired: %s%s", format.Count(e.RewrittenTokens, "token"), costing(", ", e.RewriteCost))
		}
		s.line("  %s → %s ×%d, waited %s%s", e.From, e.To, e.Count, e.Wait, expired)
	})
	section(s, "Findings", eachKindFirst(r.Findings), shownFindings, func(f Finding) {
		first, rest, wraps := strings.Cut(ansi.Wrap(text.Clean(f.Text), width-15, ""), "\n")
		s.line("  %-11s  %s", f.Kind, first)
		if wraps {
			s.line("%15s%s", "", rest)
		}
	})
	if len(r.Findings) == 0 {
		s.WriteString("\nNo findings.\n")
	}
	_, err := io.WriteString(w, s.String())
	return err
}

// eachKindFirst orders findings so that many of one kind hide no other.
func eachKindFirst(findings []Finding) []Finding {
	var firsts, repeats []Finding
	for _, f := range findings {
		if slices.ContainsFunc(firsts, func(first Finding) bool { return first.Kind == f.Kind }) {
			repeats = append(repeats, f)
		} else {
			firsts = append(firsts, f)
		}
	}
	return append(firsts, repeats...)
}

type part struct {
	kind   string
	length Seconds
}

// parts leaves out the kinds that took no time.
func (t Times) parts() (parts []part) {
	for _, p := range []part{{Model, t.Model}, {Tool, t.Tool}, {Person, t.Person}, {Other, t.Other}, {Idle, t.Idle}} {
		if p.length > 0 {
			parts = append(parts, p)
		}
	}
	return parts
}
