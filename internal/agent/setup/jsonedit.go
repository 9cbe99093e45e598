package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"
)

// A document is a JSON settings file, edited in place so that its comments, order
// and layout stay.
type document string

// ownHook, as a step of a path, stands for the element of a list that calls hmz.
const ownHook = "\x00"

const byteOrderMark = "\uFEFF"

// plain replaces comments, trailing commas and a byte order mark with spaces, so that the
// result is JSON with the same offsets.
func (d document) plain() string {
	text := string(d)
	if rest, hasMark := strings.CutPrefix(text, byteOrderMark); hasMark {
		text = "   " + rest
	}
	return string(pretty.Spec([]byte(text)))
}

func parseDocument(text string) (document, error) {
	d := document(text)
	if strings.TrimSpace(d.plain()) == "" {
		return d + "{}\n", nil
	}
	var syntax *json.SyntaxError
	err := json.Unmarshal([]byte(d.plain()), new(map[string]json.RawMessage))
	switch {
	case errors.As(err, &syntax):
		offset := min(int(syntax.Offset), len(text))
		return d, fmt.Errorf("line %d: %w", 1+strings.Count(text[:offset], "\n"), err)
	case err != nil || strings.TrimSpace(d.plain()) == "null":
		return d, errors.New("it is not a JSON object")
	}
	return d, nil
}

// A node is a value, with the offset of its key or, in a list, its own.
type node struct {
	gjson.Result
	from int
}

func (n node) end() int { return n.Index + len(n.Raw) }

// find follows a path as far as it leads, and returns the steps that remain.
func (d document) find(path []string) (n node, rest []string) {
	plain := d.plain()
	n.Result = gjson.Parse(strings.TrimSpace(plain))
	n.Index = strings.Index(plain, "{")
	for i, step := range path {
		var next node
		if n.IsObject() || n.IsArray() {
			n.ForEach(func(key, value gjson.Result) bool {
				if n.IsObject() && key.Str == step { // The last of a repeated key is the one that counts.
					next = node{value, key.Index}
				} else if n.IsArray() && step == ownHook && isOwnHook(value) {
					next = node{value, value.Index}
				}
				return true
			})
		}
		if !next.Exists() {
			return n, path[i:]
		}
		n = next
	}
	return n, nil
}

// get is the value at a path, or nil.
func (d document) get(path ...string) any {
	if n, rest := d.find(path); rest == nil {
		return n.Value()
	}
	return nil
}

func encode(value any) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It is made of strings, numbers, maps and lists.
	return strings.TrimSpace(text.String())
}

// set puts a value at a path: in place of the one there, else first in its object, or last in its list.
func (d document) set(path []string, value any) (document, error) {
	n, rest := d.find(path)
	if rest == nil && reflect.DeepEqual(n.Value(), gjson.Parse(encode(value)).Value()) {
		return d, nil
	}
	unit := d.indent()
	depth := len(path) - len(rest)

	// The value takes one line, and each object or list around it lines of its own.
	wrap := func(steps []string, margin string) string {
		text := encode(value)
		for i, step := range slices.Backward(steps) {
			outer := margin + strings.Repeat(unit, i)
			brackets := "[]"
			if step != ownHook {
				text = encode(step) + ": " + text
				brackets = "{}"
			}
			text = brackets[:1] + "\n" + outer + unit + text + "\n" + outer + brackets[1:]
		}
		return text
	}

	splice := func(from, to int, text string) (document, error) {
		if strings.Contains(string(d), "\r\n") {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}
		return d[:from] + document(text) + d[to:], nil
	}
	margin := strings.Repeat(unit, depth)
	if rest == nil || n.Type == gjson.Null {
		return splice(n.Index, n.end(), wrap(rest, margin))
	}

	member := wrap(rest[1:], margin+unit)
	switch {
	case rest[0] == ownHook && !n.IsArray():
		return d, fmt.Errorf("%s is not a list", strings.Join(path[:depth], "."))
	case rest[0] != ownHook && !n.IsObject():
		return d, fmt.Errorf("%s is not an object", strings.Join(path[:depth], "."))
	case n.IsObject():
		member = encode(rest[0]) + ": " + member
	}

	if n.IsArray() && !n.isEmpty() {
		at := n.Index + len(strings.TrimRight(n.Raw[:len(n.Raw)-1], " \t\r\n"))
		return splice(at, at, ",\n"+margin+unit+member)
	}
	if !n.isEmpty() {
		member += ","
	} else if !strings.Contains(n.Raw, "\n") {
		member += "\n" + margin
	}

	at := n.Index + 1
	if line, _, _ := strings.Cut(string(d[at:]), "\n"); strings.HasPrefix(strings.TrimSpace(line), "//") {
		at += len(strings.TrimSuffix(line, "\r")) // The comment stays with its bracket.
	}
	return splice(at, at, "\n"+margin+unit+member)
}

func (n node) isEmpty() bool {
	return (n.IsObject() || n.IsArray()) && strings.TrimSpace(n.Raw[1:len(n.Raw)-1]) == ""
}

// indent is the white space before the first line that has any.
func (d document) indent() string {
	for line := range strings.Lines(d.plain()) {
		if text := strings.TrimLeft(line, " \t"); len(text) < len(line) && strings.HasPrefix(text, `"`) {
			return line[:len(line)-len(text)]
		}
	}
	return "  "
}

// remove deletes what is at a path, with one of the commas beside it.
func (d document) remove(path []string) document {
	n, rest := d.find(path)
	if rest != nil {
		return d
	}
	const space = " \t\r\n"
	plain := d.plain()
	before := strings.TrimRight(plain[:n.from], space)
	after := strings.TrimLeft(plain[n.end():], space)
	head := document(strings.TrimRight(string(d[:n.from]), space))
	tail := d[n.end():]
	if len(head) > len(before) {
		head = d[:n.from] // A comment ends with the line break.
	}

	comma := len(plain) - len(after)
	switch {
	case after[0] == ',':
		tail = d[n.end():comma] + d[comma+1:]
	case strings.HasPrefix(string(tail), ","): // A trailing comma.
		tail = tail[1:]
	case strings.HasSuffix(before, ","):
		head = head[:len(before)-1] + head[len(before):]
	}
	return head + tail
}
