// Package search finds a substring or a regular expression in stored text.
//
// A Pattern answers at three prices. Passes looks only at the Filter of some texts. MayMatch looks
// at stored bytes as they are, and rules out most of the rest. Find is exact, and looks at one text.
package search

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/hmz/hmz/internal/jsonstring"
)

// MaxPatternBytes bounds what is searched for.
const MaxPatternBytes = 4 << 10

// A Query is what the user asked for.
type Query struct {
	Text      string
	Regex     bool // Text is in RE2's syntax. ^ and $ match at each line.
	MatchCase bool
}

// A Pattern is a compiled Query. It is safe for concurrent use.
type Pattern struct {
	query   Query
	regex   *regexp.Regexp // Nil for a literal.
	sieves  sync.Pool      // Of the regular expression.
	folded  []byte         // The literal.
	needs   []choice
	screens []screen // A text that matches passes each, whether or not it is escaped.
}

// Compile returns an error that names what is wrong with a query.
func Compile(q Query) (*Pattern, error) {
	switch {
	case q.Text == "":
		return nil, errors.New("there is no text to search for")
	case len(q.Text) > MaxPatternBytes:
		return nil, fmt.Errorf("the text to search for is longer than %d bytes", MaxPatternBytes)
	case !utf8.ValidString(q.Text):
		return nil, errors.New("the text to search for is not UTF-8")
	}
	p := &Pattern{query: q}
	if q.Regex {
		return p, p.compileRegex()
	}
	p.folded = appendFolded(nil, q.Text)
	p.needs = []choice{{string(p.folded)}}
	p.screens = screensOf(p.needs)
	return p, nil
}

func (p *Pattern) compileRegex() error {
	flags := "(?im)"
	if p.query.MatchCase {
		flags = "(?m)"
	}
	_, err := syntax.Parse(p.query.Text, syntax.Perl) // Without the flags, which an error would quote.
	if err != nil {
		return regexError(err)
	}
	p.regex, err = regexp.Compile(flags + p.query.Text)
	if err != nil {
		return regexError(err)
	}
	if p.regex.MatchString("") && !strings.ContainsAny(p.query.Text, "^$") {
		return fmt.Errorf("the regular expression `%s` matches empty text, and so everything", p.query.Text)
	}
	tree, _ := syntax.Parse(flags+p.query.Text, syntax.Perl) // It has just been compiled.
	p.needs = needsOf(tree)
	p.screens = screensOf(p.needs)
	program, err := syntax.Compile(tree.Simplify())
	p.sieves.New = func() any { return newSieve(program) }
	return err
}

func regexError(err error) error {
	fault, ok := errors.AsType[*syntax.Error](err)
	if !ok {
		return err
	}
	hint := ""
	isBackReference := fault.Code == syntax.ErrInvalidEscape && strings.ContainsAny(fault.Expr, "123456789")
	if isBackReference || fault.Code == syntax.ErrInvalidPerlOp || fault.Code == syntax.ErrInvalidNamedCapture {
		hint = " (the syntax is RE2's, which has no look-around and no back-references)"
	}
	return fmt.Errorf("bad regular expression: %s: `%s`%s", fault.Code, fault.Expr, hint)
}

// A Match is where a pattern first matches.
type Match struct {
	Text       string // That was searched, with its escapes resolved if the match needs that.
	Start, End int
}

// buffers hold folded text.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Find looks in a text as it stands and then, if that is JSON, with its escapes resolved.
func (p *Pattern) Find(text string) (Match, bool) {
	if !p.MayMatch(text) {
		return Match{}, false
	}
	match, found := p.find(text)
	if found || !hasEscapes(text) {
		return match, found
	}
	return p.find(jsonstring.Decode(text))
}

// FindInArguments looks in a tool's input, whose escapes nobody wrote: "nice" is not in "a\nice".
func (p *Pattern) FindInArguments(input string) (Match, bool) {
	if !p.MayMatch(input) {
		return Match{}, false
	}
	if hasEscapes(input) {
		input = jsonstring.Decode(input)
	}
	return p.find(input)
}

// hasEscapes reports whether a text begins as JSON does, and has a backslash. Its end may have been cut.
func hasEscapes(text string) bool {
	text = strings.TrimLeft(text, " \t\r\n")
	return text != "" && strings.IndexByte(`{["`, text[0]) >= 0 && strings.IndexByte(text, '\\') >= 0
}

func (p *Pattern) find(text string) (Match, bool) {
	switch {
	case text == "":
		return Match{}, false
	case p.regex != nil:
		return p.findRegex(text)
	case p.query.MatchCase:
		start := strings.Index(text, p.query.Text)
		return Match{text, start, start + len(p.query.Text)}, start >= 0
	}
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = appendFolded((*buffer)[:0], text)
	at := bytes.Index(*buffer, p.folded)
	if at < 0 {
		return Match{}, false
	}
	start := lengthOfRunes(text, utf8.RuneCount((*buffer)[:at]))
	return Match{text, start, start + lengthOfRunes(text[start:], utf8.RuneCount(p.folded))}, true
}

func (p *Pattern) findRegex(text string) (Match, bool) {
	s := p.sieves.Get().(*sieve)
	defer p.sieves.Put(s)
	if !s.passes(text) {
		return Match{}, false
	}
	at := p.regex.FindStringIndex(text)
	if at == nil {
		return Match{}, false
	}
	return Match{text, at[0], at[1]}, true
}

// lengthOfRunes is the size of a text's first few characters.
func lengthOfRunes(text string, count int) int {
	for at := range text {
		if count == 0 {
			return at
		}
		count--
	}
	return len(text)
}
