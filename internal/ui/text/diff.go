package text

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/model"
)

// Diff prints two pieces of work side by side, and the causes of the change in cost.
func Diff(w io.Writer, d *report.Diff) error {
	s := ScreenOf(w)
	heading := slices.Concat(
		s.Wrap(Faint.Of("Before  "), Bold, d.Before.Name+baselineClause(d.Baseline)),
		s.Wrap(Faint.Of("After   "), Bold, d.After.Name),
	)
	var verdict []Line
	if d.Gate != nil && d.Gate.Passed {
		verdict = []Line{Green.Of("Within the limits.")}
	}
	return s.Print(w, Paragraphs(
		heading,
		figuresGrid(d.Before, d.After).Lines(s.Width),
		s.under(Bold.Of("Why the cost changed"), causesGrid(d)),
		s.under(Bold.Of("Models"), modelsGrid(d.Before, d.After)),
		s.under(Bold.Of("CLIs"), clisGrid(d.Before, d.After)),
		verdict,
	))
}

func baselineClause(b *report.Baseline) string {
	if b == nil {
		return ""
	}
	if len(b.Runs) == 1 {
		return ", " + b.Runs[0].ID
	}
	return ", from " + b.Runs[0].ID + " to " + b.Runs[len(b.Runs)-1].ID
}

func figuresGrid(before, after *report.Side) *Grid {
	g := &Grid{Texts: 1}
	g.Add(Faint.Cells("", "BEFORE", "AFTER", "CHANGE")...)
	g.Add(Bold.Cells("cost", format.Dollars(&before.Cost, before.IsFloor), format.Dollars(&after.Cost, after.IsFloor),
		signed(after.Cost-before.Cost, exactDollars), percentChange(before.Cost, after.Cost))...)
	addFigure(g, "wall time", before.Wall, after.Wall, report.Seconds.String)
	was := before.CriticalPath
	is := after.CriticalPath
	addFigure(g, "  model", was.Model, is.Model, report.Seconds.String)
	addFigure(g, "  tool", was.Tool, is.Tool, report.Seconds.String)
	addFigure(g, "  person", was.Person, is.Person, report.Seconds.String)
	addFigure(g, "  other", was.Other, is.Other, report.Seconds.String)
	addFigure(g, "  idle", was.Idle, is.Idle, report.Seconds.String)
	addFigure(g, "turns", before.Turns, after.Turns, humanize.Comma)
	addFigure(g, "requests", before.Requests, after.Requests, humanize.Comma)
	addFigure(g, "tool calls", before.ToolCalls, after.ToolCalls, humanize.Comma)
	addFigure(g, "failed turns", before.FailedTurns, after.FailedTurns, humanize.Comma)
	addFigure(g, "failed requests", before.FailedRequests, after.FailedRequests, humanize.Comma)
	addFigure(g, "failed tool calls", before.FailedCalls, after.FailedCalls, humanize.Comma)
	addFigure(g, "failed commands", before.FailedCommands, after.FailedCommands, humanize.Comma)
	return g
}

// addFigure adds a row, unless the figure is zero on both sides.
func addFigure[N ~int64](g *Grid, name string, before, after N, write func(N) string) {
	if before != 0 || after != 0 {
		g.Add(Plain.Cells(name, write(before), write(after), signed(after-before, write), percentChange(before, after))...)
	}
}

func signed[N ~int64](change N, write func(N) string) string {
	switch {
	case change > 0:
		return "+" + write(change)
	case change < 0:
		return "-" + write(-change)
	}
	return ""
}

func percentChange[N ~int64](before, after N) string {
	if before == 0 || before == after {
		return ""
	}
	return fmt.Sprintf("%+.0f%%", 100*float64(after-before)/float64(before))
}

func exactDollars(cost model.Money) string { return format.Dollars(&cost, false) }

func causesGrid(d *report.Diff) *Grid {
	g := &Grid{Texts: 2}
	for _, cause := range d.Causes {
		name, measure := describeCause(cause.Cause)
		var figures string
		if measure != nil && d.Before.Requests > 0 && d.After.Requests > 0 {
			figures = measure(d.Before) + " → " + measure(d.After)
		}
		if cause.Cost != 0 {
			g.Add(Plain.Of(name), Faint.Of(figures), Plain.Of(signed(cause.Cost, exactDollars)))
		}
	}
	return g
}

// describeCause names a cause, and gives the figure of a side with requests that goes with it, if any does.
func describeCause(cause string) (name string, measure func(*report.Side) string) {
	switch cause {
	case analysis.CauseRequests:
		return "number of requests", func(s *report.Side) string { return humanize.Comma(s.Requests) }
	case analysis.CausePromptSize:
		return "prompt size", func(s *report.Side) string { return format.Compact(s.Tokens.Prompt() / s.Requests) }
	case analysis.CauseCacheMisses:
		return "cache misses", func(s *report.Side) string { return fmt.Sprintf("%.0f%%", 100*(1-s.CacheHitRate)) }
	case analysis.CauseOutput:
		return "output per request", func(s *report.Side) string { return format.Compact(s.Tokens.Output / s.Requests) }
	case analysis.CauseModel:
		return "model and its rates", nil
	}
	return "fees, and usage known only as totals", nil
}

func modelsGrid(before, after *report.Side) *Grid {
	cells := map[string]*[2]string{}
	for i, side := range []*report.Side{before, after} {
		for _, use := range side.Models {
			name := cmp.Or(use.Name, "unknown")
			cells[name] = cmp.Or(cells[name], new([2]string))
			cells[name][i] = format.Count(use.Requests, "request") + ", " + price(use.Price)
		}
	}
	return beforeAndAfter(cells)
}

func clisGrid(before, after *report.Side) *Grid {
	cells := map[string]*[2]string{}
	for i, side := range []*report.Side{before, after} {
		for _, cli := range side.CLIs {
			cells[cli.Name] = cmp.Or(cells[cli.Name], new([2]string))
			cells[cli.Name][i] = format.Join(", ", cells[cli.Name][i], cmp.Or(cli.Version, "version unknown"))
		}
	}
	return beforeAndAfter(cells)
}

// beforeAndAfter has a row for each name, with what each side has of it.
func beforeAndAfter(cells map[string]*[2]string) *Grid {
	g := &Grid{Texts: 4}
	for _, name := range slices.Sorted(maps.Keys(cells)) {
		g.Add(Plain.Of(name), Plain.Of(cmp.Or(cells[name][0], "-")), Faint.Of("→"), Plain.Of(cmp.Or(cells[name][1], "-")))
	}
	return g
}
