package text

import (
	"cmp"
	"io"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/format"
)

// Runs prints a line for each run.
func Runs(w io.Writer, runs *report.Runs) error {
	s := ScreenOf(w)
	return s.unbounded().Print(w, s.Runs(runs.Runs))
}

// Runs is a table of runs. A narrow screen loses columns, but no part of an id.
func (s Screen) Runs(runs []report.Run) []Line {
	if len(runs) == 0 {
		return nil
	}

	// The columns that can give way.
	const (
		started   = 1
		workspace = 3
		about     = 4
		length    = 5
		agents    = 6
		turns     = 7
	)

	g := Grid{Texts: 5}
	g.Add(Faint.Cells("RUN", "STARTED", "STATE", "WORKSPACE", "ABOUT", "LENGTH", "AGENTS", "TURNS", "COST")...)
	for _, r := range runs {
		g.Add(
			Plain.Of(r.ID),
			Plain.Of(r.Started.In(s.Now.Location()).Format(format.DateMinute)),
			StyleOf(r.State).Of(stateWord(r.State, r.ExitCode)),
			Plain.Of(cmp.Or(s.Tilde(r.Workspace), "-")),
			aboutRun(&r),
			Plain.Of(format.Length(r.LastSeen.Sub(r.Started))),
			Plain.Of(strconv.Itoa(len(r.Agents))),
			Plain.Of(humanize.Comma(r.Turns)),
			Plain.Of(format.Dollars(r.Cost, r.IsFloor)),
		)
	}

	// Each step of narrowing is taken only if the table is still too wide.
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
	narrow(length, drop)
	return g.Lines(0)
}

// aboutRun is a run's title, after its users if it has any.
func aboutRun(r *report.Run) Line {
	if len(r.Users) == 0 {
		return Plain.Of(cmp.Or(r.Title, "-"))
	}
	return Join(": ", Magenta.Of(strings.Join(r.Users, ", ")), Plain.Of(r.Title))
}
