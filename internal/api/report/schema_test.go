package report_test

import (
	"io"
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/api/report"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

func TestReportsHoldToTheirSchemas(t *testing.T) {
	full := ledger(t)
	busy(full)
	full.Log(run, Turn("1", "actor", "a", 0, 0), "hmz.task", 7,
		Attrs{"hmz.task.id": "w", "hmz.task.type": "workflow", "hmz.task.status": "running"})
	for _, m := range []*Machine{New(t), full} {
		for _, second := range []float64{17, 160, 301, 1e6} {
			at := "at=" + Stamp(second)
			HoldToSchema(t, "status", m.Status(at))
			HoldToSchema(t, "runs", m.Runs(at))
			HoldToSchema(t, "stats", m.Stats(at))
			HoldToSchema(t, "prices", m.Prices(at))
			HoldToSchema(t, "feed", m.Feed(at))
			HoldToSchema(t, "search", m.Search(at, "text=e"))
			for _, session := range m.Sessions(at).Sessions {
				HoldToSchema(t, "show", m.Show(at, "session="+session.ID))
			}
			HoldToSchema(t, "cost", m.Cost(at, "requests=true", "by="+strings.Join(report.DimensionNames(), ",")))
		}
	}
	collected, err := full.WriteTrace(io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	collected.File = "trace.pftrace"
	HoldToSchema(t, "collect", collected)
}
