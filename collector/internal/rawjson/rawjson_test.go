package rawjson

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
	"unsafe"

	"github.com/hmz/hmz/internal/mutate"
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
		for key, value := range v.Fields() {
			object[Value(`"`+key+`"`).Text()] = decode(value)
		}
		return object
	case v.IsList():
		list := []any{}
		for item := range v.Items() {
			list = append(list, decode(item))
		}
		return list
	case strings.HasPrefix(string(v), `"`):
		return v.Text()
	}
	return v.Parse().Value()
}

func decodeNode(n Node) any {
	switch {
	case n.IsObject():
		object := map[string]any{}
		for key, value := range n.Fields() {
			object[Value(`"`+strings.Clone(key)+`"`).Text()] = decodeNode(value)
		}
		return object
	case n.IsList():
		list := []any{}
		for item := range n.Items() {
			list = append(list, decodeNode(item))
		}
		return list
	case strings.HasPrefix(string(n.value), `"`):
		return n.Text()
	}
	return n.Copy().Parse().Value()
}

func TestWhatANodeGivesOutlivesItsText(t *testing.T) {
	for _, padding := range []int{0, maxMarks} {
		buffer := []byte(`{"pad":[` + strings.Repeat("0,", padding) + `0],"plain":"a","escaped":"b\n","deep":{"list":[{"c":"d"}]}}`)
		node, err := new(Outline).Check(unsafe.String(&buffer[0], len(buffer)))
		got := []string{
			node.Field("plain").Text(), node.Field("escaped").Text(), node.Get("plain").Str, node.Get("deep.list.0.c").Str,
			string(node.Field("deep").Copy()), node.Field("absent").Text(),
		}
		clear(buffer)
		if want := []string{"a", "b\n", "a", "d", `{"list":[{"c":"d"}]}`, ""}; err != nil || !slices.Equal(got, want) {
			t.Errorf("after %d values: got %q, %v", padding, got, err)
		}
	}
}

func FuzzAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range mutate.Of(100,
		`{"a\"":[1,-2.5e3,true,null,{"b":"}]\\"}] , "c" : {}}`, `["\ud83d\ude00 \ud83d \ude00\u0000\/\n", ""]`, `{"a":"\x\u12`, `[[],[{}]]`,
	) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, err := Check(text)
		got := decode(Value(strings.TrimSpace(text)))
		node, _ := new(Outline).Check(text)
		if outlined := decodeNode(node); err == nil && !reflect.DeepEqual(outlined, got) {
			t.Fatalf("with an outline %#v, without %#v", outlined, got)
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
