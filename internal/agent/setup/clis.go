package setup

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/hmz/hmz/internal/config"
)

// A CLI is a program whose settings hmz can change.
type CLI struct {
	Name, Title string
	file        // Its main one.
	others      []file
	// inspectHooks reads what the files say of the hooks.
	inspectHooks func(env config.Environment, found *Found) error

	// elsewhere finds the other collectors, given the text of the user's file.
	elsewhere func(w Wiring, text string) (Elsewhere, error)
	// connect edits the file's text so that the CLI reports to the wiring's endpoint. It is nil if no file says where that is.
	connect func(w Wiring, text string, others Elsewhere) (string, error)
	// inspect reads where a text sends telemetry, if anywhere.
	inspect func(text string) (Found, error)

	// Unseen is what hmz lacks without its telemetry.
	Unseen string
}

// Found is what a settings file says.
type Found struct {
	Endpoint string
	Token    string
	Hook     string // The program that the hooks call.
	Faults   []string
}

// CLIs lists them all.
var CLIs = []*CLI{&claude, &codex, &gemini, &copilot, &opencode}

// TakesTelemetry reports whether hmz setup can have the CLI send telemetry.
func (c *CLI) TakesTelemetry() bool { return c.connect != nil }

// IsInstalled reports whether the CLI is in PATH, or has a folder in the user's home.
func (c *CLI) IsInstalled(env config.Environment) bool {
	if _, err := exec.LookPath(c.Name); err == nil {
		return true
	}
	path, err := c.Path(env)
	if c.isOwn {
		path = filepath.Dir(path)
	}
	_, statErr := os.Stat(filepath.Dir(path))
	return err == nil && statErr == nil
}

func noTelemetry(string) (Found, error) { return Found{}, nil }

func nowhereElse(Wiring, string) (Elsewhere, error) { return Elsewhere{}, nil }

// Elsewhere finds the other collectors that the CLI reports to as its settings are now.
func (c *CLI) Elsewhere(w Wiring) (Elsewhere, error) {
	text, err := c.settingsText(w.Environment)
	if err != nil {
		return Elsewhere{}, err
	}
	return c.elsewhere(w, text)
}

func bearer(header string) string {
	_, token, _ := strings.Cut(header, "Bearer ")
	return token
}
