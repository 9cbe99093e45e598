package fact

import "testing"

func TestWhatACallWrites(t *testing.T) {
	for _, c := range []struct{ tool, input, want string }{
		{"Edit", `{"file_path": "/shop/cart.go", "old_string": "a"}`, "/shop/cart.go"},
		{"write_file", `{"content": "x", "path": "cart.go"}`, "cart.go"},
		{"str_replace_editor", `{"path": "cart.go", "command": "view"}`, ""},
		{"Read", `{"file_path": "/shop/cart.go"}`, ""},
		{"TodoWrite", `{"todos": []}`, ""},
		{"apply_patch", "*** Begin Patch\n*** Update File: a.go\n+*** Add File: no\n*** Add File: b.go\n*** End Patch", "a.go\nb.go"},
		{"shell", `{"cmd": "apply_patch '*** Begin Patch\n*** Delete File: src\\new.go\n*** End Patch'"}`, `src\new.go`},
	} {
		f := Fact{Kind: Tool, Name: c.tool, Content: Content{Input: c.input}}
		if err := f.Validate(); err != nil || f.To != c.want {
			t.Errorf("%s %s writes %q (%v), want %q", c.tool, c.input, f.To, err, c.want)
		}
	}
}
