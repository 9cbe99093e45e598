package setup

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/hmz/hmz/internal/config"
)

// A file is one of a CLI's that hmz setup edits.
type file struct {
	// It is at a path within the folder that a variable names, or else within a folder of the user's home.
	variable, folder, name string
	// isOwn says that all of it is hmz's.
	isOwn bool

	parse func(text string) (map[string]any, error)
	// restore undoes in text the edit that turned before into after.
	restore func(text, before, after string) (string, error)
	// add, if set, edits the text for all but telemetry.
	add func(w Wiring, text string) (string, error)
}

func jsonFile(variable, folder, name string, add func(Wiring, string) (string, error)) file {
	return file{variable: variable, folder: folder, name: name, parse: parseJSON, restore: restoreJSON, add: add}
}

// ownFile is one that a CLI finds in a folder, beside the user's own.
func ownFile(variable, folder, name string, text func(Wiring) string) file {
	return file{
		variable: variable, folder: folder, name: name, isOwn: true,
		parse:   func(text string) (map[string]any, error) { return map[string]any{"text": text}, nil },
		restore: func(_, before, _ string) (string, error) { return before, nil },
		add:     func(w Wiring, _ string) (string, error) { return text(w), nil },
	}
}

// Path is where the file is.
func (f *file) Path(env config.Environment) (string, error) {
	if folder := env.Getenv(f.variable); folder != "" {
		return filepath.Join(env.Path(folder), f.name), nil
	}
	if env.UserHome() == "" {
		return "", fmt.Errorf("cannot find %s: set HOME or %s", f.name, f.variable)
	}
	return filepath.Join(env.UserHome(), f.folder, f.name), nil
}

// settingsText is that of the file, or empty if there is none.
func (f *file) settingsText(env config.Environment) (string, error) {
	path, err := f.Path(env)
	if err != nil {
		return "", err
	}
	text, err := readIfAny(path)
	return orEmpty(text), err
}

// undo plans to take hmz out of the file, and keep what has changed in it since.
func (f *file) undo(s *config.Settings) (*Change, error) {
	path, err := f.Path(s.Environment)
	if err != nil {
		return nil, err
	}
	change := &Change{Path: path, folder: s.Home, isOwn: f.isOwn}
	change.old, err = readIfAny(path)
	if err != nil {
		return nil, err
	}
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
	} else if !callsHook().MatchString(*change.old) && !strings.Contains(*change.old, codexMark) {
		return change, nil
	}

	if *change.old == string(last.After) || f.isOwn {
		change.new = nil
		if last.Existed {
			change.new = new(string(last.Before))
		}
		return change, nil
	}
	restored, err := f.restore(*change.old, string(last.Before), string(last.After))
	change.new = &restored
	return change, unchangedError(path, err)
}

// redo turns a plan to undo into one that leaves the file with a new text, which was made from the undone one.
func (f *file) redo(change *Change, after string) {
	before := change.new
	if after == orEmpty(before) {
		return // There is no more to do than to undo.
	}
	if change.old != nil && f.sameSettings(after, *change.old) {
		change.new = change.old
	} else {
		change.new = &after
	}

	change.record = &record{Existed: before != nil, Before: []byte(orEmpty(before)), After: []byte(after)}
	if before != nil {
		change.Backup = change.Path + ".before-hmz"
	}
}

func (f *file) sameSettings(a, b string) bool {
	first, firstErr := f.parse(a)
	second, secondErr := f.parse(b)
	return firstErr == nil && secondErr == nil && reflect.DeepEqual(first, second)
}
