package search

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// A choice is folded strings, of which a text must hold one.
type choice []string

func hasAll(folded []byte, choices []choice) bool {
	for _, c := range choices {
		if !slices.ContainsFunc(c, func(s string) bool { return bytes.Contains(folded, []byte(s)) }) {
			return false
		}
	}
	return true
}

// shortest measures how little a choice rules out.
func (c choice) shortest() int {
	return len(slices.MinFunc(c, func(a, b string) int { return len(a) - len(b) }))
}

// longestFirst puts first the choices that are likeliest to rule a text out.
func longestFirst(choices []choice) []choice {
	slices.SortStableFunc(choices, func(a, b choice) int { return b.shortest() - a.shortest() })
	return choices
}

// needsOf lists what any match of a regular expression holds. For `(get|set)User\d+` that is
// "user", and one of "get" and "set".
func needsOf(re *syntax.Regexp) (needs []choice) {
	switch re.Op {
	case syntax.OpLiteral:
		if !slices.Contains(re.Rune, utf8.RuneError) { // That also matches bytes which are not UTF-8.
			needs = []choice{{string(appendFolded(nil, string(re.Rune)))}}
		}
	case syntax.OpCapture, syntax.OpPlus:
		needs = needsOf(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			needs = needsOf(re.Sub[0])
		}
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			needs = append(needs, needsOf(sub)...)
		}
	case syntax.OpAlternate:
		var either choice
		for _, sub := range re.Sub {
			own := needsOf(sub)
			if len(own) == 0 {
				return nil
			}
			either = append(either, own[0]...)
		}
		needs = []choice{either}
	}
	return longestFirst(needs)
}

// mayBeEscaped reports whether any writer of JSON escapes a character.
func mayBeEscaped(r rune) bool {
	return r < ' ' || r > '~' || strings.ContainsRune("\"\\/<>&'=+`", r)
}

// screensOf keeps of each needed string its longest stretch that is stored as it is written.
func screensOf(needs []choice) (screens []choice) {
	for _, need := range needs {
		var screen choice
		for _, s := range need {
			stretches := append(strings.FieldsFunc(s, mayBeEscaped), "")
			screen = append(screen, slices.MaxFunc(stretches, func(a, b string) int { return len(a) - len(b) }))
		}
		if screen.shortest() > 0 {
			screens = append(screens, screen)
		}
	}
	return longestFirst(screens)
}

// MayMatch is false only if no text within some stored bytes matches.
func (p *Pattern) MayMatch(stored []byte) bool {
	if len(p.screens) == 0 {
		return true
	}
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = appendFolded((*buffer)[:0], string(stored))
	return hasAll(*buffer, p.screens)
}
