package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/app"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/server"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/maintenance"
	"github.com/hmz/hmz/internal/timeparse"
	"github.com/hmz/hmz/internal/ui/text"
)

func init() {
	commands = append(commands, pruneCommand)
	services = append(services, func(s *server.Server, _ bool) error {
		s.Go(func(ctx context.Context) error {
			due := func(now time.Time) []storage.Pruning { return app.RetentionOf(s.App.Live.Current()).Prunings(now) }
			maintenance.Run(ctx, maintenance.Job{Compact: s.App.Store.Compact, Prune: s.App.Collector.Prune, Due: due}, s.Log)
			return nil
		})
		return nil
	})
}

func pruneCommand() *cobra.Command {
	var before string
	var keepCosts, dryRun, force bool
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Free the disk of old work, or only of its text",
		Long: "Prune removes each session, with its subagents and forks, that has been silent since a time.\n" +
			"Without --before it applies [retention] in config.toml, as hmz serve does by itself.\n" +
			"The agents' own files stay, and what was pruned is not imported from them again.",
		Example: "  hmz prune --before \"30 days ago\" --keep-costs\n  hmz prune --before 2026-01-01 --dry-run",
		GroupID: groupAct, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withStore(cmd, func(a *app.App) error {
				due := app.RetentionOf(a.Settings).Prunings(a.Now())
				if cmd.Flags().Changed("before") {
					at, _, err := timeparse.Parse(before, a.Now())
					if err != nil {
						return usageError{fmt.Errorf("--before: %w", err)}
					}
					if a.Now().Sub(at) < timeparse.Day && !force && !dryRun {
						return usageError{fmt.Errorf("--before %s is %s, which leaves less than a day of work: add --force if you mean it", before, at.Format(time.DateTime))}
					}
					due = []storage.Pruning{{Before: at.UnixNano()}}
				}
				if len(due) == 0 {
					return usageError{errors.New("say what to prune with --before, or with [retention] in " + a.Settings.File())}
				}
				if a.TakesTranscripts() { // Or the next reading would store what is as old.
					if _, err := a.Collector.Import(cmd.Context(), collector.ImportRequest{}); err != nil {
						fmt.Fprintln(os.Stderr, "warning: transcripts that are yet to be read are not pruned:", text.Clean(err.Error()))
					}
				}
				for _, pruning := range due {
					pruning.KeepCosts = pruning.KeepCosts || keepCosts
					pruning.DryRun = dryRun
					pruned, err := a.Collector.Prune(cmd.Context(), pruning)
					if err != nil {
						return err
					}
					reportPruned(cmd.OutOrStdout(), pruning, pruned)
				}
				return nil
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&before, "before", "", "prune what has been silent since this `TIME`")
	flags.BoolVar(&keepCosts, "keep-costs", false, "remove only text, such as prompts, titles and tools' output: every total stays")
	flags.BoolVar(&dryRun, "dry-run", false, "count, and remove nothing")
	flags.BoolVar(&force, "force", false, "allow a time within the last day")
	return cmd
}

func reportPruned(w io.Writer, pruning storage.Pruning, pruned storage.Pruned) {
	did := "Removed "
	freed := ""
	if pruning.DryRun {
		did = "Would remove "
	}
	if pruning.KeepCosts {
		did += "the text of "
	}
	if pruned.Freed > 0 {
		freed = ", which freed " + humanize.Bytes(uint64(pruned.Freed))
	}
	_, _ = fmt.Fprintf(w, "%s%s silent since %s%s.\n", did, format.Count(pruned.Trees, "session tree"), time.Unix(0, pruning.Before).Format("2006-01-02 15:04"), freed)
}
