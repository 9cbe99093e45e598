package alert

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/atomicfile"
)

const (
	// rememberFor is how long a sent alert is remembered once it is no longer current. It may be so
	// again, as when a run that is over its budget goes on after a pause.
	rememberFor = 30 * 24 * time.Hour
	// renewAfter is how old an alert's time may get before it is written again.
	renewAfter = 24 * time.Hour
)

// A sentLog remembers the alerts that have been delivered. Each line of its file has an id, and
// about when that alert was last current.
type sentLog struct {
	path        string
	lastCurrent map[string]time.Time // Zero if the line has no time.
}

func readSentLog(path string) (*sentLog, error) {
	text, err := readIfExists(path)
	if err != nil {
		return nil, err
	}
	log := &sentLog{path: path, lastCurrent: map[string]time.Time{}}
	for line := range strings.Lines(string(text)) {
		id, when, _ := strings.Cut(strings.TrimSpace(line), " ")
		if id != "" {
			log.lastCurrent[id], _ = time.Parse(time.RFC3339, when) // Renew gives it one.
		}
	}
	return log, nil
}

func (l *sentLog) has(id string) bool {
	_, sent := l.lastCurrent[id]
	return sent
}

func (l *sentLog) add(id string, now time.Time) error {
	l.lastCurrent[id] = now.Round(0) // The wall clock, which also runs while a laptop sleeps.
	f, err := os.OpenFile(l.path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(l.appendLine(nil, id))
	return errors.Join(err, f.Sync(), f.Close())
}

// appendLine puts the newline first, so that a line that was torn spoils no other.
func (l *sentLog) appendLine(text []byte, id string) []byte {
	return fmt.Appendf(text, "\n%s %s", id, l.lastCurrent[id].UTC().Format(time.RFC3339))
}

// renew notes which alerts are current, and forgets those that have not been for long.
func (l *sentLog) renew(current map[string]bool, now time.Time) error {
	changed := false
	for id, last := range l.lastCurrent {
		age := now.Sub(last)
		switch {
		case last.IsZero(), current[id] && age >= renewAfter:
			l.lastCurrent[id] = now.Round(0)
			changed = true
		case age > rememberFor+renewAfter:
			delete(l.lastCurrent, id)
			changed = true
		}
	}
	if !changed {
		return nil
	}

	var text []byte
	for _, id := range slices.Sorted(maps.Keys(l.lastCurrent)) {
		text = l.appendLine(text, id)
	}
	return atomicfile.Replace(l.path, text)
}
