package setup

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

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
	change, err := c.undo(s)
	if err != nil {
		return nil, err
	}
	found, _ := c.inspect(orEmpty(change.old)) // A faulty file has nothing of hmz's, or has been reported.
	change.formerRelayID = relay.IDIn(found.Endpoint)

	for _, other := range c.others {
		undone, err := other.undo(s)
		if err != nil {
			return nil, err
		}
		change.More = append(change.More, undone)
	}
	return change, nil
}

func unchangedError(path string, err error) error {
	if err != nil {
		return fmt.Errorf("%s is left as it is: %w", path, err)
	}
	return nil
}

// textWithoutHmz is the user's settings as they are without hmz setup.
func (c *CLI) textWithoutHmz(w Wiring) string {
	change, err := c.undo(w.Settings)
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
	case others.Any() && choice == LeaveAlone || c.connect == nil:
		return text, nil
	}

	if len(others.relayed()) > 0 {
		change.relayID = cmp.Or(change.formerRelayID, relay.NewID())
		change.relay = &relay.Saved{Route: others.relayed(), NoText: !w.KeepsText()}
		w.Endpoint += "/relay/" + change.relayID
		w.Bearer = ""
	}
	change.Endpoint = w.Endpoint
	return c.connect(w, text, others)
}

// Connect plans to point the CLI at hmz, in place of any earlier set-up. It keeps the extras that were chosen then.
func (c *CLI) Connect(w Wiring, choice Choice) (*Change, error) {
	change, err := c.Undo(w.Settings)
	if err != nil {
		return nil, err
	}
	for _, file := range change.Files() {
		w.keep(file)
	}

	after, err := c.edit(w, choice, change)
	if err == nil {
		after, err = c.add(w, after)
	}
	if err != nil {
		return nil, unchangedError(change.Path, err)
	}
	c.redo(change, after)

	for i, other := range c.others {
		after, err := other.add(w, orEmpty(change.More[i].new))
		if err != nil {
			return nil, unchangedError(change.More[i].Path, err)
		}
		other.redo(change.More[i], after)
	}
	return change, nil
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
	if err == nil {
		err = c.inspectHooks(env, &found)
	}
	return path, found, err
}
