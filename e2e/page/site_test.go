package page

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/server/web"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

// A site is a machine whose server has the page, and all that the page calls.
type site struct {
	*Machine
	t    testing.TB
	url  string
	stop func()
}

// newSite takes variables as NAME=value. Its clock stands at second 100.
func newSite(t testing.TB, variables ...string) *site {
	t.Helper()
	s := &site{Machine: New(t), t: t, url: "http://127.0.0.1:0"}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		s.Env[name] = value
	}
	s.Write("data/config.toml", "[prices.scribe]", "input = 1000.0", "output = 10000.0")
	s.SetClock(At(100))
	s.start()
	t.Cleanup(func() { s.stop() })
	return s
}

// start serves with nothing in memory, at the address that the site had before.
func (s *site) start() {
	s.t.Helper()
	s.Restart()
	served, err := s.Listen(strings.TrimPrefix(s.url, "http://"), "")
	must(s.t, err)
	served.RegisterAPI(s.Service)
	served.RegisterControl(s.Service, s.Fleet())
	web.Register(served, s.Service)
	stop := served.Start()
	s.url = served.URL
	s.stop = func() { must(s.t, stop()) }
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var nightly = Attrs{"hmz.run.id": "nightly", "hmz.workspace": "/work/shop"}

// review records a minute in which an actor hands over to a reviewer, for $3 and $4.
func (s *site) review() {
	s.t.Helper()
	act := Turn("act", "actor", "acting", 0, 30).With(prompt("Fix the cart"))
	check := Turn("check", "reviewer", "reviewing", 35, 60).With(prompt("Review the fix"))
	s.Send(nightly,
		act, act.Chat("scribe", 0, 10, 2000, 100),
		act.Tool("Bash", `{"command":"go test"}`, 10, 30).With(Attrs{"gen_ai.tool.call.result": "FAIL: TestTotal"}).Failing(),
		check, check.Chat("scribe", 35, 60, 1000, 300))
}

func prompt(text string) Attrs {
	return Attrs{"gen_ai.input.messages": `[{"role":"user","parts":[{"type":"text","content":` + quote(text) + `}]}]`}
}

// quote writes a string of JSON, and so of JavaScript.
func quote(text string) string {
	quoted, _ := json.Marshal(text) // A string always encodes.
	return string(quoted)
}
