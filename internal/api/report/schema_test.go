package report_test

import (
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/app"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

func TestReadingsHoldToTheirSchemas(t *testing.T) {
	full := ledger(t)
	busy(full)
	full.Log(run, Turn("1", "actor", "a", 0, 0), "hmz.task", 7, Attrs{"hmz.task.id": "w", "hmz.task.type": "workflow", "hmz.task.status": "running"})
	for _, m := range []*Machine{New(t), full} {
		for _, second := range []float64{17, 160, 301, 1e6} {
			at := "at=" + Stamp(second)
			HoldToSchema(t, "status", m.Status(at))
			HoldToSchema(t, "runs", Read(m, app.Runs, at))
			HoldToSchema(t, "stats", Read(m, app.Stats, at))
			HoldToSchema(t, "feed", Read(m, app.Feed, at))
			HoldToSchema(t, "cost", Read(m, app.Cost, at, "requests=true", "by="+strings.Join(report.DimensionNames(), ",")))
		}
	}
	collected, err := full.Collect(t.Context(), Query(), "")
	if err != nil {
		t.Fatal(err)
	}
	HoldToSchema(t, "collect", collected)
}
