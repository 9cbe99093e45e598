package fact

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/internal/mask"
)

// maxWritten bounds the files that one call is known to write.
const maxWritten = 16

// fingerprint notes what assembly needs of a tool call's Content, which it never
// reads: a hash of the input in Series, one of the output in From, and in To the
// files that the call writes, a line each. It also notes the size of the output.
func (f *Fact) fingerprint() {
	if f.Kind != Tool {
		return
	}
	if f.Content.Input != "" {
		f.Series = hashOf(f.Content.Input)
		f.To = writtenFiles(f.Name, f.Content.Input)
	}
	if f.Content.Output != "" {
		f.From = hashOf(f.Content.Output)
		f.OutputBytes = max(f.OutputBytes, int64(mask.WholeSize(f.Content.Output)))
	}
}

func hashOf(text string) string { return strconv.FormatUint(xxhash.Sum64String(text)>>33, 36) }

// WrittenFiles lists the files that a call writes, as it names them.
func WrittenFiles(tool, input string) []string {
	return strings.FieldsFunc(writtenFiles(tool, input), func(r rune) bool { return r == '\n' })
}

var writingVerbs = []string{"write", "edit", "replace", "patch", "create_file"}

// writtenFiles lists the files that a call writes, a line each. It knows a writing tool by its name
// and a path among its arguments, or by a patch in its input.
// What a shell command writes is not known.
func writtenFiles(tool, input string) string {
	if _, patch, ok := strings.Cut(input, "*** Begin Patch"); ok {
		return patchedFiles(patch)
	}
	tool = strings.ToLower(tool)
	writes := slices.ContainsFunc(writingVerbs, func(verb string) bool { return strings.Contains(tool, verb) })
	if !writes || strings.Contains(input, `"view"`) && gjson.Get(input, "command").Str == "view" {
		return ""
	}
	for _, key := range [...]string{"file_path", "filePath", "path", "file", "filename", "notebook_path"} {
		if path := gjson.Get(input, key).Str; path != "" {
			return path
		}
	}
	return ""
}

// patchedFiles lists the files of a patch, whose line breaks may be JSON's.
func patchedFiles(patch string) string {
	if !strings.HasPrefix(patch, "\n") {
		patch = strings.NewReplacer(`\\`, `\`, `\n`, "\n").Replace(patch)
	}
	var files []string
	for line := range strings.Lines(patch) {
		verb, file, ok := strings.Cut(line, " File: ")
		if ok && strings.HasPrefix(verb, "*** ") && len(files) < maxWritten {
			files = append(files, strings.TrimSpace(file))
		}
	}
	return strings.Join(files, "\n")
}
