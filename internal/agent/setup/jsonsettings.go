package setup

import (
	"cmp"
	"maps"
	"os"
	"reflect"
	"slices"

	"github.com/tidwall/gjson"
)

func parseJSON(text string) (map[string]any, error) {
	d, err := parseDocument(text)
	if err != nil {
		return nil, err
	}
	settings, _ := d.get().(map[string]any)
	return settings, nil
}

// setAll sets the members of one object. Each new one goes first, so the last is set first.
func setAll[T any](d document, object string, members map[string]T, more ...string) (_ document, err error) {
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(members))) {
		d, err = d.set(append([]string{object, name}, more...), members[name])
		if err != nil {
			break
		}
	}
	return d, err
}

// restoreJSON puts back each value that hmz changed, unless it has changed again since.
func restoreJSON(text, before, after string) (string, error) {
	d, err := parseDocument(text)
	original, originalErr := parseDocument(before)
	written, writtenErr := parseDocument(after)
	if err := cmp.Or(err, originalErr, writtenErr); err != nil {
		return "", err
	}

	for _, object := range []string{"env", "telemetry", "hooks", "statusLine", "mcpServers", "mcp"} {
		old, _ := original.get(object).(map[string]any)
		members, _ := written.get(object).(map[string]any)
		names := slices.Concat(slices.Sorted(maps.Keys(members)), slices.Sorted(maps.Keys(old)))
		if object == "hooks" && after == "" {
			hooks, _ := d.get(object).(map[string]any)
			names = slices.Sorted(maps.Keys(hooks))
		}
		for _, name := range names {
			path := []string{object, name}
			if object == "mcp" && name == "servers" {
				path = append(path, "hmz")
			}
			if object == "hooks" {
				path = append(path, ownHook)
			}
			previous := original.get(path...)
			changedSince := object != "hooks" && !reflect.DeepEqual(d.get(path...), written.get(path...))
			switch {
			case changedSince: // The user's later edit stays.
			case previous != nil:
				d, err = d.set(path, previous)
				if err != nil {
					return "", err
				}
			default:
				d = d.remove(path)
			}
			d = d.removeIfEmpty(original, object, name)
		}
		d = d.removeIfEmpty(original, object)
	}
	return string(d), nil
}

// removeIfEmpty removes an empty object or list that was not there before.
func (d document) removeIfEmpty(original document, path ...string) document {
	if n, rest := d.find(path); rest == nil && n.isEmpty() && original.get(path...) == nil {
		return d.remove(path)
	}
	return d
}

// readJSON is the settings in a file. One that is missing or faulty has none, for its CLI too.
func readJSON(path string) gjson.Result {
	text, _ := os.ReadFile(path)
	return gjson.Parse(document(text).plain())
}
