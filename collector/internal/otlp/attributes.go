package otlp

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/collector/internal/project"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// Attributes are read leniently: producers send numbers and booleans as strings,
// and repeat keys, of which the last is the true one.
type Attributes []attribute

type attribute struct {
	key   string
	value Value
	// keys has the bit of this key and of each before it. Dialects ask for many
	// keys that are absent, and this answers at once.
	keys uint64
}

func bitOf(key string) uint64 {
	if key == "" {
		return 1
	}
	return 1 << ((len(key) + 5*int(key[len(key)-1])) & 63)
}

func (a Attributes) keys() uint64 {
	if len(a) == 0 {
		return 0
	}
	return a[len(a)-1].keys
}

func (a *Attributes) add(key string, value Value) {
	*a = append(*a, attribute{key, value, a.keys() | bitOf(key)})
}

// Include adds other attributes, which take the place of those with the same keys.
func (a *Attributes) Include(others Attributes) {
	for _, each := range others {
		a.add(each.key, each.value)
	}
}

// hash does not depend on the order of the attributes.
func (a Attributes) hash(salt string) (sum uint64) {
	var hasher xxhash.Digest
	for _, each := range a {
		hasher.Reset()
		for _, text := range [...]string{salt, each.key, "=", each.value.AsString()} {
			_, _ = hasher.WriteString(text) // It cannot fail.
		}
		sum += hasher.Sum64()
	}
	return sum
}

func (a Attributes) find(keys []string) (Value, bool) {
	present := a.keys()
	for _, key := range keys {
		if present&bitOf(key) == 0 {
			continue
		}
		for i := len(a) - 1; i >= 0; i-- {
			if a[i].key == key {
				return a[i].value, true
			}
		}
	}
	return Value{}, false
}

// Has reports whether any of the keys is present.
func (a Attributes) Has(keys ...string) bool {
	_, found := a.find(keys)
	return found
}

// Text is the first of the keys that is present. A list or a map is JSON.
func (a Attributes) Text(keys ...string) string {
	if value, found := a.find(keys); found {
		return value.AsString()
	}
	return ""
}

// Number is the first of the keys that is present, or zero.
func (a Attributes) Number(keys ...string) float64 {
	value, _ := a.find(keys)
	return value.number()
}

// Count is a Number that is whole.
func (a Attributes) Count(keys ...string) int64 { return Whole(a.Number(keys...)) }

// Duration is a Number of the given unit.
func (a Attributes) Duration(unit time.Duration, keys ...string) time.Duration {
	return time.Duration(max(Whole(a.Number(keys...)*float64(unit)), 0))
}

// Whole rounds a number. One that no integer holds becomes -1, which is refused.
func Whole(n float64) int64 {
	if !(math.Abs(n) < 1e18) {
		return -1
	}
	return int64(math.Round(n))
}

// True reports whether a key is true.
func (a Attributes) True(key string) bool { return strings.EqualFold(a.Text(key), "true") }

// Put sets a key.
func (a *Attributes) Put(key, text string) { a.add(key, Value{kind: textValue, text: text}) }

// Adopt gives key the value of the first of the other keys that is present.
func (a *Attributes) Adopt(key string, from ...string) {
	if value, found := a.find(from); found {
		a.add(key, value)
	}
}

// Last is the text of the last key that has a prefix and a suffix.
func (a Attributes) Last(prefix, suffix string) string {
	for i := len(a) - 1; i >= 0; i-- {
		if strings.HasPrefix(a[i].key, prefix) && strings.HasSuffix(a[i].key, suffix) {
			return a[i].value.AsString()
		}
	}
	return ""
}

// KeysFrom lists the keys that have a prefix, sorted with a.9.b before a.10.b.
func (a Attributes) KeysFrom(prefix string) (keys []string) {
	for i := range a {
		if strings.HasPrefix(a[i].key, prefix) {
			keys = append(keys, a[i].key)
		}
	}
	slices.SortFunc(keys, func(x, y string) int {
		return slices.CompareFunc(strings.Split(x, "."), strings.Split(y, "."), func(x, y string) int {
			return cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y))
		})
	})
	return slices.Compact(keys)
}

// HasCount reports whether any key that isCount accepts has a number above zero.
func (a Attributes) HasCount(isCount func(key string) bool) bool {
	return slices.ContainsFunc(a, func(each attribute) bool { return isCount(each.key) && each.value.number() > 0 })
}

// JSON is all the attributes as an object.
func (a Attributes) JSON() string {
	if len(a) == 0 {
		return ""
	}
	var json []byte
	for _, each := range a[:min(len(a), 128)] {
		json = each.value.appendJSON(append(gjson.AppendJSONString(append(json, ','), each.key), ':'))
	}
	json[0] = '{'
	return string(append(json, '}'))
}

func (a Attributes) label(l *model.Labels) {
	for i := range a {
		each := &a[i]
		if field := l.Field(each.key); field != nil {
			*field = each.value.AsString()
		} else if each.key == "vcs.repository.url.full" {
			l.Project = project.OfRemote(each.value.AsString())
		}
	}
}

// maxLabel is how many bytes are kept of the value of a resource's attribute.
const maxLabel = 256

// otherLabels encodes those of a resource's attributes that have no label of their own, masked.
// It leaves out a command line, which may hold a prompt, and a remote, which may hold credentials.
func (a Attributes) otherLabels() string {
	var own model.Labels
	var pairs []string
	seen := map[string]bool{}
	for _, each := range slices.Backward(a) {
		key := each.key
		isText := strings.HasPrefix(key, "process.command") || key == "vcs.repository.url.full"
		if seen[key] || isText || own.Field(key) != nil || strings.ContainsAny(key, "=\n") {
			continue
		}
		seen[key] = true
		pair := mask.Truncate(mask.Text(key+"="+each.value.AsString()), len(key)+1+maxLabel)
		pairs = append(pairs, strings.ReplaceAll(pair, "\n", " "))
	}
	return model.EncodeAttributes(pairs)
}
