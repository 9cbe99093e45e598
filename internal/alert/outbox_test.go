package alert

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// deliverOn starts an outbox on some day, gives it the current alerts, and returns what it sends.
func deliverOn(t *testing.T, folder string, day int, current string) string {
	t.Helper()
	now := time.Date(2026, 1, day, 12, 0, 0, 0, time.UTC)
	var notices []notice
	for id := range strings.FieldsSeq(current) {
		notices = append(notices, notice{ID: id})
	}
	o := outbox{folder: folder}
	if err := o.add(notices, now); err != nil {
		t.Fatal(err)
	}
	due, err := o.due(now)
	if err != nil {
		t.Fatal(err)
	}
	var sent []string
	for _, p := range due {
		if err := o.done(p, now); err != nil {
			t.Fatal(err)
		}
		sent = append(sent, p.Notice.ID)
	}
	return strings.Join(sent, " ")
}

func TestSentAlertsAreForgottenLongAfterTheyWereCurrent(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, sentFile)
	if err := os.WriteFile(path, []byte("\nundated\nlasting\ntorn 2026-0"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		day                       int
		current, sent, remembered string
	}{
		{1, "lasting paused paused", "paused", "lasting paused torn undated"},
		{25, "lasting", "", "lasting paused torn undated"},
		{30, "lasting paused", "", "lasting paused torn undated"},
		{40, "", "", "lasting paused"},
		{400, "lasting", "", "lasting"}, // No server ran meanwhile.
		{401, "lasting paused", "paused", "lasting paused"},
		{500, "", "", ""},
	} {
		if sent := deliverOn(t, folder, step.day, step.current); sent != step.sent {
			t.Errorf("day %d: sent %q, want %q", step.day, sent, step.sent)
		}
		log, err := readSentLog(path)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(slices.Sorted(maps.Keys(log.lastCurrent)), " "); got != step.remembered {
			t.Errorf("day %d: remembers %q, want %q", step.day, got, step.remembered)
		}
	}
}
