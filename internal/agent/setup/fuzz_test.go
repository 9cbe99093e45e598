package setup

import (
	"encoding/json"
	"reflect"
	"testing"
)

// A value that is put into any settings file can be read back and taken out
// again, and the user's other settings stay as they were.
func FuzzEditingSettings(f *testing.F) {
	for _, seed := range []string{
		"\uFEFF{\r\n\t// mine, {not} \"yours\"\r\n\t\"model\": \"opus\", /* , */\r\n\t\"env\": {\"A\": \"1\",},\r\n}\r\n",
		`{"env":{"B":2},"hooks":{"Stop":[{"hooks":[{"command":"say }"}]}]},"n":1}`, "{\n  \"env\": null\n}\n",
	} {
		f.Add(seed)
	}
	others := func(t *testing.T, d document) (settings map[string]any) {
		if err := json.Unmarshal([]byte(d.plain()), &settings); err != nil {
			t.Fatalf("%q: %v", d, err)
		}
		env, _ := settings["env"].(map[string]any)
		delete(env, "OURS")
		if len(env) == 0 {
			delete(settings, "env")
		}
		return settings
	}
	f.Fuzz(func(t *testing.T, text string) {
		path := []string{"env", "OURS"}
		before, err := parseDocument(text)
		if err != nil || json.Unmarshal([]byte(before.plain()), new(any)) != nil {
			return
		}
		edited, err := before.set(path, "on")
		if err != nil {
			return
		}
		undone := edited.remove(path)
		if edited.get(path...) != "on" || undone.get(path...) == "on" && before.get(path...) == nil ||
			!reflect.DeepEqual(others(t, before), others(t, edited)) || !reflect.DeepEqual(others(t, before), others(t, undone)) {
			t.Errorf("%q became %q, and then %q", before, edited, undone)
		}
	})
}
