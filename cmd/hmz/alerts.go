package main

import (
	"context"

	"github.com/hmz/hmz/internal/alert"
	"github.com/hmz/hmz/internal/app"
	"github.com/hmz/hmz/internal/server"
)

func init() {
	equipment = append(equipment, func(a *app.App) { a.Alerts = alert.New(a).Of })
	services = append(services, func(s *server.Server, ingestOnly bool) error {
		if monitor := alert.New(s.App); !ingestOnly {
			s.Go(func(ctx context.Context) error { return monitor.Notify(ctx, s.Log) })
			s.Go(func(ctx context.Context) error { return monitor.Enforce(ctx, s.Log) })
		}
		return nil
	})
}
