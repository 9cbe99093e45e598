// Package producertest runs a producer's readers and dialect into the fold, for
// tests. On the way it checks what must hold of every input.
package producertest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/transcript"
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

// Stamp is At in RFC 3339.
func Stamp(second float64) string { return At(second).Format(time.RFC3339Nano) }

// Read reads a file's lines, and checks that it changes nothing to stop and
// resume after each one.
func Read(t testing.TB, format *transcript.Format, path string, lines ...string) []fact.Fact {
	t.Helper()
	if !format.Recognises(path, gjson.Parse(lines[0])) {
		t.Fatalf("not recognised: %s", lines[0])
	}
	whole := emit.Out{Source: fact.FromTranscript}
	resumed := emit.Out{Source: fact.FromTranscript}
	reader := format.NewReader(path)
	saved := []byte("{}")
	for _, line := range lines {
		if !gjson.Valid(line) {
			t.Fatalf("not JSON: %s", line)
		}
		reader.Read(gjson.Parse(line), &whole)
		fresh := format.NewReader(path)
		err := json.Unmarshal(saved, fresh)
		fresh.Read(gjson.Parse(line), &resumed)
		if err == nil {
			saved, err = json.Marshal(fresh)
		}
		if err != nil || whole.Refusal != nil {
			t.Fatalf("%s: state: %v, refusal: %v", line, err, whole.Refusal)
		}
	}
	if diff := cmp.Diff(whole.Facts, resumed.Facts); diff != "" {
		t.Fatalf("resuming changes the facts:\n%s", diff)
	}
	return whole.Facts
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
		"name": name, "startTimeUnixNano": At(start).UnixNano(), "endTimeUnixNano": At(end).UnixNano(), "parentSpanId": fmt.Sprintf("%016x", parent),
	})
}

func (e *Emitter) send(t testing.TB, signal otlp.Signal, plural, list string, span int, pairs []string, record object) {
	t.Helper()
	record["attributes"], record["traceId"], record["spanId"] = attributes(pairs), strings.Repeat("1", 32), fmt.Sprintf("%016x", span)
	body, err := json.Marshal(object{"resource" + plural: []object{{
		"resource":       object{"attributes": attributes(e.Resource)},
		"scope" + plural: []object{{"scope": object{"name": e.Scope}, list: []object{record}}},
	}}})
	decline := func(*otlp.Record, *emit.Out) bool { e.Declined++; return true }
	walker := otlp.Walker{Dialects: []otlp.Dialect{e.Dialect, {Span: decline, Log: decline}}, Out: &emit.Out{}}
	if err == nil {
		err = walker.Decode(signal, otlp.JSON, string(body))
	}
	if err != nil || walker.Reason != nil {
		t.Fatalf("%s: %v, rejection: %v", body, err, walker.Reason)
	}
	e.Facts = append(e.Facts, walker.Out.Facts...)
}

// Fold folds facts, and checks that their order and repeats change nothing.
func Fold(t testing.TB, sources ...[]fact.Fact) *model.SessionTree {
	t.Helper()
	prices := pricing.NewCatalog(nil, nil)
	random := rand.New(rand.NewPCG(1, 2))
	family := assemble.Assemble(slices.Concat(sources...), prices)
	for range 8 {
		facts := slices.Repeat(slices.Concat(sources...), 2)
		random.Shuffle(len(facts), func(i, j int) { facts[i], facts[j] = facts[j], facts[i] })
		if diff := cmp.Diff(scene.Summarize(family, model.TimeRange{}), scene.Summarize(assemble.Assemble(facts, prices), model.TimeRange{})); diff != "" {
			t.Fatalf("order or repeats change the result:\n%s", diff)
		}
	}
	return family
}

// Outline checks a family against an indented list of its sessions, their turns
// and what was done in each. Tokens are input/cache read/cache write/output.
func Outline(t testing.TB, family *model.SessionTree, want string) {
	t.Helper()
	var got strings.Builder
	write := func(depth int, words ...string) {
		got.WriteString("\n" + strings.Repeat("  ", depth) + strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	for _, s := range family.Sessions {
		if s.Parent != nil {
			write(0, "subagent", s.ID, s.Type, "of", s.Parent.ID, when(s.ParentCall != nil, "by call"))
		} else if len(s.Turns) > 0 {
			write(0, "session", s.ID)
		}
		for _, turn := range s.Turns {
			write(1, when(turn.Kind == model.Synthetic, "no"), "turn", times(turn.Start, turn.End), turn.Status, turn.Title)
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
