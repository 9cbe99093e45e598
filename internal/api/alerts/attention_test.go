package alerts_test

import (
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/api/alerts"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/control"
	"github.com/hmz/hmz/internal/testutil/scene"
)

func TestTheCommandThatKeepsASessionQuotesItsID(t *testing.T) {
	const session = "a; touch b"
	var s scene.Scene
	s.Turn("coder", session, 0, 10)
	around := alerts.Surroundings{Stops: []control.Due{{Session: session, By: "lead"}}}

	raised := alerts.OfStatus(s.Result(t, 20), around, new(config.Alerts))
	if len(raised) != 1 || !strings.HasSuffix(raised[0].Text, "hmz keep --session 'a; touch b'") {
		t.Errorf("got %+v", raised)
	}
}
