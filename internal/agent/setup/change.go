package setup

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/hmz/hmz/internal/agent/relay"
	"github.com/hmz/hmz/internal/atomicfile"
	"github.com/hmz/hmz/internal/mask"
)

// A Change is an edit of a settings file that has not been made yet.
type Change struct {
	Path     string
	Backup   string  // Where the file will be kept as it was without hmz, if it existed.
	old, new *string // Nil is no file.
	record   *record // What to remember, or nil to forget.

	isOwn bool // All of the file is hmz's.

	// More are the changes to the CLI's other files.
	More []*Change
	// Endpoint is where the CLI will report. It is empty if its telemetry is left alone.
	Endpoint string
	// Others are its other collectors.
	Others Elsewhere

	folder                 string       // hmz's data folder.
	relay                  *relay.Saved // What hmz serve is to do with the telemetry, if it is not only to store it.
	relayID, formerRelayID string
}

// A record is what hmz setup did to a file. It is stored as JSON, for Undo.
type record struct {
	Existed bool   `json:"Existed"`
	Before  []byte `json:"Before"`
	After   []byte `json:"After"`
}

// recordPath is beside the file, so that the record outlives hmz's data folder.
func (c *Change) recordPath() string { return c.Path + ".hmz-undo" }

// Files lists the change to each file, this one first.
func (c *Change) Files() []*Change { return append([]*Change{c}, c.More...) }

// IsEmpty reports whether the file would stay as it is.
func (c *Change) IsEmpty() bool {
	return (c.old == nil) == (c.new == nil) && orEmpty(c.old) == orEmpty(c.new)
}

// Lines lists the lines that are removed, after a -, and those that are added, after a +.
// The lines around them are left out, since they may hold keys.
func (c *Change) Lines() (lines []string) {
	if c.isOwn && c.new == nil {
		return []string{"- all of it"}
	}
	if c.isOwn {
		return []string{"+ a file of hmz's own, with its hooks"}
	}
	patch := string(diff.Diff("old", []byte(orEmpty(c.old)), "new", []byte(orEmpty(c.new))))
	_, patch, _ = strings.Cut(patch, "+++ new\n")
	for line := range strings.Lines(patch) {
		if line[0] == '+' || line[0] == '-' {
			line = strings.TrimRight(withoutCredentials(line), "\r\n")
			lines = append(lines, relay.WithoutID(mask.Text(line)))
		}
	}
	return lines
}

// withoutCredentials ends a line of settings where a token or a header's value would begin.
func withoutCredentials(line string) string {
	if start, _, found := strings.Cut(line, "Bearer"); found {
		return start + "Bearer …"
	}
	name, _, _ := strings.Cut(line, ":")
	if strings.Contains(name, "_TOKEN") || strings.Contains(name, "_HEADERS") {
		return name + ": …"
	}
	if start, _, found := strings.Cut(line, "headers"); found {
		return start + "headers …"
	}
	return line
}

// Make writes the relay, and for each file the backup, the record and then the file.
func (c *Change) Make() error {
	if c.relay != nil {
		if err := c.relay.Save(c.folder, c.relayID); err != nil {
			return err
		}
	}
	for _, file := range c.Files() {
		if err := file.makeFiles(); err != nil {
			return err
		}
	}
	if c.relay == nil && c.formerRelayID != "" {
		return relay.Remove(c.folder, c.formerRelayID)
	}
	return nil
}

func (c *Change) makeFiles() error {
	if c.record == nil {
		if err := c.write(); err != nil {
			return err
		}
		err := os.RemoveAll(c.recordPath())
		if c.isOwn && !c.IsEmpty() {
			_ = os.Remove(filepath.Dir(c.Path)) // It stays if it holds anything else.
		}
		return err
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
	if err := atomicfile.Replace(target, []byte(*c.new)); err != nil {
		return err
	}

	// A new file, and one with a token or a relay's id, stays readable only by its owner.
	hasSecret := c.relay != nil || strings.Contains(*c.new, "Bearer") || strings.Contains(*c.new, "HMZ_TOKEN")
	if statErr != nil || hasSecret {
		return nil
	}
	return os.Chmod(target, info.Mode().Perm())
}
