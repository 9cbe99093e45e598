package mask

import "strings"

// contextBytes is how many bytes around a name are looked at for its context.
const contextBytes = 300

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isUpper(b byte) bool { return 'A' <= b && b <= 'Z' }

func isAlphanumeric(b byte) bool { return isLetter(rune(b)) || isDigit(b) }

func isBlank(b byte) bool { return b == ' ' || b == '\t' }

func isQuote(b byte) bool { return b == '"' || b == '\'' || b == '`' }

func isIdentifier(b byte) bool { return isAlphanumeric(b) || b == '_' }

// prefixOf is the longest start of text whose bytes all pass a test.
func prefixOf(text string, passes func(byte) bool) string {
	size := 0
	for size < len(text) && passes(text[size]) {
		size++
	}
	return text[:size]
}

// suffixOf is the longest end of text whose bytes all pass a test.
func suffixOf(text string, passes func(byte) bool) string {
	from := len(text)
	for from > 0 && passes(text[from-1]) {
		from--
	}
	return text[from:]
}

func trimBlanks(text string) string { return text[len(prefixOf(text, isBlank)):] }

func hasSuffixFold(text, suffix string) bool {
	return len(text) >= len(suffix) && strings.EqualFold(text[len(text)-len(suffix):], suffix)
}

// setOf makes a set of the words in a text.
func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// lineBefore is the start of the line on which text ends. Source code and logs hold
// text within strings, so an escaped line break counts as one.
func lineBefore(text string) string {
	text = text[max(len(text)-contextBytes, 0):]
	text = text[strings.LastIndexByte(text, '\n')+1:]
	if i := strings.LastIndex(text, `\n`); i >= 0 {
		return text[i+2:]
	}
	return text
}

// endsLine reports whether nothing but a comment is left of a line.
func endsLine(rest string) bool {
	rest = trimBlanks(rest)
	return rest == "" || rest[0] == '\n' || rest[0] == '\r' || rest[0] == '#' ||
		strings.HasPrefix(rest, `\n`) || strings.HasPrefix(rest, `\r`)
}

// quoteAt is the quotation mark that text begins with, with any backslashes before it.
func quoteAt(text string) string {
	escapes := len(prefixOf(text, func(b byte) bool { return b == '\\' }))
	if escapes == len(text) || !isQuote(text[escapes]) {
		return ""
	}
	return text[:escapes+1]
}

// indexQuote finds a quotation mark that is escaped no further than quote is.
func indexQuote(text, quote string) int {
	from := 0
	for {
		i := strings.Index(text[from:], quote)
		if i < 0 {
			return -1
		}
		from += i
		if from == 0 || text[from-1] != '\\' {
			return from
		}
		from += len(quote)
	}
}

// endsInQuotes reports whether a line ends within quotation marks of one kind.
func endsInQuotes(line, quote string) (open bool) {
	for i := indexQuote(line, quote); i >= 0; i = indexQuote(line, quote) {
		isApostrophe := quote == "'" && i > 0 && i+1 < len(line) &&
			isLetter(rune(line[i-1])) && isLetter(rune(line[i+1]))
		if !isApostrophe {
			open = !open
		}
		line = line[i+len(quote):]
	}
	return open
}

// maxValueBytes bounds the search for the end of a value.
const maxValueBytes = 8 << 10

// quoted is what stands between the quotation mark that text begins with and the next,
// or else the end of the line.
func quoted(text, quote string) string {
	value := text[len(quote):min(len(text), maxValueBytes)]
	if end := indexQuote(value, quote); end >= 0 {
		value = value[:end]
	}
	if end := strings.IndexAny(value, "\r\n"); end >= 0 {
		value = value[:end]
	}
	return value
}

// bareWord is the unquoted word that text begins with. It ends at white space, or where
// the string that holds it ends; line is what stands before it.
func bareWord(text, line string) string {
	text = text[:min(len(text), maxValueBytes)]
	for i := range len(text) {
		switch b := text[i]; {
		case b <= ' ':
			return text[:i]
		case b == '\\' && i+1 < len(text) && strings.IndexByte("nr\n", text[i+1]) >= 0:
			return text[:i]
		case b == '\\' || isQuote(b):
			quote := quoteAt(text[i:])
			if quote == "" {
				continue
			}
			rest := text[i+len(quote):]
			if rest == "" || !isAlphanumeric(rest[0]) || endsInQuotes(line, quote) {
				return text[:i]
			}
		}
	}
	return text
}
