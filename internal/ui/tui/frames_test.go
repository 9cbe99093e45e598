package tui

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

func watchOf(m *hmztest.Machine, pairs ...string) *Watch {
	return &Watch{
		Service:    m.Service,
		Selection:  m.Selection(pairs...),
		Now:        func() time.Time { return m.Now() },
		Fleet:      m.Fleet(),
		Tail:       func(ctx context.Context, log *slog.Logger) { m.Collector.Tail(ctx, log, func() {}) },
		BeforeTail: m.ImportingService(),
	}
}

func TestFramesFollowBatchesAndTranscriptsUntilOneCannotBeShown(t *testing.T) {
	m := hmztest.New(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	closed := errors.New("the pipe is closed")
	err := watchOf(m).Frames(ctx, t.Output(), func(s *report.Status) error {
		switch s.Totals.Turns {
		case 0:
			m.Send(nil, hmztest.Turn("1", "actor", "a", 0, 1))
		case 1:
			m.Write(".claude/projects/-shop/s.jsonl", fmt.Sprintf(
				`{"type":"user","uuid":"u","sessionId":"s","cwd":"/shop","timestamp":%q,"message":{"role":"user","content":"Go."}}`, hmztest.Stamp(2)))
		default:
			return closed
		}
		return nil
	})
	if !errors.Is(err, closed) {
		t.Errorf("it ended with %v", err)
	}
}

func TestOnlyAFaultyQueryEndsAWatchAtOnce(t *testing.T) {
	m := hmztest.New(t)
	for query, fails := range map[string]bool{"run=later": false, "at=nonsense": true} {
		if _, err := watchOf(m, query).begin(t.Context()); (err != nil) != fails {
			t.Errorf("%s: %v", query, err)
		}
	}
}

func TestTimeAloneMakesNoFrameAndLittleWorkAtRest(t *testing.T) {
	m := hmztest.New(t)
	m.Team("")
	at := func(second float64) update {
		return update{status: m.Status("at=" + hmztest.Stamp(second))}
	}
	if withoutClocks(at(100)) != withoutClocks(at(101)) || withoutClocks(at(101)) == withoutClocks(at(116)) {
		t.Error("a frame is made for a second's passing, or not for the end of a call")
	}
	w := watchOf(m)
	for second, want := range map[float64]time.Duration{201: time.Second, 3*3600 + 30: 15 * time.Second} {
		m.SetClock(hmztest.At(second))
		if got := w.refreshInterval(w.read(t.Context(), w.Service)); got != want {
			t.Errorf("at second %v it reads again after %s", second, got)
		}
	}
}
