package search

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// How many characters a snippet has before its match, of it, and after it.
const (
	charactersBefore  = 40
	charactersMatched = 200
	charactersAfter   = 100
)

// Snippet is the match with the text around it, each as part of one line. An ellipsis marks a cut.
func (m Match) Snippet() (before, matched, after string) {
	from := m.Start
	for range charactersBefore {
		_, size := utf8.DecodeLastRuneInString(m.Text[:from])
		from -= size
	}
	end := m.Start + lengthOfRunes(m.Text[m.Start:m.End], charactersMatched)
	to := end + lengthOfRunes(m.Text[end:], charactersAfter)
	before = strings.TrimLeft(oneLine(m.Text[from:m.Start]), " ")
	after = strings.TrimRight(oneLine(m.Text[end:to]), " ")
	if from > 0 {
		before = "…" + before
	}
	if to < len(m.Text) {
		after += "…"
	}
	return before, oneLine(m.Text[m.Start:end]), after
}

// oneLine is a copy of a text with one space for each run of white space.
func oneLine(text string) string {
	var line strings.Builder
	wasSpace := false
	for _, r := range text {
		isSpace := unicode.IsSpace(r)
		if !isSpace {
			line.WriteRune(r)
		} else if !wasSpace {
			line.WriteByte(' ')
		}
		wasSpace = isSpace
	}
	return line.String()
}
