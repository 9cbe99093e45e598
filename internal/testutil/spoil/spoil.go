// Package spoil turns a fuzzer's bytes into edits that keep an input well-formed. Changes to
// single bytes seldom get past a decoder, and so leave the code behind it untried.
package spoil

import (
	"encoding/binary"
	"regexp"
	"slices"
	"strings"
)

// An Edit is one change. Its numbers are taken modulo the count of whatever they choose from.
type Edit struct{ How, Where, With int }

const (
	editBytes = 5
	maxEdits  = 24
)

// Edits reads some edits from any bytes.
func Edits(choices []byte) (edits []Edit) {
	for ; len(choices) >= editBytes && len(edits) < maxEdits; choices = choices[editBytes:] {
		edits = append(edits, Edit{
			How:   int(choices[0]),
			Where: int(binary.LittleEndian.Uint16(choices[1:])),
			With:  int(binary.LittleEndian.Uint16(choices[3:])),
		})
	}
	return edits
}

// Some are choices to seed a fuzzer with.
var Some = []byte("a few edits, for a start")

var oddValues = []string{
	`null`, `true`, `false`, `""`, `" "`, `[]`, `{}`, `[null]`, `[[]]`, `[{}]`, `"0"`, `"/"`, `"\u0000"`, `"\ud800"`, `"\u001b[2J\n"`,
	`0`, `1`, `-1`, `0.5`, `1e-9`, `1e12`, `1e18`, `1e308`, `-1e308`, `1e999`, `9223372036854775807`, `-9223372036854775808`,
	`"0001-01-01T00:00:00Z"`, `"1970-01-01T00:00:01Z"`, `"2199-12-31T00:00:00Z"`, `"9999-12-31T23:59:59Z"`,
}

// scalars match a text or a number, with the colon after it if it is a key.
var scalars = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"(?:\s*:)?|-?\d[\d.e+-]*|true|false|null`)

// JSON edits lines of JSON: it drops, repeats and swaps lines, and replaces keys and values.
func JSON(text string, choices []byte) string {
	for _, e := range Edits(choices) {
		if e.How%8 == 0 {
			text = editLines(text, e)
		} else {
			text = editScalar(text, e)
		}
	}
	return text
}

func editLines(text string, e Edit) string {
	lines := strings.Split(text, "\n")
	i, j := e.Where%len(lines), e.With%len(lines)
	switch e.How / 8 % 3 {
	case 0:
		lines = slices.Delete(lines, i, i+1)
	case 1:
		lines = slices.Insert(lines, i, lines[j])
	default:
		lines[i], lines[j] = lines[j], lines[i]
	}
	return strings.Join(lines, "\n")
}

// editScalar replaces the first scalar from some place on with an odd value, or with another of the text.
func editScalar(text string, e Edit) string {
	start, end := scalarFrom(text, e.Where)
	otherStart, otherEnd := scalarFrom(text, e.With)
	other, isOtherKey := strings.CutSuffix(text[otherStart:otherEnd], ":")
	switch isKey := strings.HasSuffix(text[start:end], ":"); {
	case isKey && isOtherKey:
		other += ":"
	case isKey:
		other = `"other":`
	case e.How%2 == 1:
		other = oddValues[e.With%len(oddValues)]
	}
	return text[:start] + other + text[end:]
}

func scalarFrom(text string, place int) (start, end int) {
	place %= len(text) + 1
	start = strings.LastIndexByte(text[:place], '\n') + 1
	for end = start; end <= place; {
		at := scalars.FindStringIndex(text[end:])
		if at == nil {
			break
		}
		start, end = end+at[0], end+at[1]
	}
	return start, end
}
