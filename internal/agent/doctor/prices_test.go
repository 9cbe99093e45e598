package doctor

import (
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/testutil/hmztest"
)

func TestACostFarFromTheProducersIsNamedByModel(t *testing.T) {
	m := hmztest.New(t)
	turn := hmztest.Turn("t", "a", "s", 0, 9)
	m.Send(nil, turn,
		turn.Chat("claude-sonnet-4-6", 1, 2, 100_000, 0).With(hmztest.Attrs{"hmz.cost_usd": 0.31}),
		turn.Chat("gpt-6.2-sol", 2, 3, 100_000, 0).With(hmztest.Attrs{"hmz.cost_usd": 0.25}),
		turn.Chat("gpt-6.2-sol", 3, 4, 100_000, 0), // With no figure to compare.
	)
	var r Report
	r.checkPrices(m.Prices())
	if len(r.Checks) != 1 || !strings.HasPrefix(r.Checks[0].Text, "gpt-6.2-sol: hmz's cost differs by -20% from its producer's") {
		t.Errorf("got %+v", r.Checks)
	}
}
