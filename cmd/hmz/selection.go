package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/timeparse"
)

// flagSynonyms are the other names that some flags go by.
var flagSynonyms = map[string]string{"cycle": "run", "since": "start", "until": "end"}

// selecting gives a command the usual selection, and --json.
func selecting(cmd *cobra.Command) *cobra.Command {
	cmd.Args = cobra.MaximumNArgs(1)
	flags := cmd.Flags()
	flags.StringArray("run", nil, "the run whose id starts with `PREFIX`; may be repeated (also --cycle)")
	flags.StringSlice("session", nil, "the sessions whose ids start with `A,B`, and their subagents")
	flags.Bool("all", false, "every session of the workspace")
	flags.BoolP("everywhere", "A", false, "everything stored")
	flags.Bool("active", false, "every run that is going on, anywhere")
	flags.StringArray("agent", nil, "only the agent of this `NAME`; may be repeated")
	flags.StringArray("project", nil, "only the project of this `NAME`, whole or its last part; may be repeated")
	flags.StringArray("branch", nil, "only the branch of this `NAME`; may be repeated")
	flags.StringArray("user", nil, "on a team's server, only the work of the user of this `NAME`; may be repeated")
	flags.StringArray("label", nil, "only work whose resource has this `KEY=VALUE`; may be repeated")
	flags.String("start", "", "from `TIME`: RFC 3339, 2026-12-24, 6pm, 2h, \"last week\" (also --since)")
	flags.String("end", "", "up to `TIME`; a date means the whole day (also --until)")
	flags.Bool("json", false, "print JSON")
	addTeamFlag(cmd)
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(cmp.Or(flagSynonyms[name], name))
	})
	return cmd
}

const aboutThisMachine = "here"

// selectingHere is selecting for a command that is about this machine, whatever the setting server says.
func selectingHere(cmd *cobra.Command) *cobra.Command {
	cmd.Annotations = map[string]string{aboutThisMachine: "true"}
	return selecting(cmd)
}

// selectionOf reads the selection from a command line.
func selectionOf(cmd *cobra.Command, args []string, s *config.Settings) (api.Selection, error) {
	flags := flagReader{flags: cmd.Flags()}
	selection := api.Selection{
		Here:       realPath(s.Here),
		All:        flags.isOn("all"),
		Runs:       flags.list("run"),
		Sessions:   flags.list("session"),
		Active:     flags.isOn("active"),
		Everywhere: flags.isOn("everywhere"),
		Agents:     flags.list("agent"),
		Projects:   flags.list("project"),
		Branches:   flags.list("branch"),
		Users:      flags.list("user"),
		Labels:     flags.list("label"),
		Start:      api.Moment(flags.text("start")),
		End:        api.Moment(flags.text("end")),
		At:         api.Moment(flags.text("at")),
	}
	if len(args) > 0 {
		selection.Workspace = args[0]
		if !model.IsWindowsPath(args[0]) || filepath.IsAbs(args[0]) { // Otherwise it is another system's.
			selection.Workspace = realPath(s.Path(args[0]))
		}
	}
	for i, project := range selection.Projects {
		selection.Projects[i] = absoluteIfLocal(project, s)
	}
	if s.Server != "" {
		selection.Zone = timeparse.LocalZone(s.Getenv("TZ"), time.Now())
	}
	if slices.ContainsFunc(selection.Runs, isBlank) {
		return selection, emptyFlagError("run")
	}

	if flags.isOn("team") && cmd.Name() == "status" && !selection.NamesWork() && !selection.All {
		selection.Active = true // The folder of whoever asks says nothing of the others' work.
	}

	var windowErr error
	if window := flags.text("window"); window != "" {
		selection.Window, windowErr = api.ParseWindow(window)
	}
	return selection.Trimmed(), cmp.Or(flags.err, windowErr)
}

// realPath is a folder as agents record it. One that is not on this machine stays as it is.
func realPath(folder string) string {
	if real, err := filepath.EvalSymlinks(folder); err == nil {
		return real
	}
	return folder
}

// absoluteIfLocal resolves a name that is plainly a path from the working folder or the home, as ./x and ~/x are.
func absoluteIfLocal(name string, s *config.Settings) string {
	first, _, _ := strings.Cut(filepath.ToSlash(name), "/")
	if first == "." || first == ".." || first == "~" {
		return realPath(s.Path(name))
	}
	return name
}

// withSelection runs a command on the store or the server, with its selection.
func withSelection(cmd *cobra.Command, args []string, do func(*connection, api.Selection) error) error {
	s, err := loadSettings(cmd)
	if err != nil {
		return err
	}
	selection, err := selectionOf(cmd, args, s)
	if err != nil {
		return err
	}
	open := connect
	if cmd.Annotations[aboutThisMachine] != "" {
		open = connectHere
	}
	c, err := open(cmd.Context(), s)
	if err != nil {
		return err
	}
	return errors.Join(do(c, selection), c.close())
}

// printReport is the RunE of a command that asks for one report and prints it.
func printReport[T any](
	ask func(api.Service, context.Context, api.Selection) (*T, error),
	printText func(io.Writer, *T) error,
) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		return withSelection(cmd, args, func(c *connection, selection api.Selection) error {
			result, err := ask(c.service, cmd.Context(), selection)
			if err != nil {
				return err
			}
			return show(cmd, result, printText)
		})
	}
}

// printPage is printReport for a command that has page flags.
func printPage[T any](
	ask func(api.Service, context.Context, api.Selection, report.Page) (*T, error),
	printText func(io.Writer, *T) error,
) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		flags := flagReader{flags: cmd.Flags()}
		page := flags.page()
		if flags.err != nil {
			return flags.err
		}
		askForPage := func(service api.Service, ctx context.Context, selection api.Selection) (*T, error) {
			return ask(service, ctx, selection, page)
		}
		return printReport(askForPage, printText)(cmd, args)
	}
}
