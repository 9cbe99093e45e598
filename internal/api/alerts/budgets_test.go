package alerts_test

import (
	"math"
	"slices"
	"testing"

	"github.com/hmz/hmz/internal/api/alerts"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/testutil/scene"
)

func TestHugeClaimsTurnNoTotalNegative(t *testing.T) {
	var s scene.Scene
	for _, session := range []string{"a", "b"} {
		s.Turn("coder", session, 0, 10).Request(model.Tokens{Input: 1}, 0, 10)
	}
	work := s.Result(t, 20)
	for _, session := range work.Sessions {
		session.Usage[0].Cost = math.MaxInt64 - 1
	}

	state := alerts.OfActive(work, alerts.Surroundings{Today: work}, &config.Alerts{RunBudget: new(1.0), DayBudget: new(1.0)})
	totals := []model.Money{report.TotalPriceOf(work).Cost, state.Budgets[0].Spent, state.Budgets[1].Spent}
	if slices.Min(totals) != math.MaxInt64 {
		t.Errorf("the total, the run's and the day's are %d", totals)
	}
}
