package criticalpath_test

import (
	"testing"

	"github.com/hmz/hmz/internal/analysis/criticalpath"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/testutil/scene"
	"github.com/hmz/hmz/internal/timeline"
)

func TestThePathOfAnyWorkCoversItsTimeExactly(t *testing.T) {
	for seed := range uint64(500) {
		v := scene.Random(seed).Result(t, 5000)
		at, last := v.Span()
		path := criticalpath.New(v)
		for sheet := range timeline.Sheets(v, model.MetadataOnly) {
			for _, leg := range path.Add(sheet) {
				if leg.Start != at || leg.End <= at {
					t.Fatalf("seed %d: %+v does not go on from %d", seed, leg, at)
				}
				at = leg.End
			}
		}
		if at != last {
			t.Fatalf("seed %d: the path ends at %v, not %v", seed, scene.Seconds(at), scene.Seconds(last))
		}
	}
}
