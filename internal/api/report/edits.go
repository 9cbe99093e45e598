package report

import (
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/internal/jsonstring"
	"github.com/hmz/hmz/internal/model"
)

// An Edit is what a tool call asked to change in one file.
type Edit struct {
	Path string `json:"path"`
	// Diff is lines that begin with a space, + or -. A line that begins with @@ is between two stretches.
	// A file that is written whole has only added lines, since what it held before is not known.
	Diff    string `json:"diff"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	Deleted bool   `json:"deleted,omitempty"` // The file is.
	Cut     bool   `json:"cut,omitempty"`
}

// What tools call the arguments of an edit.
var (
	oldTextKeys   = []string{"old_string", "oldString", "old_str", "old_text", "oldText", "old"}
	newTextKeys   = []string{"new_string", "newString", "new_str", "new_text", "newText", "new"}
	wholeTextKeys = []string{"content", "contents", "file_text", "new_source", "text"}
)

const patchBegins = "*** Begin Patch"

// editsOf reads the edits in a call's input. A tool that writes no file has none.
func editsOf(call *model.Item) []Edit {
	if len(call.ToolCall.Writes) == 0 {
		return nil
	}
	arguments := gjson.Parse(call.Content.Input)
	edits := editsOfArguments(call.ToolCall.Writes[0], arguments)
	if len(edits) == 0 {
		edits = editsOfPatch(patchIn(call.Content.Input))
	}
	for i := range edits {
		lines := "\n" + edits[i].Diff
		edits[i].Added = strings.Count(lines, "\n+")
		edits[i].Removed = strings.Count(lines, "\n-")
	}
	return edits
}

func editsOfArguments(path string, arguments gjson.Result) []Edit {
	if !arguments.IsObject() {
		return nil
	}
	var stretches []string
	changes := slices.Concat([]gjson.Result{arguments}, arguments.Get("edits").Array(), arguments.Get("edit").Array())
	for _, change := range changes {
		before, hasBefore := firstText(change, oldTextKeys)
		after, hasAfter := firstText(change, newTextKeys)
		if !hasBefore && !hasAfter {
			after, hasAfter = firstText(change, wholeTextKeys)
		}
		if hasBefore || hasAfter {
			stretches = append(stretches, diffOf(before, after))
		}
	}
	if len(stretches) == 0 {
		return nil
	}
	return []Edit{{Path: path, Diff: strings.Join(stretches, "@@\n")}}
}

func firstText(object gjson.Result, keys []string) (text string, found bool) {
	for _, key := range keys {
		value := object.Get(key)
		if value.Type == gjson.String {
			return value.Str, true
		}
	}
	return "", false
}

// diffOf has no numbers of lines, since an edit does not say where in its file it is.
func diffOf(before, after string) string {
	ended := func(text string) []byte {
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		return []byte(text)
	}
	var out strings.Builder
	hunks := 0
	for line := range strings.Lines(string(diff.Diff("", ended(before), "", ended(after)))) {
		if strings.HasPrefix(line, "@@") {
			hunks++
			if hunks > 1 {
				out.WriteString("@@\n")
			}
		} else if hunks > 0 {
			out.WriteString(line)
		}
	}
	return out.String()
}

// patchIn finds the patch in an input. It may be within a string of JSON or of a script.
func patchIn(input string) string {
	_, patch, _ := strings.Cut(input, patchBegins)
	for range 2 { // A script may itself be in JSON.
		if strings.HasPrefix(patch, `\`) {
			patch = jsonstring.Decode(patch)
		}
	}
	patch, _, _ = strings.Cut(patch, "\n*** End Patch")
	return patch + "\n"
}

// editsOfPatch reads the format of apply_patch.
func editsOfPatch(patch string) (edits []Edit) {
	var lines strings.Builder
	for line := range strings.Lines(patch) {
		verb, path, namesFile := strings.Cut(line, " File: ")
		switch {
		case namesFile && strings.HasPrefix(verb, "*** "):
			edits = append(edits, Edit{Path: strings.TrimSpace(path), Deleted: verb == "*** Delete"})
			lines.Reset()
			continue
		case len(edits) == 0 || line == "*** End of File\n" || line == "@@\n" && lines.Len() == 0:
			continue
		case strings.HasPrefix(line, "*** "): // Such as a move.
			line = "@@" + line[len("***"):]
		case !strings.ContainsAny(line[:1], " +-@"):
			line = " " + line
		}
		lines.WriteString(line)
		edits[len(edits)-1].Diff = lines.String()
	}
	return edits
}
