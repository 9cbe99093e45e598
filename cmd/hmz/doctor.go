package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/agent/doctor"
	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/sqlite"
	"github.com/hmz/hmz/internal/team"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Say what is set up, what has arrived, and what is wrong",
		Example: "  hmz doctor",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := loadSettings(cmd)
			if err != nil {
				return err
			}
			report := doctor.Examine(cmd.Context(), s, inspector(s))
			if err := show(cmd, report, doctor.Print); err != nil || report.Problems == 0 {
				return err
			}
			return exitCode(1)
		},
	}
	cmd.Flags().Bool("json", false, "print JSON")
	return cmd
}

func inspector(s *config.Settings) doctor.Inspector {
	return func(ctx context.Context, request api.ArrivalsRequest) (doctor.Inspection, error) {
		var found doctor.Inspection
		c, err := connectToStore(ctx, s, "")
		if sqlite.IsDamaged(err) {
			found.Checked.Faults = []string{err.Error()}
		}
		if err != nil {
			return found, err
		}

		found, checkErr := checkAndRepair(ctx, c.backend)
		if len(found.Checked.Faults) > 0 { // An import would write to it, which may make it worse.
			return found, errors.Join(errors.New("the store is damaged"), c.close())
		}

		arrivals, err := c.service.Arrivals(ctx, request)
		if err == nil {
			found.Producers = arrivals.Producers
			found.Skipped = arrivals.Skipped
			found.Prices, err = c.service.Prices(ctx, api.PricesRequest{Selection: request.Selection})
		}
		if err == nil {
			found.Files, err = c.backend.collector.Found(ctx)
		}
		found.Unreadable = c.backend.collector.Unreadable()
		found.Unwritable = c.backend.store.Ping(ctx)
		found.Backlogs = map[string]*team.Backlog{}
		for _, to := range team.Destinations(s) {
			if err == nil && found.Unwritable == nil {
				found.Backlogs[to.URL], err = c.backend.sender().Backlog(ctx, &to)
			}
		}
		return found, errors.Join(cmp.Or(checkErr, err), c.close())
	}
}

// checkAndRepair reads all of the store, and has the files of any damaged blocks read again.
func checkAndRepair(ctx context.Context, b *backend) (doctor.Inspection, error) {
	before, err := b.store.Check(ctx)
	found := doctor.Inspection{Checked: before}
	if err != nil {
		return doctor.Inspection{}, fmt.Errorf("cannot read all of it: %w", err)
	}
	if len(before.Damaged) == 0 || len(before.Faults) > 0 {
		return found, nil
	}

	var streams []storage.ID
	for _, damage := range before.Damaged {
		streams = append(streams, damage.Stream)
	}
	if err := b.collector.Repair(ctx, streams); err != nil {
		return found, fmt.Errorf("cannot repair it: %w", err)
	}
	after, err := b.store.Check(ctx)
	if err != nil {
		return found, fmt.Errorf("cannot read all of it: %w", err)
	}
	return doctor.Inspection{Checked: after, Repaired: before.DamagedBlocks() - after.DamagedBlocks()}, nil
}
