package text

import (
	"cmp"
	"io"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/format"
)

// Runs prints a line for each run.
func Runs(w io.Writer, runs *report.Runs) error {
	s := ScreenOf(w)
	return s.uncut().Print(w, s.Runs(runs.Runs))
}

// Runs is a table of runs. A narrow screen loses columns, but no part of an id.
func (s Screen) Runs(runs []report.Run) []Line {
	if len(runs) == 0 {
		return nil
	}
	const started, workspace, about, agents, turns = 1, 3, 4, 6, 7
	g := Grid{Texts: 5}
	g.Add(Faint.Cells("RUN", "STARTED", "STATE", "WORKSPACE", "ABOUT", "LENGTH", "AGENTS", "TURNS", "COST")...)
	for _, r := range runs {
		g.Add(append([]Line{Plain.Of(r.ID), Plain.Of(r.Started.In(s.Now.Location()).Format("2006-01-02 15:04")), StyleOf(r.State).Of(stateWord(r.State, r.ExitCode))},
			Plain.Cells(cmp.Or(s.Tilde(r.Workspace), "-"), cmp.Or(r.Title, "-"), format.Length(r.LastSeen.Sub(r.Started)),
				strconv.Itoa(len(r.Agents)), humanize.Comma(r.Turns), format.Dollars(r.Cost, r.IsFloor))...)...)
	}
	narrow := func(column int, change func(row int, cell Line) Line) {
		if g.fits(s.Width) {
			return
		}
		for i, row := range g.rows {
			row[column] = change(i, row[column])
		}
	}
	drop := func(int, Line) Line { return nil }
	narrow(about, func(_ int, cell Line) Line { return cell.Cut(40) })
	narrow(workspace, drop)
	narrow(started, func(row int, cell Line) Line {
		if row == 0 {
			return cell
		}
		return Plain.Of(format.Age(s.Now.Sub(runs[row-1].Started)) + " ago")
	})
	narrow(agents, drop)
	widths, total := g.widths()
	narrow(about, func(_ int, cell Line) Line { return cell.Cut(max(widths[about]-total+s.Width, narrowest)) })
	narrow(turns, drop)
	narrow(about, drop)
	return g.Lines(0)
}
