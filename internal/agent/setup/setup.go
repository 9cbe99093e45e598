package setup

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/hmz/hmz/internal/agent/relay"
	"github.com/hmz/hmz/internal/atomicfile"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/mask"
)

// A Change is an edit of a settings file that has not been made yet.
type Change struct {
	Path     string
	Backup   string  // Where the file will be kept as it was without hmz, if it existed.
	old, new *string // Nil is no file.
	record   *record // What to remember, or nil to forget.

	// Endpoint is where the CLI will report. It is empty if its telemetry is left alone.
	Endpoint string
	// Others are its other collectors.
	Others Elsewhere

	folder                 string       // hmz's data folder.
	relay                  *relay.Saved // What hmz serve is to do with the telemetry, if it is not only to store it.
	relayID, formerRelayID string
}

// A record is what hmz setup did to a file.
type record struct {
	Existed bool   `json:"Existed"`
	Before  []byte `json:"Before"`
	After   []byte `json:"After"`
}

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
	// With no record, as in a copy from another machine, only what bears hmz's mark is taken out.
	var done record
	if saved != nil {
		if err := json.Unmarshal([]byte(*saved), &done); err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", change.recordPath(), err)
		}
	} else if !strings.Contains(*change.old, " hook claude ") && !strings.Contains(*change.old, codexHeader) {
		return change, nil
	}
	if *change.old == string(done.After) {
		change.new = nil
		if done.Existed {
			change.new = new(string(done.Before))
		}
		return change, nil
	}
	restored, err := c.restore(*change.old, string(done.Before), string(done.After))
	change.new = &restored
	return change, leftAlone(path, err)
}

// recordPath is beside the file, so that the record outlives hmz's data folder.
func (c *Change) recordPath() string { return c.Path + ".hmz-undo" }

func leftAlone(path string, err error) error {
	if err != nil {
		return fmt.Errorf("%s is left as it is: %w", path, err)
	}
	return nil
}

// ownText is the user's settings as they are without hmz setup.
func (c *CLI) ownText(w Wiring) string {
	change, err := c.Undo(w.Settings)
	if err != nil {
		return ""
	}
	return orEmpty(change.new)
}

// WroteEndpoint reports whether an endpoint in the settings is one that hmz setup put there.
func (c *CLI) WroteEndpoint(w Wiring, endpoint string) bool {
	own, err := c.inspect(c.ownText(w))
	return err == nil && own.Endpoint != endpoint
}

// Displaced finds the collectors that the user's own settings name, and that a set-up has taken the telemetry from.
func (c *CLI) Displaced(w Wiring) Elsewhere {
	own, _ := c.elsewhere(w, c.ownText(w)) // Faulty settings name none.
	if now, err := c.Elsewhere(w); err != nil || now.IsActive() || !own.IsActive() {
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
		return nil, leftAlone(change.Path, err)
	}
	if after == orEmpty(before) {
		return change, nil // There is no more to do than to undo.
	}
	if change.old != nil && c.sameSettings(after, *change.old) {
		change.new = change.old
	} else {
		change.new = &after
	}
	change.record = (&record{before != nil, []byte(orEmpty(before)), []byte(after)})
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

// IsEmpty reports whether the file would stay as it is.
func (c *Change) IsEmpty() bool {
	return (c.old == nil) == (c.new == nil) && orEmpty(c.old) == orEmpty(c.new)
}

// Lines lists those that go, after a -, and those that come, after a +. The lines
// around them are left out, since they may hold keys.
func (c *Change) Lines() (lines []string) {
	patch := string(diff.Diff("old", []byte(orEmpty(c.old)), "new", []byte(orEmpty(c.new))))
	_, patch, _ = strings.Cut(patch, "+++ new\n")
	for line := range strings.Lines(patch) {
		if line[0] == '+' || line[0] == '-' {
			if name, _, secret := strings.Cut(line, "Bearer"); secret {
				line = name + "Bearer …"
			} else if name, _, _ := strings.Cut(line, ":"); strings.Contains(name, "_TOKEN") || strings.Contains(name, "_HEADERS") {
				line = name + ": …"
			} else if name, _, found := strings.Cut(line, "headers"); found {
				line = name + "headers …"
			}
			lines = append(lines, relay.WithoutID(mask.Text(strings.TrimRight(line, "\r\n"))))
		}
	}
	return lines
}

// Make writes the relay, the backup, the record and then the file.
func (c *Change) Make() error {
	if c.relay != nil {
		if err := c.relay.Save(c.folder, c.relayID); err != nil {
			return err
		}
	}
	if err := c.makeFiles(); err != nil || c.relay != nil || c.formerRelayID == "" {
		return err
	}
	return relay.Remove(c.folder, c.formerRelayID)
}

func (c *Change) makeFiles() error {
	if c.record == nil {
		if err := c.write(); err != nil {
			return err
		}
		return os.RemoveAll(c.recordPath())
	}
	if c.IsEmpty() {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(c.Path), 0o700); err != nil {
		return err
	}
	if c.Backup != "" {
		if err := atomicfile.Replace(c.Backup, c.record.Before); err != nil {
			return err
		}
	}
	saved, _ := json.Marshal(c.record) // Bytes always encode.
	if err := atomicfile.Replace(c.recordPath(), saved); err != nil {
		return err
	}
	return c.write()
}

func (c *Change) write() error {
	if c.IsEmpty() {
		return nil
	}
	if c.new == nil {
		return os.Remove(c.Path)
	}
	target := c.Path
	if linked, err := filepath.EvalSymlinks(c.Path); err == nil {
		target = linked // A link into a folder of dotfiles stays a link.
	}
	info, statErr := os.Stat(target)
	if err := atomicfile.Replace(target, []byte(*c.new)); err != nil || statErr != nil || c.relay != nil || strings.Contains(*c.new, "Bearer") || strings.Contains(*c.new, "HMZ_TOKEN") {
		return err // A new file, and one with a token or a relay's id, is its owner's alone.
	}
	return os.Chmod(target, info.Mode().Perm())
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
