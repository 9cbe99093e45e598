package main

import (
	"context"
	"os"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/agent/setup"
	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/ui/text"
)

const (
	overviewPeriod = "7 days"
	overviewRows   = 5
)

// showOverview is what hmz does with no command.
func showOverview(cmd *cobra.Command, _ []string) error {
	return withConnection(cmd, func(c *connection) error {
		overview, err := overviewOf(cmd.Context(), c.service)
		if err != nil {
			return err
		}
		overview.Next = nextSteps(c.settings, overview)
		err = text.PrintOverview(os.Stdout, overview)
		printRemarks(overview.Cost)
		return err
	})
}

// overviewOf covers the last days or, if nothing was spent in them, all history.
func overviewOf(ctx context.Context, service api.Service) (o *text.Overview, err error) {
	o = &text.Overview{Period: "The last " + overviewPeriod, Rows: overviewRows}
	period := api.Selection{Everywhere: true, Start: overviewPeriod + " ago"}
	o.Cost, err = service.Cost(ctx, api.CostRequest{Selection: period, By: []string{"project"}})
	if err == nil && len(o.Cost.Rows) == 0 {
		o.Period = "All history"
		period.Start = ""
		o.Cost, err = service.Cost(ctx, api.CostRequest{Selection: period, By: []string{"project"}})
	}
	if err != nil {
		return nil, err
	}
	latest := api.SessionsRequest{Selection: period, Page: report.Page{Limit: overviewRows}}
	o.Sessions, err = service.Sessions(ctx, latest)
	if err != nil {
		return nil, err
	}
	o.Active, err = service.Status(ctx, api.Selection{Active: true})
	return o, err
}

func nextSteps(s *config.Settings, o *text.Overview) (steps []text.Step) {
	var unconnected []string
	for _, cli := range setup.CLIs {
		if _, found, err := cli.Inspect(s.Environment); err == nil && found.Hook == "" && cli.IsInstalled(s.Environment) {
			unconnected = append(unconnected, cli.Title)
		}
	}
	if len(unconnected) > 0 {
		purpose := "see when " + english.WordSeries(unconnected, "or") + " waits for you"
		steps = append(steps, text.Step{Command: "hmz setup", Purpose: purpose})
	}
	if o.Sessions.Total == 0 {
		steps = append(steps, text.Step{Command: "hmz demo", Purpose: "watch a simulated team"})
	} else {
		steps = append(steps,
			text.Step{Command: "hmz status --watch", Purpose: "follow the agents live"},
			text.Step{Command: "hmz explain", Purpose: "see where the latest run's time and money went"},
			text.Step{Command: "hmz collect", Purpose: "write that run as a Perfetto trace"},
		)
	}
	return append(steps, text.Step{Command: "hmz --help", Purpose: "list all commands"})
}
