package tui

import (
	"context"
	"errors"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/hmz/hmz/internal/control"
	"github.com/hmz/hmz/internal/testutil/hmztest"
	"github.com/hmz/hmz/sdk"
)

// An owner watches the agents a and b, which listen, and deaf, which does not. Each is in a turn.
type owner struct {
	*user
	contexts map[string]context.Context
	inboxes  map[string]<-chan string
}

func atFleet(t *testing.T) owner {
	m := hmztest.New(t)
	t.Setenv("HMZ_HOME", m.Settings.Home)
	served, _ := m.Serve()
	run, err := sdk.Start(sdk.Config{ID: "r", Endpoint: served.URL})
	if err != nil {
		t.Fatal(err)
	}

	t.Cleanup(func() { _ = run.Close() })
	o := owner{contexts: map[string]context.Context{}, inboxes: map[string]<-chan string{}}
	for _, name := range []string{"a", "b"} {
		agent := run.Agent(name)
		o.contexts[name], o.inboxes[name], err = agent.Listen(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		agent.Turn(o.contexts[name], "Work.")
	}

	run.Agent("deaf").Turn(t.Context(), "Work.")
	if err := run.Flush(t.Context()); err != nil {
		t.Fatal(err)
	}
	o.user = sit(t, watchOf(m, "run=r"), 80, 24)
	return o
}

func (o owner) hasStopped(want string) {
	o.t.Helper()
	got := ""
	for _, name := range []string{"a", "b"} {
		if errors.Is(context.Cause(o.contexts[name]), sdk.ErrStopped) {
			got += name
		}
	}
	if got != want {
		o.t.Fatalf("%q have stopped, not %q", got, want)
	}
}

func TestAMessageGoesToTheChosenAgentsAndIsToldForEach(t *testing.T) {
	o := atFleet(t)
	o.presses("space end space").sees(`^ \* +● a`, `s send 2`).presses("s").sees(`Message to 2 agents: a, deaf`)
	o.presses("enter").sees(`the message is empty`)
	o.deliver(tea.PasteMsg{Content: strings.Repeat("x", control.MaxText+1)})
	o.sees(`longer than`).presses("n o ctrl+u q x y backspace space n o ctrl+w").deliver(tea.PasteMsg{Content: "one\r\x1b[2Jtwo"})
	o.sees(`^> qx one �\[2Jtwo█`).presses("enter").sees(`Send: 1 succeeded, 1 failed`, `deaf +failed +it is out of reach`)
	if got := <-o.inboxes["a"]; got != "qx one\n\x1b[2Jtwo" || len(o.inboxes["b"]) > 0 || o.quit {
		t.Errorf("a has %q, b has %d, and quit is %t", got, len(o.inboxes["b"]), o.quit)
	}
	o.presses("esc").sees(`!Send:`, `s send 2`).presses("esc").sees(`!s send 2`)
}

func TestAStopIsAskedForFirst(t *testing.T) {
	o := atFleet(t)
	o.presses("a x").sees(`Stop 3 agents\?`, `deaf .*out of reach`).presses("enter n").sees(`!Stop 3`)
	o.hasStopped("")
	o.presses("a down x").sees(`Stop 1 agent\?`).presses("y").sees(`Stop: 1 succeeded`)
	o.hasStopped("b")
}

func TestAnAgentIsKeptInItsGracePeriod(t *testing.T) {
	o := atFleet(t)
	o.presses("K").sees(`no selected agent is in a grace period`)
	o.presses("x g").sees(`\[x\] g`)
	_, stopping := o.Update(keyOf("y"))
	o.sees(`stopping 1 agent at`)
	ended := make(chan tea.Msg)
	go func() { ended <- stopping() }()
	hmztest.Eventually(t, "the agent to be kept", func() bool { return o.presses("K").result.err == nil })
	o.sees(`Keep: 1 succeeded`).deliver(<-ended)
	o.sees(`Stop: .*1 kept`)
	o.hasStopped("")
}

func TestThePastCannotBeActedOn(t *testing.T) {
	u, _ := atTeam(t, "", 80, 24)
	u.presses("x").sees(`this is a past moment`, `!y stop`)
}
