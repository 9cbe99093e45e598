package control_test

import (
	"testing"
	"time"

	"github.com/hmz/hmz/internal/control"
	"github.com/hmz/hmz/internal/testutil/scene"
)

func TestAMemberIsStaleAfterTheSilenceThatWasSet(t *testing.T) {
	var s scene.Scene
	s.Turn("actor", "s", 0, scene.Open)
	work := s.Result(t, (20 * time.Minute).Seconds())
	for staleAfter, want := range map[time.Duration]bool{0: true, time.Minute: true, time.Hour: false} {
		work.StaleAfter = staleAfter
		if got := control.Members(work)[0].Stale; got != want {
			t.Errorf("with %s, stale is %t", staleAfter, got)
		}
	}
}
