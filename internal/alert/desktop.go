package alert

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"html"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/api/alerts"
	"github.com/hmz/hmz/internal/config"
)

const (
	// settle is how long a wait must last to be shown. A CLI may ask an automatic reviewer first.
	settle = 2 * time.Second
	// notifyTimeout bounds the program that shows a notification.
	notifyTimeout = 10 * time.Second
)

// A desktop shows each alert once, for as long as it is current.
type desktop struct {
	began   time.Time
	current []alerts.Current
	shown   map[string]bool
}

// ShowOnDesktop shows the alerts as notifications, if the settings ask for that, until the context ends.
func (m *Monitor) ShowOnDesktop(ctx context.Context) {
	d := &desktop{began: time.Now()}
	m.run(ctx, job{
		name:    "show a notification",
		enabled: func(rules *config.Alerts) bool { return rules.Desktop },
		handle: func(_ context.Context, current []alerts.Current) error {
			d.current = current
			return nil
		},
		afterCheck: d.show,
	})
}

// show passes over what happened before the server began, except that somebody is still waiting.
func (d *desktop) show(ctx context.Context, _ *config.Alerts) (err error) {
	shown := map[string]bool{}
	for _, a := range d.current {
		isWait := a.Kind == alerts.Waiting
		if isWait && time.Since(a.Since) < settle {
			continue
		}
		shown[a.ID] = true
		if !d.shown[a.ID] && (isWait || a.Since.After(d.began)) {
			err = errors.Join(err, notify(ctx, "hmz: "+strings.ReplaceAll(a.Kind, "_", " "), a.Text))
		}
	}
	d.shown = shown
	return err
}

func notify(ctx context.Context, title, text string) error {
	ctx, cancel := context.WithTimeout(ctx, notifyTimeout)
	defer cancel()
	arguments, variables := notification(runtime.GOOS, title, text)
	command := exec.CommandContext(ctx, arguments[0], arguments[1:]...)
	command.Env = append(os.Environ(), variables...)
	if said, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w %s", arguments[0], err, bytes.TrimSpace(said))
	}
	return nil
}

const toastScript = `$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]
$toast = $manager::GetTemplateContent('ToastText02')
$texts = $toast.GetElementsByTagName('text')
$texts.Item(0).InnerText = $env:HMZ_TITLE
$texts.Item(1).InnerText = $env:HMZ_TEXT
$manager::CreateToastNotifier('{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe').Show($toast)`

// notification is a system's command for one. An agent's text is never part of a script, and never read as markup.
func notification(system, title, text string) (arguments, variables []string) {
	switch system {
	case "darwin":
		script := "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
		return []string{"osascript", "-e", script, title, text}, nil
	case "windows":
		return []string{"powershell", "-NoProfile", "-Command", toastScript}, []string{"HMZ_TITLE=" + title, "HMZ_TEXT=" + text}
	}
	body := strings.ReplaceAll(html.EscapeString(text), `\`, `\\`)
	return []string{"notify-send", "--app-name=hmz", "--", title, body}, nil
}
