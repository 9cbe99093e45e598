package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/agent/doctor"
	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/config"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Say what is configured, what has arrived and what is missing",
		GroupID: groupRecord,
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

// serverInspectionTimeout keeps a server that hangs from hanging hmz doctor.
const serverInspectionTimeout = 30 * time.Second

func inspector(s *config.Settings) doctor.Inspector {
	return func(ctx context.Context, request api.ArrivalsRequest) (doctor.Inspection, error) {
		var found doctor.Inspection
		c, err := connect(ctx, s)
		if err != nil {
			return found, err
		}
		if c.backend == nil {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, serverInspectionTimeout)
			defer cancel()
		}

		arrivals, err := c.service.Arrivals(ctx, request)
		if err == nil {
			found.Producers = arrivals.Producers
		}
		if c.backend != nil {
			found.Unreadable = c.backend.collector.Unreadable()
			found.Unwritable = c.backend.store.Ping(ctx)
		}
		return found, errors.Join(err, c.close())
	}
}
