//go:build linux

package alert_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/hmz/hmz/internal/alert"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

func TestEachWaitIsShownOnceOnTheDesktopAsText(t *testing.T) {
	m := machine(t, "desktop = true")
	notifier := m.Write("bin/notify-send", "#!/bin/sh", `printf '%s\n' "$4" >> "$0.shown"`)
	if err := os.Chmod(notifier, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", filepath.Dir(notifier))
	ctx, cancel := context.WithCancel(t.Context())
	var showing sync.WaitGroup
	defer showing.Wait()
	defer cancel()
	showing.Go(func() { (&alert.Monitor{Service: m.Service, Settings: m.Reloader, Log: m.Logger()}).ShowOnDesktop(ctx) })

	want := ""
	for _, agent := range []string{"first", "second"} {
		turn := Turn(agent, agent, agent, 0, 90).Opened()
		m.Send(Attrs{"hmz.workspace": "/shop"}, turn, turn.Child("wait", 5, 90, Attrs{"hmz.waiting": "<b>$(push)</b>"}).Opened())
		want += agent + " in shop is waiting on a person: &lt;b&gt;$(push)&lt;/b&gt;\n"
		var shown []byte
		Eventually(t, "the notification", func() bool {
			shown, _ = os.ReadFile(notifier + ".shown")
			return strings.Contains(string(shown), agent)
		})
		if string(shown) != want {
			t.Errorf("shown were:\n%s", shown)
		}
	}
}
