package setup

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/hmz/hmz/internal/config"
)

// A CLI is a program whose settings hmz can change.
type CLI struct {
	Name, Title string
	// The file is at a path within the folder that a variable names, or else the user's home.
	variable, folder, file string

	parse func(text string) (map[string]any, error)
	// elsewhere finds the other collectors, given the text of the user's file.
	elsewhere func(w Wiring, text string) (Elsewhere, error)
	// connect edits the file's text so that the CLI reports to the wiring's endpoint.
	connect func(w Wiring, text string, others Elsewhere) (string, error)
	// addHooks, if set, adds what works without telemetry.
	addHooks func(w Wiring, text string) (string, error)
	// restore undoes in text the edit by which connect turned before into after.
	restore func(text, before, after string) (string, error)
	// inspect reads where a text sends telemetry, if anywhere.
	inspect func(text string) (Found, error)

	// Unseen is what hmz lacks without its telemetry.
	Unseen string
}

// Found is what a settings file says.
type Found struct {
	Endpoint   string
	Token      string
	Hook       string // The program that Claude Code's hooks call.
	LacksHooks bool   // It could have them, and has none.
	Faults     []string
}

// CLIs lists them all.
var CLIs = []*CLI{&claude, &codex, &gemini}

// Path is the user's settings file.
func (c *CLI) Path(env config.Environment) (string, error) {
	if folder := env.Getenv(c.variable); folder != "" {
		return filepath.Join(env.Path(folder), c.file), nil
	}
	if env.UserHome() == "" {
		return "", fmt.Errorf("cannot find the settings of %s: set HOME or %s", c.Title, c.variable)
	}
	return filepath.Join(env.UserHome(), c.folder, c.file), nil
}

// settingsText is that of the user's file, or empty if there is none.
func (c *CLI) settingsText(env config.Environment) (string, error) {
	path, err := c.Path(env)
	if err != nil {
		return "", err
	}
	text, err := readIfAny(path)
	return orEmpty(text), err
}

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
