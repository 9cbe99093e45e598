package producertest

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/pricing"
	"github.com/hmz/hmz/internal/storage"
)

var update = flag.Bool("update", false, "rewrite the outlines in testdata")

var epoch = time.Date(2026, 8, 20, 9, 0, 0, 0, time.UTC)

// CheckHomes checks each testdata/*.txtar, a home whose workspace is its folder "shop".
// In its files, @1.5 is that many seconds into the test in Unix milliseconds,
// and T@1.5 the same in RFC 3339. A file named "want" is the outline of the
// result, and "want 1.5" is where things stood at that moment. They must hold
// whether the files are read whole or as each of their lines is written. A line
// of the comment such as "$NAME=folder" sets a variable to a folder of the home.
func CheckHomes(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar") // The pattern is valid.
	if len(paths) == 0 {
		t.Fatal("no homes in testdata")
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(path)
			must(t, err)
			whole := readHome(t, archive, false)
			growing := readHome(t, archive, true)
			for i, file := range archive.Files {
				moment, wanted := strings.CutPrefix(file.Name, "want")
				if !wanted {
					continue
				}
				if *update {
					archive.Files[i].Data = []byte(outline(whole, moment))
					must(t, os.WriteFile(path, txtar.Format(archive), 0o600))
				}
				for how, trees := range map[string][]*model.SessionTree{"whole": whole, "line by line": growing} {
					if diff := cmp.Diff(string(archive.Files[i].Data), outline(trees, moment)); diff != "" {
						t.Errorf("%s, read %s (-want +got):\n%s", file.Name, how, diff)
					}
				}
			}
		})
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var moments = regexp.MustCompile(`T?@[\d.]*\d`)

func timeOf(seconds string) time.Time {
	d, _ := time.ParseDuration(strings.TrimSpace(seconds) + "s") // The tests' own.
	return epoch.Add(d)
}

func expand(moment []byte) []byte {
	format, seconds, _ := strings.Cut(string(moment), "@")
	if format == "T" {
		return timeOf(seconds).AppendFormat(nil, time.RFC3339Nano)
	}
	return strconv.AppendInt(nil, timeOf(seconds).UnixMilli(), 10)
}

func readHome(t *testing.T, archive *txtar.Archive, growing bool) (trees []*model.SessionTree) {
	home := t.TempDir()
	s, err := collector.OpenStore(t.Context(), t.TempDir())
	must(t, err)
	defer s.Close()

	getenv := func(name string) string {
		if _, rest, set := strings.Cut(string(archive.Comment), "$"+name+"="); set {
			return filepath.Join(home, strings.Fields(rest)[0])
		}
		return ""
	}
	c := collector.New(s, collector.Machine{Home: home, Workspace: filepath.Join(home, "shop"), Getenv: getenv})
	importAll := func() {
		_, err := c.Import(t.Context(), collector.ImportRequest{})
		must(t, err)
	}

	frames, err := zstd.NewWriter(nil)
	must(t, err)
	for _, file := range archive.Files {
		if strings.HasPrefix(file.Name, "want") {
			continue
		}
		path := filepath.Join(home, file.Name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		var written []byte
		for line := range bytes.Lines(moments.ReplaceAllFunc(file.Data, expand)) {
			if filepath.Ext(path) == ".zstd" {
				line = frames.EncodeAll(line, nil)
			}
			written = append(written, line...)
			must(t, os.WriteFile(path, written, 0o600))
			if growing {
				importAll()
			}
		}
	}
	importAll()

	hasOwn := slices.ContainsFunc(archive.Files, func(f txtar.File) bool { return strings.HasPrefix(f.Name, ".hmz/") })
	if _, err := os.Stat(filepath.Join(home, ".hmz")); err == nil && !hasOwn {
		t.Error("~/.hmz was created")
	}

	streams, _, err := s.Changed(t.Context(), 1)
	must(t, err)
	for tree, err := range s.Trees(t.Context(), streams, storage.WithContent) {
		must(t, err)
		var facts []fact.Fact
		facts, err = storage.Unpack(facts, tree.Blocks)
		must(t, err)
		trees = append(trees, assemble.Assemble(facts, pricing.NewCatalog(nil, nil)))
	}
	return trees
}
