package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// A fault is an error in the value of one setting.
type fault struct {
	keys  []string // The tables that the setting is in, and then its own key.
	cause string
}

func faultIn(keys ...string) fault { return fault{keys: slices.Clone(keys)} }

func (f fault) withCause(format string, values ...any) error {
	f.cause = fmt.Sprintf(format, values...)
	return f
}

func (f fault) Error() string { return f.cause }

// locate adds to a fault the line of its setting, or else that of the nearest table around it.
func locate(err error, raw []byte) error {
	f, isFault := errors.AsType[fault](err)
	if !isFault {
		return err
	}
	var parser unstable.Parser
	parser.Reset(raw)
	var table []string
	var line, longest int
	for parser.NextExpression() {
		expression := parser.Expression()
		var keys []string
		if expression.Kind == unstable.KeyValue {
			keys = slices.Clone(table)
		}
		var start unstable.Position
		for parts := expression.Key(); parts.Next(); {
			keys = append(keys, string(parts.Node().Data))
			start = parser.Shape(parts.Node().Raw).Start
		}
		if expression.Kind != unstable.KeyValue {
			table = keys
		}
		shared := min(len(keys), len(f.keys))
		if shared > longest && slices.Equal(keys[:shared], f.keys[:shared]) {
			longest = shared
			line = start.Line
		}
	}
	return fmt.Errorf("line %d: %w", line, err)
}

// checkKinds finds a value of the wrong kind for its field, such as text for a number. The decoder
// would too, but it speaks of Go's types. Keys that are no setting are left to it.
func checkKinds(value any, field reflect.Type, keys []string) error {
	if field.Kind() == reflect.Pointer {
		field = field.Elem()
	}
	wanted, fits := describeKind(value, field)
	if !fits {
		return faultIn(keys...).withCause("%s must be %s, but is %s", dotted(keys), wanted, describeValue(value))
	}
	table, _ := value.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(table)) {
		inner, isSetting := typeOfKey(field, key)
		if !isSetting {
			continue
		}
		if err := checkKinds(table[key], inner, append(keys, key)); err != nil {
			return err
		}
	}
	return nil
}

func typeOfKey(table reflect.Type, key string) (reflect.Type, bool) {
	if table.Kind() == reflect.Map {
		return table.Elem(), true
	}
	for _, field := range reflect.VisibleFields(table) {
		if key != "-" && key != "" && strings.EqualFold(keyOf(field), key) {
			return field.Type, true
		}
	}
	return nil, false
}

// keyOf is the key of a field's setting, without the options in its tag.
func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
	return key
}

// describeKind says what a field takes, and whether a value is that.
func describeKind(value any, field reflect.Type) (wanted string, fits bool) {
	_, isText := value.(string)
	_, isWhole := value.(int64)
	_, isFraction := value.(float64)
	if field == reflect.TypeFor[Length]() {
		return `a length of time, such as "10m" or "30 days"`, isText || isWhole || isFraction
	}
	switch field.Kind() {
	case reflect.String:
		if _, isTable := value.(map[string]any); isTable {
			return "text in quotes, and a name that has a dot needs quotes too", false
		}
		return "text in quotes", isText
	case reflect.Bool:
		_, isSwitch := value.(bool)
		return "true or false, with no quotes", isSwitch
	case reflect.Float64:
		return "a number, such as 2.5, with no quotes or currency", isWhole || isFraction
	case reflect.Int, reflect.Int64:
		return "a whole number, with no quotes", isWhole
	case reflect.Slice:
		list, isList := value.([]any)
		hasOther := slices.ContainsFunc(list, func(item any) bool { return reflect.TypeOf(item).Kind() != reflect.String })
		return `a list of texts, such as ["a", "b"]`, isList && !hasOther
	default:
		_, isTable := value.(map[string]any)
		return "a table, with its name in [single brackets] on a line above its settings", isTable
	}
}

// describeValue never repeats a text or a whole number, which may be a secret.
func describeValue(value any) string {
	switch value := value.(type) {
	case string:
		return "text"
	case map[string]any:
		return "a table"
	case []any:
		return "a list"
	case bool, float64:
		return fmt.Sprint(value)
	case int64:
		return "a number"
	}
	return "a date or a time"
}

// dotted writes keys as TOML does.
func dotted(keys []string) string {
	keys = slices.Clone(keys)
	for i, key := range keys {
		if strings.ContainsAny(key, ".:/ ") {
			keys[i] = strconv.Quote(key)
		}
	}
	return strings.Join(keys, ".")
}
