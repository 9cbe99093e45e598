package hook

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/control/presence"
	"github.com/hmz/hmz/internal/fact"
)

const (
	writesFile = "writes" // When the session last wrote each file, by a hash of its path.
	// justWritten is how long a write counts for.
	justWritten = 10 * time.Minute
)

// collisions notes the files that a call has written, and words which of them another live session has
// written since this one last did. It is empty unless the settings ask for it.
func (c *Call) collisions() string {
	if !c.Settings.WarnOfCollisions || c.Event != afterTool {
		return ""
	}
	input, _ := json.Marshal(c.Input) // It was decoded from JSON.
	files := fact.WrittenFiles(c.Tool, string(input))
	if len(files) == 0 {
		return ""
	}

	own := c.recentWrites(presence.Entry{Mailbox: c.inbox})
	others := presence.Live(c.Settings.Home)
	var text strings.Builder
	for _, file := range files {
		key := c.keyOf(file)
		for _, other := range others {
			if at := c.recentWrites(other)[key]; other.Session != c.Session && at.After(own[key]) {
				fmt.Fprintf(&text, "hmz: another agent that is still running (%s, session %q) wrote %q %s before you did. "+
					"Read the file again, and check that neither change undoes the other.\n",
					other.CLI, other.Session, file, c.Timestamp.Sub(at).Round(time.Second))
			}
		}
		own[key] = c.Timestamp
	}
	_ = c.inbox.Put(writesFile, own)
	return text.String()
}

func (c *Call) recentWrites(of presence.Entry) map[string]time.Time {
	writes := map[string]time.Time{}
	of.Mailbox.Get(writesFile, &writes)
	for key, at := range writes {
		if c.Timestamp.Sub(at) > justWritten {
			delete(writes, key)
		}
	}
	return writes
}

// keyOf is the same for every path to a file.
func (c *Call) keyOf(file string) string {
	if !filepath.IsAbs(file) {
		file = filepath.Join(c.Cwd, file)
	}
	if real, err := filepath.EvalSymlinks(file); err == nil {
		file = real
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(file)))[:32]
}
