package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/app"
	"github.com/hmz/hmz/internal/ui/text"
	"github.com/hmz/hmz/query"
)

func init() { commands = append(commands, traceCommand) }

// traceCommand keeps humanize's spelling of hmz collect.
func traceCommand() *cobra.Command {
	trace := &cobra.Command{
		Use: "trace", Short: "hmz trace collect is hmz collect", Hidden: true, Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usageError{errors.New("the command is hmz trace collect")}
		},
	}
	collect := collectCommand()
	collect.GroupID = ""
	trace.AddCommand(collect)
	return trace
}

// preferNewestRun settles a run's prefix that fits several, as humanize does. Its
// ids begin with their time, so a day stands for that day's last run.
func preferNewestRun(ctx context.Context, a *app.App, q url.Values) error {
	for i, prefix := range q["run"] {
		prefix = strings.TrimSpace(prefix)
		if _, err := app.Runs.Read(ctx, a, url.Values{"run": {prefix}}); !errors.Is(err, query.ErrInvalid) {
			continue // Any other failure is met again, and reported, by the trace.
		}
		all, err := app.Runs.Read(ctx, a, url.Values{"everywhere": {"true"}})
		if err != nil {
			return err
		}
		if newest := slices.IndexFunc(all.Runs, func(run report.Run) bool { return strings.HasPrefix(run.ID, prefix) }); newest >= 0 {
			q["run"][i] = all.Runs[newest].ID
			fmt.Fprintf(os.Stderr, "hmz: several runs start with %q; %s is the newest\n", prefix, text.Clean(q["run"][i]))
		}
	}
	return nil
}
