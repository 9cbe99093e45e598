package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/agent/hook"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/ui/statusline"
	"github.com/hmz/hmz/internal/ui/text"
)

// statuslineTimeout is the longest that a status line waits for stdin, or for the store.
const statuslineTimeout = 250 * time.Millisecond

type statuslineFlags struct {
	preset, format, wrap string
	segments             []string
	fresh                bool
}

func statuslineCommand() *cobra.Command {
	var f statuslineFlags
	cmd := selecting(&cobra.Command{
		Use:   "statusline [WORKSPACE]",
		Short: "One line for Claude Code's statusLine, tmux or a shell prompt",
		Long: "Prints one line at once, from Claude Code's JSON on stdin, if there is any, and from what hmz\n" +
			"has recorded. Figures that take long to read are refreshed in the background for the next call.",
		Example: "  hmz statusline --preset full --fresh\n  hmz statusline --format tmux --segments agents,token_rate,cost",
		RunE:    f.run,
	})
	flags := cmd.Flags()
	flags.StringVar(&f.preset, "preset", "", "the segments of `NAME`: "+strings.Join(statusline.Presets(), ", "))
	flags.StringSliceVar(&f.segments, "segments", nil, "show a `LIST` of: "+strings.Join(statusline.Segments(), ", "))
	flags.StringVar(&f.format, "format", "", "write `FORMAT`: plain, ansi, tmux or zsh (default ansi on a terminal, else plain)")
	flags.BoolVar(&f.fresh, "fresh", false, "wait for fresh figures")
	flags.StringVar(&f.wrap, "wrap", "", "only record the plan's limits, and show the line of this `COMMAND`")
	cmd.MarkFlagsMutuallyExclusive("preset", "segments")
	cmd.MarkFlagsMutuallyExclusive("format", "json")
	return cmd
}

// run fails only for its flags. Any other problem is told in the line.
func (f *statuslineFlags) run(cmd *cobra.Command, args []string) error {
	format := statusline.Formats[cmp.Or(f.format, "ansi")]
	names, err := statusline.Choose(f.preset, f.segments)
	if format == nil {
		err = fmt.Errorf("--format is one of %s", strings.Join(slices.Sorted(maps.Keys(statusline.Formats)), ", "))
	}
	if err != nil {
		return usageError{err}
	}
	if !text.AllowsColour(os.Getenv) && f.format == "ansi" || f.format == "" && !text.ScreenOf(os.Stdout).Colour {
		format = statusline.Formats["plain"]
	}
	line := &statusline.Line{Recorded: func() statusline.Figures { return statusline.Figures{Taken: time.Now()} }}
	var inputErr, namesErr error
	// tmux leaves stdin open and says nothing, and a prompt's stdin is its shell's.
	if f.format != "tmux" && f.format != "zsh" && !term.IsTerminal(int(os.Stdin.Fd())) {
		line.Input, inputErr = statusline.ReadInput(os.Stdin, statuslineTimeout)
	}
	s, settingsErr := loadSettings(cmd)
	if settingsErr == nil {
		if reading, isNews := statusline.NewReading(s.Home, line.Input, time.Now()); isNews {
			_ = hook.StartRecorder(recorderOf(cmd, hook.Claude), []statusline.Reading{reading}) // The next one makes up for it.
		}
	}
	if f.wrap != "" {
		return runWrapped(cmd.Context(), f.wrap, line.Input)
	}
	if settingsErr != nil {
		s = &config.Settings{Environment: config.Environment{Getenv: os.Getenv}}
	} else if err := f.record(cmd, args, s, line); err != nil {
		return err
	}
	if f.preset == "" && len(f.segments) == 0 {
		names, namesErr = statusline.Choose(s.Statusline.Preset, s.Statusline.Segments)
	}
	line.Settings = s
	line.Now = time.Now()
	if wantsJSON(cmd) {
		return writeJSON(os.Stdout, line.JSON(names, inputErr, settingsErr, namesErr))
	}
	_, err = fmt.Println(format(line.Join(names, inputErr, settingsErr, namesErr)))
	return err
}

// record gives a line the figures of the session on stdin, or else of the selection.
func (f *statuslineFlags) record(cmd *cobra.Command, args []string, s *config.Settings, line *statusline.Line) error {
	selection, err := selectionOf(cmd, args, s)
	if err != nil {
		return err
	}
	line.Folder = cmp.Or(selection.Workspace, s.Here)
	if id := line.Input.Session(); id != "" && !selection.NamesWork() && !selection.All {
		selection = api.Selection{Sessions: []string{id}}
	}

	cache := statusline.Cache{
		Settings:  s,
		Connect:   connector(s),
		Selection: selection,
		Input:     line.Input,
		CPU:       statusline.ProcessCPU,
		Timeout:   statuslineTimeout,
	}
	if f.fresh {
		figures := cache.Refresh(cmd.Context())
		line.Recorded = func() statusline.Figures { return figures }
		return nil
	}
	line.Recorded = func() statusline.Figures {
		self, err := os.Executable()
		refresh := exec.Command(self, slices.Insert(slices.Clone(os.Args[1:]), flagsEnd(os.Args[1:]), "--fresh")...)
		refresh.Err = errors.Join(err, refresh.Err)
		return cache.Read(cmd.Context(), refresh)
	}
	return nil
}

// runWrapped runs the user's own status line as Claude Code would have, and exits as it does.
func runWrapped(ctx context.Context, command string, in statusline.Input) error {
	own := exec.CommandContext(ctx, "sh", "-c", command)
	if own.Err != nil && runtime.GOOS == "windows" {
		own = exec.CommandContext(ctx, "powershell", "-NoProfile", "-Command", command)
	}
	own.Stdin = bytes.NewReader(append(in, '\n'))
	own.Stdout = os.Stdout
	own.Stderr = os.Stderr
	err := own.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exitCode(max(exit.ExitCode(), 1))
	}
	return err
}

// flagsEnd is where another flag would come last.
func flagsEnd(args []string) int { return slices.Index(append(slices.Clone(args), "--"), "--") }

func connector(s *config.Settings) api.Connector {
	return func(ctx context.Context) (api.Service, func() error, error) {
		c, err := connect(ctx, s)
		if err != nil {
			return nil, nil, err
		}
		return c.service, c.close, nil
	}
}
