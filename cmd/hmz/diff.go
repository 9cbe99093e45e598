package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/ui/text"
)

func diffCommand() *cobra.Command {
	cmd := selecting(&cobra.Command{
		Use:   "diff BEFORE AFTER [WORKSPACE]",
		Short: "Compare two runs, sessions or days, and say why they differ",
		Long: "BEFORE and AFTER are each a run's id, a session's id or a day. Write run:ID, session:ID or\n" +
			"day:DATE where that is in doubt. With --against-last, diff compares one run with the median\n" +
			"of earlier runs whose ids have the same prefix.",
		Example: "  hmz diff yesterday today\n" +
			"  hmz diff nightly-41 nightly-42\n" +
			"  hmz diff --run nightly-42 --against-last 5 --max-increase 20",
		RunE: runDiff,
	})
	cmd.Args = cobra.MaximumNArgs(3)
	flags := cmd.Flags()
	flags.String("against-last", "", "compare the run with the median of the `N` before it")
	flags.String("prefix", "", "what the ids of those runs start with (default: the run's id up to its number)")
	flags.String("max-increase", "", "exit 1 if the cost rose by more than `PERCENT`")
	flags.String("max-slowdown", "", "exit 1 if the wall time rose by more than `PERCENT`")
	return cmd
}

func runDiff(cmd *cobra.Command, args []string) error {
	flags := flagReader{flags: cmd.Flags()}
	last := flags.count("against-last", 1)
	request := api.DiffRequest{
		AgainstLast: last,
		Prefix:      flags.text("prefix"),
		Limits:      report.Increases{Cost: flags.percent("max-increase"), Wall: flags.percent("max-slowdown")},
	}
	switch {
	case flags.err != nil:
		return flags.err
	case last == 0 && len(args) < 2:
		return usageError{errors.New("diff takes BEFORE and AFTER, or --run RUN --against-last N")}
	case last > 0 && len(args) > 0:
		return usageError{errors.New("--against-last takes no BEFORE or AFTER: name the run with --run")}
	case last == 0:
		request.Before = args[0]
		request.After = args[1]
		args = args[2:]
	}
	return withSelection(cmd, args, func(c *connection, selection api.Selection) error {
		request.Selection = selection
		diff, err := c.service.Diff(cmd.Context(), request)
		if err != nil {
			return err
		}
		return errors.Join(show(cmd, diff, text.Diff), diff.Check())
	})
}
