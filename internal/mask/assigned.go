package mask

import (
	"strings"

	"github.com/hmz/hmz/internal/lazy"
)

// An assignment is a name and the text after its = or colon.
//
//	export DB_PASSWORD = "hunter2" # For now.
//	└line─┘└──name───┘   └──────rest───────┘
type assignment struct {
	line, name string
	operator   string // =, :, := or =>.
	spaced     bool   // Blanks follow the operator.
	rest       string
	secrecy    secrecy
}

// assignedBy finds the values that a sign gives to the names of secrets.
func assignedBy(sign byte) finder {
	return func(text string, start int) (from, to int) {
		for {
			i := strings.IndexByte(text[start:], sign)
			if i < 0 {
				return 0, 0
			}
			at := start + i
			start = at + 1
			nameEnd := at
			for nameEnd > 0 && followsName[text[nameEnd-1]] {
				nameEnd--
			}
			if !mayBeSecretName(text[:nameEnd]) {
				continue
			}
			a, ok := assignmentAt(text, nameEnd, at)
			if !ok {
				continue
			}
			from, to = a.secret()
			if to > 0 {
				offset := len(text) - len(a.rest)
				return offset + from, offset + to
			}
		}
	}
}

// followsName has what may stand between the last word of a name and its operator, as in env["KEY_2"] = .
var followsName = func() (table [256]bool) {
	for _, b := range []byte(" \t\"'\\]_0123456789") {
		table[b] = true
	}
	return table
}()

// assignmentAt parses the assignment around an operator. It reports false unless the name
// may be a secret's or is an Authorization header.
func assignmentAt(text string, nameEnd, operatorAt int) (a assignment, ok bool) {
	a.name = nameBefore(text[:nameEnd])
	before := text[:nameEnd-len(a.name)]
	a.secrecy = secrecyOf(a.name)
	if a.name == "value" {
		a.secrecy = secrecyOfEntry(before)
	}

	if a.secrecy == notSecret && !hasSuffixFold(a.name, "authorization") {
		return a, false
	}
	a.operator = prefixOf(text[operatorAt:], func(b byte) bool { return b == '=' || b == ':' || b == '>' })
	after := text[operatorAt+len(a.operator):]
	a.rest = trimBlanks(after)
	a.spaced = len(a.rest) < len(after)
	a.line = lineBefore(before)
	if closing := quoteAt(text[nameEnd:operatorAt]); closing != "" {
		a.line = strings.TrimSuffix(a.line, closing)
	}

	// In .env and in a shell, blanks after NAME= leave it empty.
	isEmpty := a.operator == "=" && a.spaced && !isBlank(text[operatorAt-1]) &&
		strings.Contains(bareWord(a.rest, ""), "=")
	assigns := a.operator == "=" || a.operator == ":" || a.operator == ":=" || a.operator == "=>"
	return a, assigns && !isEmpty
}

// entryName ends the text before the value of a Kubernetes variable: "- name: DB_PASSWORD\n  ".
var entryName = lazy.Regexp(`(?:name|key)\\*"?: *\\*["']?([\w.-]+)(?:\\[nr]|[\s\d\\"',→+])+$`)

func secrecyOfEntry(before string) secrecy {
	before = before[max(len(before)-contextBytes/2, 0):]
	if !strings.Contains(before, "name") && !strings.Contains(before, "key") {
		return notSecret
	}
	if match := entryName().FindStringSubmatch(before); match != nil {
		return secrecyOf(match[1])
	}
	return notSecret
}

// secret finds the secret in a.rest, if there is one.
func (a *assignment) secret() (from, to int) {
	quote := quoteAt(a.rest)
	if quote != "" && endsInQuotes(a.line, quote) { // It ends a string, as in print("Password: ", x).
		return 0, 0
	}
	if a.secrecy == notSecret {
		from, to = credentials(a.rest[len(quote):])
		if to == 0 {
			return 0, 0
		}
		return len(quote) + from, len(quote) + to
	}

	if quote != "" {
		value := quoted(a.rest, quote)
		isCommand := quote == "`" && !a.spaced
		isLabel := strings.EqualFold(value, a.name) && !isUpperSnake(a.name) && a.operator != ":"
		if isCommand || isLabel || !a.secrecy.isSecret(value) {
			return 0, 0
		}
		return len(quote), len(quote) + len(value)
	}

	value := a.bareValue()
	if !a.secrecy.isSecret(value) || !a.isLiteral(value) {
		return 0, 0
	}
	return 0, len(value)
}

// bareValue is an unquoted value, less the punctuation of what it stands in.
func (a *assignment) bareValue() string {
	const closers = ",;)}"
	value := bareWord(a.rest, a.line)
	switch {
	case strings.HasSuffix(a.line, "?") || strings.HasSuffix(a.line, "&"): // A URL's query.
		value, _, _ = strings.Cut(value, "&")
	case strings.HasSuffix(a.line, ";"): // A connection string.
		value, _, _ = strings.Cut(value, ";")
	case a.operator == "=" && !a.spaced && strings.TrimRight(value, closers) != value && a.beginsLine():
		return strings.TrimSuffix(value, ";")
	}
	return strings.TrimRight(value, closers)
}

// margin is what tools and lists put before a line: indentation, a line number, a
// file's name from grep, the sign of a diff or of a comment.
var margin = lazy.Regexp(`^(?:[\w./-]+:(?:\d+:)?)?(?:\\t|[\s\d→|>#+-])*(?:export +)?$`)

func (a *assignment) beginsLine() bool { return margin().MatchString(a.line) }

// isLiteral tells an unquoted value of a configuration file or a command from code and prose.
func (a *assignment) isLiteral(value string) bool {
	isVariable := isUpperSnake(a.name) && a.operator == "=" && !a.spaced
	switch {
	case a.operator == ":=" || a.operator == "=>":
		return false
	case a.name == "PASS" && a.operator == ":": // A test's result.
		return false
	case isVariable && looksGenerated(value):
		if !isExpression(value) {
			return true
		}
		endsInBracket := strings.HasSuffix(value, ")") || strings.HasSuffix(value, "]")
		return !endsInBracket && a.beginsLine()
	case isExpression(value) || a.isStatement(value):
		return false
	case isVariable || strings.HasPrefix(a.name, "-") || looksGenerated(value):
		return true
	}
	return a.isLiteralWord(value)
}

// isStatement recognises two lines of code that look like settings: "\tAF_KEY = 0xf", and
// a structure's field, as in "PrivateKey: key2,".
func (a *assignment) isStatement(value string) bool {
	if !a.spaced {
		return false
	}
	after := a.rest[len(value):]
	if a.operator == ":" {
		isField := isUpper(a.name[0]) && !isUpperSnake(a.name) || secrecyOf(value) != notSecret
		return isField && (strings.HasPrefix(after, ",") || strings.HasPrefix(after, "}"))
	}
	if len(value) >= shortest && looksRandom(value) && secrecyOf(value) == notSecret {
		return false
	}
	looksLikeCode := isUpper(a.name[0]) || strings.Contains(a.name, ".") || !looksGenerated(value)
	isIndentedCode := a.line != "" && looksLikeCode
	return isIndentedCode && !lineNumberMargin().MatchString(a.line) || !endsLine(after)
}

// lineNumberMargin is the margin of a line that a tool has numbered, and that is not indented.
var lineNumberMargin = lazy.Regexp(`^ *\d+(?:→|\t|: ?)$`)

// isLiteralWord judges a value that could be a variable's name, or a word of a sentence.
func (a *assignment) isLiteralWord(value string) bool {
	after := a.rest[len(value):]
	isNumber := prefixOf(value, isDigit) == value
	inQuery := strings.HasSuffix(a.line, "?") || strings.HasSuffix(a.line, "&") || strings.HasSuffix(a.line, ";")

	switch {
	case isNumber || inQuery && !a.spaced:
		return true

	case a.operator == "=" && !a.spaced:
		// A properties file or a command, but not f(password=given).
		inCall := strings.Contains(a.line, "(") || strings.HasPrefix(after, ",") || strings.HasPrefix(after, ")")
		return !inCall

	case a.operator == "=":
		// An INI file is not indented, as a function's body is.
		isUnindented := a.line == "" || lineNumberMargin().MatchString(a.line)
		return isUnindented && endsLine(after) && secrecyOf(value) == notSecret && !strings.Contains(a.name, ".")

	case !a.spaced:
		// password:x, or OpenSSL's -passin pass:x.
		isOpenSSL := strings.HasSuffix(a.line, "-passin ") || strings.HasSuffix(a.line, "-passout ")
		return isOpenSSL || a.secrecy == certain && !strings.Contains(value, ":")
	}

	// What is left is "name: value", as in YAML, or a declaration such as "token: Token".
	isType := isUpper(value[0]) && secrecyOf(value) != notSecret && !isUpperSnake(a.name)
	if isType {
		return false
	}
	inFlowMapping := strings.Contains(a.line, "{") && isUpperSnake(a.name)
	return inFlowMapping || endsLine(after) && (a.beginsLine() || isUpperSnake(a.name))
}
