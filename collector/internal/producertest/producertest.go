// Package producertest is the harness for the tests of producers. It runs their parsers and
// dialects through to assembly, and on the way checks what must hold of every input.
//
// A test gives its input as lines (Read), as telemetry (Emitter), or as whole homes in testdata
// (CheckHomes). Fuzz varies the lines.
package producertest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/google/go-cmp/cmp"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/pricing"
	"github.com/hmz/hmz/internal/testutil/scene"
)

// At is a moment, in seconds from when the inputs of tests begin.
func At(second float64) time.Time {
	return time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC).Add(time.Duration(second*1000) * time.Millisecond)
}

// Timestamp is At in RFC 3339.
func Timestamp(second float64) string { return At(second).Format(time.RFC3339Nano) }

// Read reads a file's lines, which the source must recognise and accept.
func Read(t testing.TB, source *producer.Source, path string, lines ...string) []fact.Fact {
	t.Helper()
	for _, line := range lines {
		if !json.Valid([]byte(line)) {
			t.Fatalf("not JSON: %s", line)
		}
	}
	if !source.Recognises(path, rawjson.Parse(lines[0])) {
		t.Fatalf("not recognised: %s", lines[0])
	}

	whole := parse(t, source, path, lines, false)
	must(t, whole.Rejection)
	if diff := cmp.Diff(whole.Facts, parse(t, source, path, lines, true).Facts); diff != "" {
		t.Fatalf("stopping and resuming after each line changes the facts:\n%s", diff)
	}
	return whole.Facts
}

// parse gives a parser those lines that are JSON objects, as the collector does: each in a buffer
// that is then overwritten. With resume, a new parser takes over the saved state after each.
func parse(t testing.TB, source *producer.Source, path string, lines []string, resume bool) *emit.Batch {
	t.Helper()
	batch := new(emit.Batch)
	parser := source.NewParser(path)
	var index rawjson.Index
	for _, line := range lines {
		buffer := []byte(line)
		record, err := index.Check(unsafe.String(unsafe.SliceData(buffer), len(buffer)))
		if err != nil || !record.IsObject() {
			continue
		}
		parser.Parse(record, batch.Writer(fact.FromTranscript))
		batch.TakeNotes(0)
		clear(buffer)

		if resume {
			state, err := json.Marshal(parser)
			must(t, err)
			parser = source.NewParser(path)
			must(t, json.Unmarshal(state, parser))
		}
	}
	return batch
}

// Benchmark measures a source's parser on some lines.
func Benchmark(b *testing.B, source *producer.Source, lines ...string) {
	b.SetBytes(int64(len(strings.Join(lines, "\n"))))
	parser := source.NewParser("log.jsonl")
	var index rawjson.Index
	var batch emit.Batch
	for b.Loop() {
		for _, line := range lines {
			record, err := index.Check(line)
			if err != nil {
				b.Fatal(err)
			}
			parser.Parse(record, batch.Writer(fact.FromTranscript))
		}
		batch.Clear()
	}
}

// CheckRedacts checks that, whichever line of a log was read last, a parser that is
// told to redact saves no trace of the word "private".
func CheckRedacts(t *testing.T, source *producer.Source, log string) {
	parser := source.NewParser(filepath.Join(t.TempDir(), "log.jsonl"))
	holdsText := func() bool {
		state, err := json.Marshal(parser)
		must(t, err)
		return strings.Contains(string(state), "private")
	}

	held := 0
	for line := range strings.Lines(log) {
		parser.Parse(rawjson.Parse(line), emit.Writer{})
		if holdsText() {
			held++
		}
		parser.(producer.Redacter).Redact()
		if holdsText() {
			t.Errorf("text is saved after %s", line)
		}
	}
	if held == 0 {
		t.Error("the log gave the parser nothing to redact")
	}
}

// An Emitter sends telemetry to a dialect. Attributes are written key=value.
type Emitter struct {
	Dialect  otlp.Dialect
	Scope    string
	Resource []string
	Facts    []fact.Fact
	Declined int // Records that the dialect left for others.
}

type object = map[string]any

func attributes(pairs []string) (list []object) {
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		list = append(list, object{"key": key, "value": object{"stringValue": value}})
	}
	return list
}

// Log sends a log record from within a span, which may be 0. Its body is a list.
func (e *Emitter) Log(t testing.TB, second float64, span int, body []string, pairs ...string) {
	t.Helper()
	var values []object
	for _, text := range body {
		values = append(values, object{"stringValue": text})
	}
	e.send(t, otlp.Logs, "Logs", "logRecords", span, pairs,
		object{"observedTimeUnixNano": At(second).UnixNano(), "body": object{"arrayValue": object{"values": values}}})
}

// Span sends a span.
func (e *Emitter) Span(t testing.TB, name string, start, end float64, span, parent int, pairs ...string) {
	t.Helper()
	e.send(t, otlp.Traces, "Spans", "spans", span, pairs, object{
		"name":              name,
		"startTimeUnixNano": At(start).UnixNano(),
		"endTimeUnixNano":   At(end).UnixNano(),
		"parentSpanId":      fmt.Sprintf("%016x", parent),
	})
}

func (e *Emitter) send(t testing.TB, signal otlp.Signal, plural, list string, span int, pairs []string, record object) {
	t.Helper()
	record["attributes"] = attributes(pairs)
	record["traceId"] = strings.Repeat("1", 32)
	record["spanId"] = fmt.Sprintf("%016x", span)
	body, err := json.Marshal(object{"resource" + plural: []object{{
		"resource":       object{"attributes": attributes(e.Resource)},
		"scope" + plural: []object{{"scope": object{"name": e.Scope}, list: []object{record}}},
	}}})
	decline := func(*otlp.Record, emit.Writer) bool {
		e.Declined++
		return true
	}
	walker := otlp.Walker{Dialects: []otlp.Dialect{e.Dialect, {Span: decline, Log: decline}}, Batch: new(emit.Batch)}
	if err == nil {
		err = walker.Decode(signal, otlp.JSON, string(body))
	}
	if err != nil || walker.Reason != nil {
		t.Fatalf("%s: %v, rejection: %v", body, err, walker.Reason)
	}
	e.Facts = append(e.Facts, walker.Batch.Facts...)
}

// Assemble assembles facts, and checks that their order and repeats change nothing.
func Assemble(t testing.TB, sources ...[]fact.Fact) *model.SessionTree {
	t.Helper()
	prices := pricing.NewCatalog(nil, nil)
	random := rand.New(rand.NewPCG(1, 2))
	tree := assemble.Assemble(slices.Concat(sources...), prices)
	want := scene.Summarize(tree, model.TimeRange{})
	for range 8 {
		facts := slices.Repeat(slices.Concat(sources...), 2)
		random.Shuffle(len(facts), func(i, j int) { facts[i], facts[j] = facts[j], facts[i] })
		got := scene.Summarize(assemble.Assemble(facts, prices), model.TimeRange{})
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("order or repeats change the result:\n%s", diff)
		}
	}
	return tree
}

// Outline checks a tree against an indented list of its sessions, their turns
// and what was done in each. Tokens are input/cache read/cache write/output.
func Outline(t testing.TB, tree *model.SessionTree, want string) {
	t.Helper()
	var got strings.Builder
	write := func(depth int, words ...string) {
		got.WriteString("\n" + strings.Repeat("  ", depth) + strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	for _, s := range tree.Sessions {
		if s.Parent != nil {
			write(0, "subagent", s.ID, s.Type, "of", s.Parent.ID, when(s.ParentCall != nil, "by call"))
		} else if len(s.Turns) > 0 {
			write(0, "session", s.ID)
		}
		for _, turn := range s.Turns {
			no := when(turn.Kind == model.Synthetic, "no")
			write(1, no, "turn", times(turn.Start, turn.End), turn.Status, turn.Title)
			for _, it := range turn.Items {
				write(2, describe(it)...)
			}
		}
	}
	want = strings.ReplaceAll(want, "\t", "")
	if got.String() != want {
		t.Errorf("got:%s\nwant:%s", got.String(), want)
	}
}

func describe(it *model.Item) []string {
	failed := when(it.Failed, "failed")
	switch it.Kind {
	case model.KindRequest:
		k := it.Request.Tokens
		usage := when(it.IsBilled(), fmt.Sprintf("%d/%d/%d/%d", k.Input, k.CacheRead, k.CacheWrite, k.Output))
		return []string{"request", times(it.Start, it.End), it.Model, usage, it.Purpose, failed}
	case model.KindMessage:
		return []string{"message", times(it.Start, it.End), it.Message.From, ">", it.Message.To, it.Title, failed}
	case model.KindTodos:
		return []string{"todos", times(it.Start, it.End), it.Detail}
	}
	kinds := map[model.ItemKind]string{
		model.KindToolCall: "tool", model.KindStep: "step", model.KindEvent: "event",
		model.KindTask: "task", model.KindWait: "wait",
	}
	return []string{kinds[it.Kind], times(it.Start, it.End), it.Name, it.Title, it.Status, failed}
}

func times(start, end model.Time) string {
	second := func(at model.Time) string { return fmt.Sprint(at.UTC().Sub(At(0)).Seconds()) }
	return second(start) + ".." + when(end != 0, second(end))
}

func when(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}
