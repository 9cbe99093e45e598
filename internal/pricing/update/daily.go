package update

import (
	"context"
	"log/slog"
	"os"
	"time"
)

const (
	checkInterval = time.Minute
	retryDelay    = time.Hour
	maxAge        = 24 * time.Hour
)

// Daily updates the user's copy whenever it is a day old and wanted says so, until the context ends.
// wanted also gives the places to read, which are the PublicSources if there are none.
func Daily(ctx context.Context, file string, wanted func() (places []string, on bool), log *slog.Logger) {
	for {
		wait := checkInterval
		if places, on := wanted(); on && isDue(file) {
			report, err := Run(ctx, file, places, time.Now())
			if err == nil {
				log.Info("updated the prices", "changes", len(report.Changes))
			} else if ctx.Err() == nil {
				log.Warn("cannot update the prices", "error", err)
			}
			wait = retryDelay
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}

func isDue(file string) bool {
	info, err := os.Stat(file)
	return err != nil || time.Since(info.ModTime()).Abs() >= maxAge
}
