package demo

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/ui/text"
)

// Banner says that none of it is real.
const Banner = "A simulated team: no model is called, and nothing is spent."

// showTime is how long the script takes at a terminal.
const showTime = 6 * time.Second

// Watch plays the past and then the team's script into a service's server. At a terminal
// it takes a few seconds, and draws the status as it goes; elsewhere it takes none.
func Watch(ctx context.Context, service api.Service, to Server, screen *os.File) error {
	err := PlayPast(ctx, to, time.Now())
	if err != nil {
		return err
	}
	if !text.CanRedraw(screen) {
		return Play(ctx, Options{Server: to})
	}
	fmt.Fprint(screen, ansi.SetModeAltScreenSaveCursor, ansi.HideCursor)
	defer fmt.Fprint(screen, ansi.ShowCursor, ansi.ResetModeAltScreenSaveCursor)
	return Play(ctx, Options{Server: to, Over: showTime, Show: func(at time.Time) {
		status, err := service.Status(ctx, api.Selection{Runs: []string{RunID}, At: api.MomentOf(at)})
		if err == nil { // A frame can be missed: the final status reports a fault.
			draw(screen, status)
		}
	}})
}

// draw shows as much of a past moment as fits, as if it were now.
func draw(screen *os.File, status *report.Status) {
	s := text.ScreenOf(screen)
	s.Now = status.At
	status.At = time.Time{}
	var frame strings.Builder
	_ = s.Print(&frame, s.Status(status)) // A builder takes all that is written.
	width, height, _ := term.GetSize(int(screen.Fd()))
	lines := strings.Split(Banner+"\n\n"+frame.String(), "\n")
	lines = lines[:min(len(lines), cmp.Or(height, 24))]
	for i, line := range lines {
		lines[i] = ansi.EraseEntireLine + ansi.Truncate(line, cmp.Or(width, 80), "…")
	}
	fmt.Fprint(screen, ansi.CursorHomePosition+strings.Join(lines, "\n")+ansi.EraseScreenBelow)
}

// Tour is commands, without hmz, that show what the simulated work holds.
var Tour = []string{
	"sessions",
	"show",
	"search refund.py",
	"cost --by project,branch",
	"tools",
	"explain",
	"diff --run simulated-nightly-43 --against-last 2",
}
