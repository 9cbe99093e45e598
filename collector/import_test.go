package collector_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/progress"
	"github.com/hmz/hmz/internal/server"
	"github.com/hmz/hmz/internal/testutil/hmztest"
	"github.com/hmz/hmz/internal/ui/text"
)

func indented(text string) string {
	var out bytes.Buffer
	_ = json.Indent(&out, []byte(text), "", "  ")
	return out.String() + "\n"
}

func framed(body string) string {
	return string(binary.BigEndian.AppendUint32(nil, uint32(len(body)))) + body
}

func TestAFileIsKnownByItsContent(t *testing.T) {
	lines := prompt(0, "Go.") + "\n" + answer(1, 7) + "\n" + answer(2, 30) + "\n"
	a := batch("a", 7)
	b := batch("b", 30)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(lines)
	for name, content := range map[string]string{
		"Windows text":     "\ufeff" + strings.ReplaceAll(lines, "\n", "\r\n\r\n"),
		"UTF-16":           wide,
		"no last newline":  strings.TrimSpace(lines),
		"gzip":             gzipped(lines),
		"zstd":             string(zstd.EncodeTo(nil, []byte(lines))),
		"a list":           indented("[" + answer(1, 7) + "," + answer(2, 30) + "]"),
		"OTLP lines":       a + "\n" + b + "\n",
		"indented values":  indented(a) + indented(b),
		"OTLP before 1.0":  strings.NewReplacer("resourceSpans", "batches", "scopeSpans", "instrumentationLibrarySpans").Replace(a + "\n" + b),
		"protobuf":         protobuf(t, a) + protobuf(t, b),
		"framed, and gzip": gzipped(framed(protobuf(t, a)) + framed(protobuf(t, b))),
	} {
		t.Run(name, func(t *testing.T) {
			m := hmztest.New(t)
			path := m.Append("saved.txt", content)
			if f := m.Import(path).Files[0]; f.Format == "" || f.Skipped > 0 || f.Torn || f.Failure != nil {
				t.Errorf("got %+v", f)
			}
			if again := m.Import(path); again.Unchanged != 1 {
				t.Errorf("again: %+v", again)
			}
			expectOutput(t, m, 37)
		})
	}
}

func TestANamedFileThatIsNotRecognisedFailsWithItsReason(t *testing.T) {
	m := hmztest.New(t)
	for content, reason := range map[string]string{
		"": "empty", "a,b\n1,2\n": "not valid JSON", `{"name":"shop"}`: "nor a transcript", indented(batch("a", 1))[:99]: "not valid JSON",
	} {
		path := m.Append(filepath.Join("loose", reason+content[:min(len(content), 1)]+".json"), content)
		for range 2 {
			if report := m.Import(path); report.Err() == nil || !strings.Contains(text.ImportReport(report), reason) {
				t.Errorf("%q: %v", content, report)
			}
		}
	}
	if report := m.Import(filepath.Join(m.UserHome, "loose")); report.Err() != nil || len(report.Files) != 3 {
		t.Errorf("found in a folder: %v", report)
	}
}

func TestBadLinesAreSkippedAndCounted(t *testing.T) {
	m := hmztest.New(t)
	m.Write(transcript, answer(1, 100)[:40], answer(2, 7), answer(3, 100)[:40]+answer(4, 100), strings.Repeat("[", 1e6), answer(5, -1), "7", answer(6, 30))
	if f := m.Import().Files[0]; f.Records != 2 || f.Skipped != 5 || f.Reason != "line 1: not valid JSON" {
		t.Errorf("got %+v", f)
	}
	expectOutput(t, m, 37)
	if warnings, h := m.Status().Warnings, m.Collector.Health(); len(warnings) != 1 || !strings.HasPrefix(warnings[0], "5 lines") || h.Skipped != 5 || h.Lines != 2 {
		t.Errorf("%q, %+v", warnings, h)
	}
}

func TestAHugeLineIsClippedInBoundedMemory(t *testing.T) {
	m := hmztest.New(t)
	const lineSize = 70 << 20 // Reading it must allocate less than that in all.
	path := m.Write(transcript, call(1, "cat log"), result(2, strings.Repeat(`é\"\u00e9 `, lineSize/11)), answer(3, 36))
	var before, after runtime.MemStats
	var reached []int64
	runtime.ReadMemStats(&before)
	report, err := m.Collector.Import(progress.With(t.Context(), func(_ string, done, _ int64) { reached = append(reached, done) }), collector.ImportRequest{})
	runtime.ReadMemStats(&after)
	must(t, err)
	if f, allocated := report.Files[0], after.TotalAlloc-before.TotalAlloc; f.Records != 3 || f.Clipped != 1 || allocated >= lineSize {
		t.Errorf("got %+v with %d MiB", f, allocated>>20)
	}
	if info, _ := os.Stat(path); slices.Max(reached) != info.Size() {
		t.Errorf("progress: %v", reached)
	}
	expectOutput(t, m, 37)
}

func TestHalfALineIsReadOnceItIsWhole(t *testing.T) {
	m := hmztest.New(t)
	text := answer(1, 7) + "\n" + answer(2, 30) + "\n" + answer(3, 500)
	var records int64
	for len(text) > 0 {
		size := min(len(text), 37)
		m.Append(transcript, text[:size])
		f := m.Import().Files[0]
		text = text[size:]
		records += f.Records
		if f.Skipped > 0 {
			t.Fatalf("got %+v", f)
		}
	}
	expectOutput(t, m, 537)
	if records != 3 {
		t.Errorf("%d records were read", records)
	}
}

func TestTextPastANulIsStored(t *testing.T) {
	m := hmztest.New(t)
	m.Import(m.Write(transcript, prompt(0, `before\u0000after`), answer(1, 7)))
	if text := stored(t, m); !strings.Contains(text, "before\x00after") || m.Status().Agents[0].Sessions[0].Title != "before after" {
		t.Errorf("stored: %q", text)
	}
}

func TestTailFollowsAFileThatIsTruncatedReplacedAndDeleted(t *testing.T) {
	t.Parallel()
	m := hmztest.New(t)
	broken := breakable(m)
	m.Post("traces", batch("other", 0))
	m.Serve((*server.Server).Tail)
	path := filepath.Join(m.UserHome, transcript)
	for _, step := range []struct {
		name   string
		change func()
		want   int64
	}{
		{"created, in a new home", func() { m.Write(transcript, prompt(0, "Go."), answer(1, 1), answer(2, 2)) }, 3},
		{"appended to", func() { m.Append(transcript, answer(3, 4)+"\n") }, 7},
		{"truncated", func() { m.Write(transcript, answer(1, 1), answer(4, 8)) }, 15},
		{"replaced by a longer one", func() {
			must(t, os.Rename(m.Write("new", answer(5, 16), answer(2, 2), answer(3, 4), answer(4, 8)), path))
		}, 31},
		{"deleted with its folder, and made again", func() {
			must(t, os.RemoveAll(filepath.Dir(path)))
			m.Write(transcript, answer(6, 32))
		}, 63},
		{"appended to while the store fails", func() {
			broken.Store(true)
			m.Append(transcript, answer(7, 64)+"\n")
			hmztest.Eventually(t, "a failed commit", func() bool { return m.Collector.Health().FailedCommits > 0 })
			broken.Store(false)
		}, 127},
	} {
		step.change()
		hmztest.Eventually(t, "a file "+step.name, func() bool { return m.Status().Totals.Tokens.Output >= step.want })
		expectOutput(t, m, step.want)
	}
}

func TestAnImportSaysWhenItsTelemetryIsNoAgents(t *testing.T) {
	m := hmztest.New(t)
	web := m.Write("web.json", hmztest.Traces(nil, hmztest.Span{ID: "get", Name: "GET /cart", End: 1}))
	for path, want := range map[string]bool{web: true, m.Write("agent.json", batch("a", 7)): false} {
		if report := text.ImportReport(m.Import(path)); strings.Contains(report, "None of it tells of an agent") != want {
			t.Errorf("%s: %+v", path, report)
		}
	}
}
