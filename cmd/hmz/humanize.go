package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
)

// traceCommand keeps humanize's spelling of hmz collect.
func traceCommand() *cobra.Command {
	trace := &cobra.Command{
		Use:    "trace",
		Short:  "hmz trace collect is hmz collect",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usageError{errors.New("the command is hmz trace collect")}
		},
	}
	collect := collectCommand()
	collect.GroupID = ""
	trace.AddCommand(collect)
	return trace
}

// preferNewestRuns replaces each prefix that fits several runs with the id of the newest, as humanize
// does. Its ids begin with their time, so a day stands for that day's last run.
func preferNewestRuns(ctx context.Context, service api.Service, prefixes []string) ([]string, error) {
	chosen := slices.Clone(prefixes)
	for i, prefix := range prefixes {
		_, err := service.Runs(ctx, api.RunsRequest{Selection: api.Selection{Runs: []string{prefix}}})
		if !errors.Is(err, api.ErrInvalid) {
			continue // Any other failure is met again, and reported, by the trace.
		}
		all, err := service.Runs(ctx, api.RunsRequest{})
		if err != nil {
			return nil, err
		}
		newest := slices.IndexFunc(all.Runs, func(run report.Run) bool { return strings.HasPrefix(run.ID, prefix) })
		if newest >= 0 {
			chosen[i] = all.Runs[newest].ID
			printNote(fmt.Sprintf("several runs start with %q; %s is the newest", prefix, chosen[i]))
		}
	}
	return chosen, nil
}
