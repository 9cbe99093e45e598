package rawjson

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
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

func FuzzAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{
		`{"a\"":[1,-2.5e3,true,null,{"b":"}]\\"}] , "c" : {}}`, `["\ud83d\ude00 \ud83d \ude00\u0000\/\n", ""]`, `{"a":"\x\u12`, `[[],[{}]]`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, err := Check(text)
		got := decode(Value(strings.TrimSpace(text)))
		var want any
		if json.Unmarshal([]byte(text), &want) != nil || !utf8.ValidString(text) || errors.Is(err, ErrTooDeep) {
			return
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %#v, %v; want %#v", got, err, want)
		}
	})
}
