package mask

import (
	"bytes"
	"cmp"
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// BenchmarkTree masks every file of a folder, by default Go's own source, and reports
// how much was masked. With -v it lists them. HMZ_TEST_TREE names another folder.
func BenchmarkTree(b *testing.B) {
	folder := cmp.Or(os.Getenv("HMZ_TEST_TREE"), filepath.Join(build.Default.GOROOT, "src"))
	files := map[string]string{}
	var size, lines int
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !slices.Contains([]string{".go", ".json", ".jsonl"}, filepath.Ext(path)) ||
			!entry.Type().IsRegular() {
			return err
		}
		text, err := os.ReadFile(path)
		files[path] = string(text)
		size += len(text)
		lines += bytes.Count(text, []byte("\n"))
		return err
	})
	if err != nil {
		b.Fatal(err)
	}

	b.SetBytes(int64(size))
	for b.Loop() {
		for _, text := range files {
			Text(text)
		}
	}

	masked := 0
	for path, text := range files {
		changed := Text(text)
		if changed == text {
			continue
		}
		for _, place := range regexp.MustCompile(`.{0,60}\[masked\].{0,20}`).FindAllString(changed, -1) {
			masked += strings.Count(place, Hidden)
			if testing.Verbose() {
				b.Logf("%s: %s", strings.TrimPrefix(path, folder), place)
			}
		}
	}
	b.ReportMetric(float64(lines), "lines")
	b.ReportMetric(float64(masked), "masked")
}
