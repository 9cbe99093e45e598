package terminal

import (
	"io"
	"strconv"

	"github.com/charmbracelet/x/ansi"

	"github.com/hmz/hmz/internal/reading"
)

// Runs prints a line for each run.
func Runs(w io.Writer, runs *reading.Runs) error {
	if len(runs.Runs) == 0 {
		return nil
	}
	t := table{texts: 4}
	t.add("RUN", "STARTED", "STATE", "ABOUT", "LENGTH", "AGENTS", "TURNS", "COST")
	for _, r := range runs.Runs {
		t.add(r.ID, r.Started.Local().Format("2006-01-02 15:04"), string(r.State), ansi.Truncate(Clean(r.Title), 32, "…"),
			Length(r.LastSeen.Sub(r.Started)), strconv.Itoa(len(r.Agents)), strconv.FormatInt(r.Turns, 10), Dollars(r.Cost, r.IsFloor))
	}
	return t.write(w)
}
