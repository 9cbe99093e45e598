package search

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// A screen is some marks, of which stored bytes must hold one if they are to hold a match.
type screen []mark

// MayMatch is false only if no text within some stored bytes matches.
func (p *Pattern) MayMatch(stored string) bool {
	for _, s := range p.screens {
		if !slices.ContainsFunc(s, func(m mark) bool { return m.isIn(stored) }) {
			return false
		}
	}
	return true
}

// screensOf turns what a match holds into what it is stored as. There it may be in any case,
// and JSON may have escaped any of its characters but plain ASCII.
func screensOf(needs []choice) (screens []screen) {
	for _, need := range needs {
		for _, marksOf := range []func(string) []string{steadyMarks, plainMarks, foreignMarks} {
			s := screenOf(need, marksOf)
			isSame := func(other screen) bool { return slices.Equal(s, other) }
			if s != nil && !slices.ContainsFunc(screens, isSame) {
				screens = append(screens, s)
			}
		}
	}
	return screens
}

// screenOf is nil if any string of the choice has no marks.
func screenOf(need choice, marksOf func(folded string) []string) (s screen) {
	for _, folded := range need {
		texts := marksOf(folded)
		if texts == nil {
			return nil
		}
		for _, text := range texts {
			m := newMark(text)
			if !slices.Contains(s, m) {
				s = append(s, m)
			}
		}
	}
	return s
}

// mayBeEscaped reports whether a character is one that writers of JSON escape.
func mayBeEscaped(r rune) bool {
	return r < ' ' || r > '~' || strings.ContainsRune("\"\\/<>&'=+`", r)
}

// longestWithout is the longest stretch of a text that has none of some characters.
func longestWithout(text string, isOut func(rune) bool) string {
	return slices.MaxFunc(append(strings.FieldsFunc(text, isOut), ""), byLength)
}

// otherCases are the characters beyond ASCII that fold into it: İ and ı, the long s and the sign
// for kelvin, and how their escapes begin.
var otherCases = map[rune][]string{
	'i': {"\u0130", "\u0131", `\u013`},
	's': {"\u017f", `\u017f`},
	'k': {"\u212a", `\u212a`},
}

// plainMarks is the longest stretch of plain ASCII, or anything that could stand for one of its letters.
func plainMarks(folded string) []string {
	stretch := longestWithout(folded, mayBeEscaped)
	if stretch == "" {
		return nil
	}
	marks := []string{stretch}
	for _, r := range stretch {
		marks = append(marks, otherCases[r]...)
	}
	return marks
}

// steadyMarks is the longest stretch that has no otherCases. It often rules bytes out in one pass.
func steadyMarks(folded string) []string {
	stretch := longestWithout(folded, func(r rune) bool { return mayBeEscaped(r) || otherCases[r] != nil })
	if stretch == "" {
		return nil
	}
	return []string{stretch}
}

// foreignMarks is each case of the first character beyond ASCII, as it is and as it is escaped.
// For a script without cases it is a whole stretch.
func foreignMarks(folded string) []string {
	at := strings.IndexFunc(folded, func(r rune) bool { return r >= utf8.RuneSelf })
	if at < 0 {
		return nil
	}
	first, _ := utf8.DecodeRuneInString(folded[at:])
	if hasNoCase(first) {
		length := strings.IndexFunc(folded[at:]+" ", func(r rune) bool { return !hasNoCase(r) })
		return []string{folded[at : at+length], escapeOf(first)}
	}
	marks := []string{string(first), escapeOf(first)}
	for r := unicode.SimpleFold(first); r != first; r = unicode.SimpleFold(r) {
		marks = append(marks, string(r), escapeOf(r))
	}
	return marks
}

// escapeOf is how JSON's escape of a character begins.
func escapeOf(r rune) string { return fmt.Sprintf(`\u%04x`, utf16.Encode([]rune{r})[0]) }
