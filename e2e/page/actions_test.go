//go:build integration

package page

import (
	"context"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/sdk"
)

// A team is two agents in a turn, of which only the actor listens to its owner.
type team struct {
	*tab
	actor    context.Context
	messages <-chan string
	secret   string
}

func openTeam(t *testing.T) *team {
	t.Helper()
	s := newSite(t)
	s.stop()
	s.Now = time.Now
	s.start()
	t.Setenv("HMZ_HOME", s.Settings.Home)
	run, err := sdk.Start(sdk.Config{ID: "nightly", Endpoint: s.url})
	must(t, err)
	t.Cleanup(func() { must(t, run.Close()) })
	actor := run.Agent("actor")
	ctx, messages, err := actor.Listen(t.Context())
	must(t, err)
	actor.Turn(ctx, "Fix the cart")
	run.Agent("reviewer").Turn(t.Context(), "Review the fix")
	must(t, run.Flush(t.Context()))
	secret, err := datadir.Secret(s.Settings.Home)
	must(t, err)
	return &team{s.open("/run?run=nightly"), ctx, messages, secret}
}

func (p *tab) fill(name, keys string) {
	p.t.Helper()
	p.tabTo(`$('dialog [name="` + name + `"]')`)
	p.press(keys)
}

func TestAMessageNeedsTheSecretAndShowsOnTheTimeline(t *testing.T) {
	p := openTeam(t)
	p.click("Send…")
	p.fill("secret", "a guess\r")
	p.shows("dialog", "not this server's secret")
	equal(t, "the field after a wrong secret", eval[string](p.tab, `$('[name="secret"]').value`), "")
	p.fill("secret", p.secret+"\r")
	p.shows(".target", "out of reach")
	p.until(`$("dialog").contains(document.activeElement)`)
	p.tick("actor")
	p.fill("text", "Use whole cents")
	p.click("Send")
	p.shows("dialog", "1 succeeded")
	equal(t, "message", <-p.messages, "Use whole cents")

	p.click("Close")
	p.tabTo(`$('[type="search"]')`)
	p.press("hmz send")
	p.shows(".found", "1 found")
	p.press("\r")
	p.shows(".slice pre", "Use whole cents")
}

func TestAStopIsAskedForAndCanBeCalledOffInItsGrace(t *testing.T) {
	p := openTeam(t)
	p.click("Stop…")
	p.fill("secret", p.secret+"\r")
	p.until(`$('[name="reason"]')?.value === ""`) // Not the secret, whose field stood in its place.
	p.tick("actor")
	p.fill("grace", "600\r")
	p.click("Keep")
	p.shows("dialog .state", "kept")
	p.click("Close")
	must(t, p.actor.Err())

	p.click("Stop…") // The tab has kept the secret.
	p.tick("actor")
	p.fill("reason", "Over budget")
	p.click("Stop")
	p.shows("dialog", "1 succeeded")
	<-p.actor.Done()
}

func TestTheFeedTellsAMessageFromAStop(t *testing.T) {
	p := openTeam(t)
	p.openRow("actor")
	p.click("Send…")
	p.fill("secret", p.secret+"\r")
	p.fill("text", "Enough")
	p.click("Send")
	p.shows("dialog", "1 succeeded")
	p.click("Close")
	p.click("Stop…")
	p.fill("reason", "Enough\r")
	p.shows(".feed li", "hmz sendEnough")
	p.shows(".feed li", "hmz stopEnough")
}
