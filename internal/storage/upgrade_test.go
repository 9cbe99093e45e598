package storage

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyALongUpgradeShowsProgress(t *testing.T) {
	for took, lines := range map[time.Duration]int{time.Second / 2: 0, 7 * time.Second: 2} {
		synctest.Test(t, func(t *testing.T) {
			var shown strings.Builder
			stop := ShowUpgrade(&shown, 2)
			time.Sleep(took)
			stop()
			if got := strings.Count(shown.String(), "upgrading the store"); got != lines {
				t.Errorf("after %v: %q", took, shown.String())
			}
		})
	}
}
