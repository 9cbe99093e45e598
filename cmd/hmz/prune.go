package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/timeparse"
)

// pruneFlags are those of hmz prune.
type pruneFlags struct {
	before                   string
	keepCosts, dryRun, force bool
}

func pruneCommand() *cobra.Command {
	var f pruneFlags
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Free the disk of old work, or only of its text",
		Long: "Prune removes each session, with its subagents and forks, that has been silent since a time.\n" +
			"Without --before it applies [retention] in config.toml, as hmz serve does by itself.\n" +
			"Traces that were saved in the data folder before that time go too.\n" +
			"The agents' own files stay, and what was pruned is not imported from them again.",
		Example: "  hmz prune --before \"30 days ago\" --keep-costs\n  hmz prune --before 2026-01-01 --dry-run",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withBackend(cmd, func(b *backend) error { return f.prune(cmd, b) })
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.before, "before", "", "prune what has been silent since this `TIME`")
	flags.BoolVar(&f.keepCosts, "keep-costs", false, "remove only text, such as prompts, titles and tools' output: every total stays")
	flags.BoolVar(&f.dryRun, "dry-run", false, "count, and remove nothing")
	flags.BoolVar(&f.force, "force", false, "allow a time within the last day")
	return cmd
}

func (f *pruneFlags) prune(cmd *cobra.Command, b *backend) error {
	s := b.settings.Current()
	due, err := f.prunings(cmd, s, time.Now())
	if err != nil {
		return err
	}

	if s.ImportsTranscripts() { // Or the next report would store what is as old.
		if _, err := b.collector.Import(cmd.Context(), collector.ImportRequest{}); err != nil {
			printWarning("transcripts that are yet to be read are not pruned: " + err.Error())
		}
	}
	for _, pruning := range due {
		pruning.KeepCosts = pruning.KeepCosts || f.keepCosts
		pruning.DryRun = f.dryRun
		pruned, err := b.prune(cmd.Context(), pruning, printWarning)
		if err != nil {
			return err
		}
		reportPruned(cmd.OutOrStdout(), pruning, pruned)
	}
	return nil
}

// prune removes old work. It goes on if the ids of runs cannot be kept, since the disk may be full.
func (b *backend) prune(ctx context.Context, pruning storage.Pruning, warn func(string)) (storage.Pruned, error) {
	if err := b.reader.KeepIDs(ctx, pruning); err != nil {
		warn("a run that loses its start may lose its id: " + err.Error())
	}
	if !pruning.DryRun {
		if err := pruneTraces(filepath.Join(b.settings.Current().Home, tracesFolder), pruning.Before); err != nil {
			warn("old traces are left: " + err.Error())
		}
	}
	return b.collector.Prune(ctx, pruning)
}

// pruneTraces removes the traces that hmz put in a folder before a moment, since they hold text that is as old.
func pruneTraces(folder string, before model.Time) error {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		info, infoErr := entry.Info()
		if infoErr == nil && filepath.Ext(entry.Name()) == traceExtension && model.TimeOf(info.ModTime()) < before {
			err = errors.Join(err, os.Remove(filepath.Join(folder, entry.Name())))
		}
	}
	return err
}

// prunings are what --before asks for, or else the retention in the settings.
func (f *pruneFlags) prunings(cmd *cobra.Command, s *config.Settings, now time.Time) ([]storage.Pruning, error) {
	if !cmd.Flags().Changed("before") {
		due := retentionOf(s).Prunings(now)
		if len(due) == 0 {
			return nil, usageError{errors.New("say what to prune with --before, or with [retention] in " + s.File())}
		}
		return due, nil
	}

	at, _, err := timeparse.Parse(f.before, now)
	if err != nil {
		return nil, usageError{fmt.Errorf("--before: %w", err)}
	}
	if now.Sub(at) < timeparse.Day && !f.force && !f.dryRun {
		return nil, usageError{fmt.Errorf("--before %s is %s, which leaves less than a day of work: add --force if you mean it",
			f.before, at.Format(time.DateTime))}
	}
	return []storage.Pruning{{Before: model.TimeOf(at)}}, nil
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
	since := pruning.Before.UTC().Local().Format(format.DateMinute)
	_, _ = fmt.Fprintf(w, "%s%s silent since %s%s.\n", did, format.Count(pruned.Trees, "session tree"), since, freed)
}
