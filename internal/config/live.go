package config

import (
	"os"
	"regexp"
	"sync"
	"time"
)

// Reloader is the settings of a process that lasts: it follows their file. It is safe for concurrent use.
type Reloader struct {
	mutex   sync.Mutex
	current *Settings
	version fileVersion
	fault   error
}

// A fileVersion changes whenever its file does. It is zero for none.
type fileVersion struct{ size, modified int64 }

func versionOf(path string) fileVersion {
	info, err := os.Stat(path)
	if err != nil {
		return fileVersion{}
	}
	return fileVersion{info.Size(), info.ModTime().UnixNano()}
}

// isBeingSaved reports whether an editor has just emptied the file, to write it anew.
func (v fileVersion) isBeingSaved() bool {
	return v.size == 0 && time.Since(time.Unix(0, v.modified)).Abs() < time.Second
}

// NewReloader starts from settings that have been loaded.
func NewReloader(s *Settings) *Reloader { return &Reloader{current: s, version: s.version} }

// Current returns the same pointer until the file changes. While that is faulty, the
// last good settings hold, and Fault says why.
func (l *Reloader) Current() *Settings {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	version := versionOf(l.current.File())
	if version == l.version || version.isBeingSaved() {
		return l.current
	}
	l.version = version
	var loaded *Settings
	loaded, l.fault = Load(l.current.Environment, l.current.flags)
	if l.fault == nil {
		l.current = loaded
	} else if asksForNoText(l.current.File()) {
		cautious := *l.current
		cautious.Content = "none"
		l.current = &cautious
	}
	return l.current
}

// Fault is what is wrong with the file now, or nil.
func (l *Reloader) Fault() error {
	l.Current()
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.fault
}

// asksForNoText reads one wish out of a faulty file, since text that is stored against it cannot be unsent.
func asksForNoText(path string) bool {
	text, _ := readText(path) // A file that cannot be read asks for nothing.
	return regexp.MustCompile(`(?mi)^\s*content\s*=\s*["']?none`).Match(text)
}
