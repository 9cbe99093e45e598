package search

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A choice is folded strings, of which a text that matches must hold one.
type choice []string

// shortest measures how little a choice rules out.
func (c choice) shortest() int { return len(slices.MinFunc(c, byLength)) }

func byLength(a, b string) int { return len(a) - len(b) }

// needsOf lists what any match of a regular expression holds, the longest first. For
// `(get|set)User\d+` that is "user", and one of "get" and "set".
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
	slices.SortStableFunc(needs, func(a, b choice) int { return b.shortest() - a.shortest() })
	return needs
}
