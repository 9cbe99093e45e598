package config

import (
	"os"
	"regexp"
	"sync"
	"time"

	"github.com/hmz/hmz/internal/model"
)

// A Reloader holds the settings of a long-lived process, and loads them again when their
// file changes. It is safe for concurrent use.
type Reloader struct {
	mu      sync.Mutex
	current *Settings
	version fileVersion
	err     error
}

// A fileVersion changes whenever its file does. It is zero if there is no file.
type fileVersion struct {
	size     int64
	modified model.Time
}

func versionOf(path string) fileVersion {
	info, err := os.Stat(path)
	if err != nil {
		return fileVersion{}
	}
	return fileVersion{info.Size(), model.TimeOf(info.ModTime())}
}

// isBeingSaved reports whether an editor has just emptied the file, to write it anew.
func (v fileVersion) isBeingSaved() bool {
	return v.size == 0 && time.Since(v.modified.UTC()).Abs() < time.Second
}

// NewReloader starts from settings that have been loaded.
func NewReloader(s *Settings) *Reloader { return &Reloader{current: s, version: s.version} }

// Current returns the same pointer until the file changes. While the file is invalid it
// returns the last valid settings, and Fault says what is wrong.
func (r *Reloader) Current() *Settings {
	r.mu.Lock()
	defer r.mu.Unlock()
	version := versionOf(r.current.File())
	if version == r.version || version.isBeingSaved() {
		return r.current
	}
	r.version = version
	var loaded *Settings
	loaded, r.err = Load(r.current.Environment, r.current.flags)
	if r.err == nil {
		r.current = loaded
	} else if asksForNoText(r.current.File()) {
		withoutContent := *r.current
		withoutContent.Content = "none"
		r.current = &withoutContent
	}
	return r.current
}

// Fault is what is wrong with the file now, or nil.
func (r *Reloader) Fault() error {
	r.Current()
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}

// asksForNoText reports whether an invalid file sets content to none. That setting is obeyed
// even then, since text that has been stored or sent cannot be taken back.
func asksForNoText(path string) bool {
	text, _ := readText(path) // A file that cannot be read asks for nothing.
	return regexp.MustCompile(`(?mi)^\s*content\s*=\s*["']?none`).Match(text)
}
