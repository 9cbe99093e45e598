package trace_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/hmz/hmz/exporter/trace"
	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/testutil/scene"
	"github.com/hmz/hmz/internal/timeline"
)

// A seenSlice is what a viewer makes of one. Times are microseconds.
type seenSlice struct {
	Track, Category, Name string
	Start, End            int64
	Details               map[string]string
}

type seenTrace struct {
	Slices  []*seenSlice
	Samples []string
	Arrows  int
}

var traceFormats = map[string]struct {
	write func(io.Writer, *model.Result) (trace.Summary, error)
	read  func(*testing.T, []byte) seenTrace
}{"perfetto": {trace.Perfetto, readPerfetto}, "chrome": {trace.Chrome, readChrome}}

func export(t *testing.T, format string, v *model.Result) (seenTrace, trace.Summary) {
	t.Helper()
	var out bytes.Buffer
	summary, err := traceFormats[format].write(&out, v)
	if err != nil {
		t.Fatal(err)
	}
	return traceFormats[format].read(t, out.Bytes()), summary
}

func readChrome(t *testing.T, data []byte) (seen seenTrace) {
	var trace struct {
		TraceEvents []struct {
			Ph, Name, Cat         string
			Pid, Tid, Ts, Dur, ID int64
			Args                  map[string]any
		}
	}
	if err := json.Unmarshal(data, &trace); err != nil || !utf8.Valid(data) {
		t.Fatalf("not JSON in UTF-8: %v", err)
	}
	names := map[[2]int64]any{}
	tails := map[int64]int64{}
	heads := map[int64]int64{}
	for _, e := range trace.TraceEvents {
		switch process := names[[2]int64{e.Pid, 0}]; e.Ph {
		case "M":
			if strings.HasSuffix(e.Name, "_name") {
				names[[2]int64{e.Pid, e.Tid}] = e.Args["name"]
			}
		case "X":
			s := &seenSlice{fmt.Sprint(process, "/", names[[2]int64{e.Pid, e.Tid}]), e.Cat, e.Name, e.Ts,
				e.Ts + e.Dur, map[string]string{}}
			for name, value := range e.Args {
				s.Details[name] = fmt.Sprint(value)
			}
			seen.Slices = append(seen.Slices, s)
		case "C":
			seen.Samples = append(seen.Samples, fmt.Sprint(process, "/", e.Name, " ", e.Ts, " ", e.Args["value"]))
		case "s":
			tails[e.ID] = e.Ts
		case "f":
			heads[e.ID] = e.Ts
		}
	}
	seen.Arrows = countArrows(t, tails, heads)
	return seen
}

func countArrows(t *testing.T, tails, heads map[int64]int64) int {
	for id, at := range heads {
		if from, ok := tails[id]; !ok || from > at || len(tails) != len(heads) {
			t.Fatalf("arrows do not pair up in order: %v, %v", tails, heads)
		}
	}
	return len(tails)
}

// wire is a decoded message: numbers and bytes by field.
type wire map[protowire.Number][]wireValue

type wireValue struct {
	n uint64
	b []byte
}

func decodeWire(t *testing.T, data []byte) wire {
	m := wire{}
	for len(data) > 0 {
		field, kind, size := protowire.ConsumeField(data)
		if size < 0 {
			t.Fatal(protowire.ParseError(size))
		}
		_, _, tag := protowire.ConsumeTag(data)
		var v wireValue
		switch kind {
		case protowire.VarintType:
			v.n, _ = protowire.ConsumeVarint(data[tag:])
		case protowire.Fixed64Type:
			v.n, _ = protowire.ConsumeFixed64(data[tag:])
		default:
			v.b, _ = protowire.ConsumeBytes(data[tag:])
		}
		m[field] = append(m[field], v)
		data = data[size:]
	}
	return m
}

func (m wire) one(field protowire.Number) wireValue { return append(m[field], wireValue{})[0] }

// readPerfetto pairs begins and ends as Perfetto does: by time, on each track.
func readPerfetto(t *testing.T, data []byte) (seen seenTrace) {
	type event struct {
		wire
		at    int64
		slice *seenSlice
	}
	var events []event
	tracks := map[uint64]string{}
	interned := map[[2]uint64]string{}
	for _, raw := range decodeWire(t, data)[1] {
		packet := decodeWire(t, raw.b)
		if track := decodeWire(t, packet.one(60).b); len(track) > 0 {
			tracks[track.one(1).n] = string(decodeWire(t, track.one(3).b).one(6).b)
			if track[3] == nil {
				tracks[track.one(1).n] = tracks[track.one(5).n] + "/" + string(track.one(2).b)
			}
		}
		for table, entries := range decodeWire(t, packet.one(12).b) {
			for _, raw := range entries {
				entry := decodeWire(t, raw.b)
				interned[[2]uint64{uint64(table), entry.one(1).n}] = string(entry.one(2).b)
			}
		}
		e := event{wire: decodeWire(t, packet.one(11).b), at: int64(packet.one(8).n)}
		switch track := tracks[e.one(11).n]; e.one(9).n {
		case 1:
			e.slice = &seenSlice{track, interned[[2]uint64{1, e.one(3).n}], string(e.one(23).b), e.at / 1e3, -1,
				map[string]string{}}
			for _, raw := range e.wire[4] {
				d := decodeWire(t, raw.b)
				for field, value := range map[protowire.Number]any{2: d.one(2).n == 1, 4: d.one(4).n,
					5: math.Float64frombits(d.one(5).n), 6: string(d.one(6).b)} {
					if d[field] != nil {
						e.slice.Details[interned[[2]uint64{3, d.one(1).n}]] = fmt.Sprint(value)
					}
				}
			}
			seen.Slices = append(seen.Slices, e.slice)
			events = append(events, e)
		case 2:
			events = append(events, e)
		case 4:
			seen.Samples = append(seen.Samples, fmt.Sprint(track, " ", e.at/1e3, " ", math.Float64frombits(e.one(44).n)))
		}
	}
	slices.SortStableFunc(events, func(a, b event) int { return int(a.at - b.at) })
	open := map[uint64][]*seenSlice{}
	ends := map[protowire.Number]map[int64]int64{47: {}, 48: {}}
	for _, e := range events {
		if stack := open[e.one(11).n]; e.slice != nil {
			open[e.one(11).n] = append(stack, e.slice)
		} else {
			stack[len(stack)-1].End = e.at / 1e3
			open[e.one(11).n] = stack[:len(stack)-1]
		}
		for field, times := range ends {
			for _, id := range e.wire[field] {
				times[int64(id.n)] = e.at
			}
		}
	}
	seen.Arrows = countArrows(t, ends[47], ends[48])
	return seen
}

func TestBothFormatsShowTheTimeline(t *testing.T) {
	for seed := range uint64(100) {
		v := scene.Random(seed).Result(t, 100)
		perfetto, _ := export(t, "perfetto", v)
		chrome, _ := export(t, "chrome", v)
		if diff := cmp.Diff(perfetto, chrome); diff != "" {
			t.Fatalf("seed %d: the formats differ:\n%s", seed, diff)
		}
		var want, got []string
		for sheet := range timeline.Sheets(v, model.MetadataOnly) {
			for _, s := range sheet.Slices {
				want = append(want, fmt.Sprintln(s.Track.Process.Name+"/"+s.Track.Name, s.Category, s.Name,
					s.Start/1e3, s.End/1e3))
			}
		}
		for _, s := range perfetto.Slices {
			if s.Category != "critical_path" {
				got = append(got, fmt.Sprintln(s.Track, s.Category, s.Name, s.Start, s.End))
			}
		}
		if diff := cmp.Diff(want, got); diff != "" || perfetto.Arrows < len(analysis.SortedHandovers(v)) {
			t.Fatalf("seed %d: %d arrows for %d handovers:\n%s", seed, perfetto.Arrows,
				len(analysis.SortedHandovers(v)), diff)
		}
	}
}

func TestAnyTextStaysValidAndWhole(t *testing.T) {
	var s scene.Scene
	s.Turn("a\"\n\xff", "s", 0, 10).Tool("Bash", "a\x00b \xff\"\\\x1b", 1, 2).Content.Output = strings.Repeat("x", 10_000)
	want := map[string]string{"tool": "Bash", "session": "s", "input": "a␀b \uFFFD\"\\\x1b",
		"output": strings.Repeat("x", 10_000)}
	for format := range traceFormats {
		seen, _ := export(t, format, s.Result(t, 20))
		if diff := cmp.Diff(want, seen.Slices[2].Details); diff != "" {
			t.Errorf("%s:\n%s", format, diff)
		}
	}
}

func team() *scene.Scene {
	s := new(scene.Scene)
	turn := s.Turn("actor", "one", 0, 10)
	turn.CLI = "claude"
	turn.Request(model.Tokens{Input: 5}, 0, 2)
	turn.Subagent(turn.Tool("Agent", "look", 2, 10), "scout", 2, 10).Tool("Bash", "ls", 2, 10)
	s.Turn("reviewer", "two", 12, 15).Request(model.Tokens{Input: 5}, 12, 15)
	s.Add("run", fact.Fact{Kind: fact.Program, Name: "go", Series: "42", Labels: model.Labels{Run: scene.Run}}, 3, 6)
	return s
}

func TestTheCriticalPathIsATrack(t *testing.T) {
	seen, summary := export(t, "perfetto", team().Result(t, 20))
	var legs []string
	for _, s := range seen.Slices {
		if s.Category == "critical_path" {
			legs = append(legs, fmt.Sprintf("%s %ds %s", s.Name, (s.End-s.Start)/1e6, s.Details["slice"]))
		}
	}
	if diff := cmp.Diff([]string{"model 2s think", "tool 8s Bash: ls", "model 3s think"}, legs); diff != "" {
		t.Error(diff)
	}
	if want := (trace.Summary{Sessions: 3, Slices: 7, Programs: 1}); summary != want {
		t.Errorf("got %+v, want %+v", summary, want)
	}
}

func TestOtherData(t *testing.T) {
	for s, want := range map[*scene.Scene]map[string]string{
		new(scene.Scene): {"selected": "r1"},
		team(): {
			"selected": "r1", "workspace": "/shop", "agents": "actor, reviewer", "backends": "claude",
			"sessions": "3", "slices": "7", "tracks": "4",
			"programs": "1", "start": "2026-03-01T12:00:00.000000+00:00", "end": "2026-03-01T12:00:15.000000+00:00",
		},
	} {
		var out bytes.Buffer
		var written struct{ OtherData map[string]string }
		_, err := trace.Chrome(&out, s.Result(t, 20))
		if err := errors.Join(err, json.Unmarshal(out.Bytes(), &written)); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, written.OtherData); diff != "" {
			t.Error(diff)
		}
	}
}

func TestFailuresToReadOrWriteAreReturned(t *testing.T) {
	broken := errors.New("broken")
	for name, format := range traceFormats {
		v := team().Result(t, 20)
		reader, writer := io.Pipe()
		reader.CloseWithError(broken)
		if _, err := format.write(writer, v); !errors.Is(err, broken) {
			t.Errorf("%s, writing: %v", name, err)
		}
		v.Trees = func(model.Depth) iter.Seq2[*model.SessionTree, error] {
			return func(yield func(*model.SessionTree, error) bool) { yield(nil, broken) }
		}
		if _, err := format.write(io.Discard, v); !errors.Is(err, broken) {
			t.Errorf("%s, reading: %v", name, err)
		}
	}
}
