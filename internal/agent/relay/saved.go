package relay

import (
	"crypto/rand"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/hmz/hmz/internal/atomicfile"
	"github.com/hmz/hmz/internal/lazy"
)

// A Saved is what hmz serve does with the telemetry of a CLI that hmz setup has routed
// through it. It is kept under an id that only that CLI's settings have.
type Saved struct {
	Route  Route `json:"route,omitempty"`
	NoText bool  `json:"no_text,omitempty"`
}

var savedID = lazy.Regexp(`/relay/([A-Z2-7]{26})(?:/|$)`)

// IDIn is the id in the URL of a saved relay, or empty.
func IDIn(address string) string {
	if match := savedID().FindStringSubmatch(address); match != nil {
		return match[1]
	}
	return ""
}

// NewID is an id that nobody can guess.
func NewID() string { return rand.Text()[:26] }

func fileOf(folder, id string) string { return filepath.Join(folder, "relays", id+".json") }

// Load reads from a data folder the relay that a URL names.
func Load(folder, address string) (*Saved, error) {
	id := IDIn(address)
	if id == "" {
		return nil, fs.ErrNotExist
	}
	text, err := os.ReadFile(fileOf(folder, id))
	if err != nil {
		return nil, err
	}
	saved := new(Saved)
	return saved, json.Unmarshal(text, saved)
}

// Save writes it to a data folder.
func (s *Saved) Save(folder, id string) error {
	if err := os.MkdirAll(filepath.Dir(fileOf(folder, id)), 0o700); err != nil {
		return err
	}
	text, _ := json.Marshal(s) // Strings always encode.
	return atomicfile.Replace(fileOf(folder, id), text)
}

// Remove takes a relay out of a data folder, if it is there.
func Remove(folder, id string) error { return os.RemoveAll(fileOf(folder, id)) }

// WithoutID is a text with the id of any saved relay left out, to be shown.
func WithoutID(text string) string {
	return regexp.MustCompile(`/relay/[A-Z2-7]{26}`).ReplaceAllString(text, "/relay/…")
}
