package rawjson

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
	"unsafe"

	"github.com/tidwall/gjson"
)

func TestCheckRefusesBrokenStructure(t *testing.T) {
	for _, text := range []string{
		``, `{`, `{"a"}`, `{"a":}`, `{"a":1,}`, `[1 2]`, `[1}`, `{a:1}`, `"a\"`, `{"a":"torn{"b":1}`, `{}{}`, `[tru]`, `[1x]`, `[-]`, "[\x00]",
	} {
		if _, err := Check(text); !errors.Is(err, ErrMalformed) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestCheckBoundsNesting(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	if count, err := Check(nested(MaxDepth)); count != MaxDepth || err != nil {
		t.Errorf("at the limit: %d, %v", count, err)
	}
	if _, err := Check(nested(MaxDepth + 1)); !errors.Is(err, ErrTooDeep) {
		t.Errorf("past the limit: %v", err)
	}
}

func decode(v Value) any {
	switch {
	case v.IsObject():
		object := map[string]any{}
		for key, value := range v.Members() {
			object[key] = decode(value)
		}
		return object
	case v.IsList():
		list := []any{}
		for item := range v.Items() {
			list = append(list, decode(item))
		}
		return list
	case strings.HasPrefix(v.text, `"`):
		return v.Text()
	}
	return gjson.Parse(v.Raw()).Value()
}

func TestWhatAValueGivesOutlivesItsText(t *testing.T) {
	for _, padding := range []int{0, maxPositions} {
		buffer := []byte(`{"pad":[` + strings.Repeat("0,", padding) + `0],"plain":"a","escaped":"b\n","deep":{"list":[{"c":"d"}]}}`)
		root, err := new(Index).Check(unsafe.String(&buffer[0], len(buffer)))
		got := []string{
			root.Field("plain").Text(), root.Field("escaped").Text(), root.Get("plain").Text(), root.Get("deep.list.0.c").Text(),
			root.Field("deep").Raw(), root.Field("absent").Text(), root.Get("deep.list.0.c").String(),
		}
		clear(buffer)
		if want := []string{"a", "b\n", "a", "d", `{"list":[{"c":"d"}]}`, "", "d"}; err != nil || !slices.Equal(got, want) {
			t.Errorf("after %d values: got %q, %v", padding, got, err)
		}
	}
}

func TestGetIsTheSameWithAnIndexAndWithout(t *testing.T) {
	const text = ` {"a": {"b": [10, {"c": "x"}], "0": true}, "n": null, "s": "7"} `
	indexed, err := new(Index).Check(text)
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"a.b.0": `10`, "a.b.1.c": `"x"`, "a.0": `true`, "n": `null`, "a.b.2": ``, "a.b.c": ``, "s.0": ``, "x.y": ``,
	} {
		if with, without := indexed.Get(path).Raw(), Parse(text).Get(path).Raw(); with != want || without != want {
			t.Errorf("%s: %q with an index and %q without, want %q", path, with, without, want)
		}
	}
}

func TestUncheckedTextIsReadAsFarAsItGoes(t *testing.T) {
	todos := Parse(`{"todos":[{"text":"a"},{"text":"b","sta`).Get("todos").List()
	if len(todos) != 2 || !todos[1].Get("text").Is("b") {
		t.Errorf("cut short: got %v", todos)
	}
}

// BenchmarkTranscriptLine reads a few fields of a line as Claude Code writes them, which holds a
// tool's output twice, with this package and with encoding/json.
func BenchmarkTranscriptLine(b *testing.B) {
	output := strings.Repeat("\tif err := step(\"name\"); err != nil { // As a tool would print it.\n", 60)
	line := fmt.Sprintf(`{"parentUuid":"p","isSidechain":false,"cwd":"/shop","sessionId":"s","type":"user",`+
		`"message":{"role":"user","content":[{"tool_use_id":"t","type":"tool_result","content":%[1]q}]},`+
		`"uuid":"u","timestamp":"2026-12-01T12:00:00Z","toolUseResult":{"stdout":%[1]q,"stderr":""}}`, output)

	measure := func(name string, read func() (session, content string, err error)) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(line)))
			b.ReportAllocs()
			for b.Loop() {
				if session, content, err := read(); err != nil || session != "s" || content != output {
					b.Fatalf("got %q and %q, %v", session, content, err)
				}
			}
		})
	}

	var index Index
	measure("rawjson", func() (session, content string, err error) {
		record, err := index.Check(line)
		return record.Get("sessionId").Text(), record.Get("message.content.0.content").Text(), err
	})

	encoded := []byte(line)
	measure("encoding-json", func() (session, content string, err error) {
		var record struct {
			SessionID string
			Message   struct{ Content [1]struct{ Content string } }
		}
		err = json.Unmarshal(encoded, &record)
		return record.SessionID, record.Message.Content[0].Content, err
	})
}

func FuzzAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{
		`{"a\"":[1,-2.5e3,true,null,{"b":"}]\\"}] , "c" : {}}`, `["\ud83d\ude00 \ud83d \ude00\u0000\/\n", ""]`, `{"a":"\x\u12`, `[[],[{}]]`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, err := Check(text)
		got := decode(Parse(text))
		root, _ := new(Index).Check(text)
		if indexed := decode(root); err == nil && !reflect.DeepEqual(indexed, got) {
			t.Fatalf("with an index %#v, without %#v", indexed, got)
		}
		var want any
		if json.Unmarshal([]byte(text), &want) != nil || !utf8.ValidString(text) || errors.Is(err, ErrTooDeep) {
			return
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %#v, %v; want %#v", got, err, want)
		}
	})
}
