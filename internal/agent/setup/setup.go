package setup

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"strings"

	"github.com/hmz/hmz/internal/agent/relay"
	"github.com/hmz/hmz/internal/config"
)

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

func readIfAny(path string) (*string, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return new(string(text)), err
}

// Undo plans to take hmz out of the settings, and keep what has changed in them since.
func (c *CLI) Undo(s *config.Settings) (*Change, error) {
	path, err := c.Path(s.Environment)
	if err != nil {
		return nil, err
	}
	change := &Change{Path: path, folder: s.Home}
	change.old, err = readIfAny(path)
	if err != nil {
		return nil, err
	}

	found, _ := c.inspect(orEmpty(change.old)) // A faulty file is reported below.
	change.formerRelayID = relay.IDIn(found.Endpoint)
	saved, err := readIfAny(change.recordPath())
	change.new = change.old
	if err != nil || change.old == nil {
		return change, err
	}

	// With no record, as in a copy from another machine, only what is marked as hmz's is taken out.
	var last record
	if saved != nil {
		if err := json.Unmarshal([]byte(*saved), &last); err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", change.recordPath(), err)
		}
	} else if !strings.Contains(*change.old, " hook claude ") && !strings.Contains(*change.old, codexHeader) {
		return change, nil
	}

	if *change.old == string(last.After) {
		change.new = nil
		if last.Existed {
			change.new = new(string(last.Before))
		}
		return change, nil
	}
	restored, err := c.restore(*change.old, string(last.Before), string(last.After))
	change.new = &restored
	return change, unchangedError(path, err)
}

func unchangedError(path string, err error) error {
	if err != nil {
		return fmt.Errorf("%s is left as it is: %w", path, err)
	}
	return nil
}

// textWithoutHmz is the user's settings as they are without hmz setup.
func (c *CLI) textWithoutHmz(w Wiring) string {
	change, err := c.Undo(w.Settings)
	if err != nil {
		return ""
	}
	return orEmpty(change.new)
}

// WroteEndpoint reports whether an endpoint in the settings is one that hmz setup put there.
func (c *CLI) WroteEndpoint(w Wiring, endpoint string) bool {
	own, err := c.inspect(c.textWithoutHmz(w))
	return err == nil && own.Endpoint != endpoint
}

// Displaced finds the collectors that the user's own settings name, and whose telemetry
// hmz setup has taken.
func (c *CLI) Displaced(w Wiring) Elsewhere {
	own, _ := c.elsewhere(w, c.textWithoutHmz(w)) // Faulty settings name none.
	current, err := c.Elsewhere(w)
	if err != nil || current.IsActive() || !own.IsActive() {
		return Elsewhere{}
	}
	return own
}

// A Choice says what becomes of telemetry that is bound for another collector.
type Choice uint8

// The choices.
const (
	LeaveAlone Choice = iota
	Relay
)

// edit makes the new text of the settings, and notes in a change what else must be done.
func (c *CLI) edit(w Wiring, choice Choice, change *Change) (string, error) {
	text := orEmpty(change.new)
	others, err := c.elsewhere(w, text)
	change.Others = others
	switch {
	case err != nil:
		return "", err
	case others.Fixed != "" && choice == Relay:
		return "", fmt.Errorf("%s reports to %s, which hmz cannot relay: %s", c.Title, others, others.Fixed)
	case others.Any() && choice == LeaveAlone && c.addHooks == nil:
		return text, nil
	case others.Any() && choice == LeaveAlone:
		return c.addHooks(w, text)
	}

	// No CLI can be told to hold back all text, so a team's server gets it through this machine's.
	if len(others.relayed()) > 0 || w.Team != "" && !w.KeepsText() {
		change.relayID = cmp.Or(change.formerRelayID, relay.NewID())
		change.relay = &relay.Saved{Route: others.relayed(), NoText: !w.KeepsText()}
		if w.Team != "" {
			change.relay.Server = w.Team
			change.relay.Token = w.Token
		}
		w.Endpoint = w.Local + "/relay/" + change.relayID
		w.Bearer = ""
	}
	change.Endpoint = w.Endpoint
	return c.connect(w, text, others)
}

// Connect plans to point the CLI at hmz, in place of any earlier set-up.
func (c *CLI) Connect(w Wiring, choice Choice) (*Change, error) {
	change, err := c.Undo(w.Settings)
	if err != nil {
		return nil, err
	}
	before := change.new
	after, err := c.edit(w, choice, change)
	if err != nil {
		return nil, unchangedError(change.Path, err)
	}

	if after == orEmpty(before) {
		return change, nil // There is no more to do than to undo.
	}
	if change.old != nil && c.sameSettings(after, *change.old) {
		change.new = change.old
	} else {
		change.new = &after
	}

	change.record = &record{Existed: before != nil, Before: []byte(orEmpty(before)), After: []byte(after)}
	if before != nil {
		change.Backup = change.Path + ".before-hmz"
	}
	return change, nil
}

func (c *CLI) sameSettings(a, b string) bool {
	first, firstErr := c.parse(a)
	second, secondErr := c.parse(b)
	return firstErr == nil && secondErr == nil && reflect.DeepEqual(first, second)
}

// Inspect reads what the settings file says. A missing one says nothing.
func (c *CLI) Inspect(env config.Environment) (path string, found Found, err error) {
	path, err = c.Path(env)
	if err != nil {
		return "", found, err
	}
	text, err := readIfAny(path)
	if err == nil {
		found, err = c.inspect(orEmpty(text))
	}
	return path, found, err
}
