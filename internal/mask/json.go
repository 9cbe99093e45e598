package mask

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/internal/jsonstring"
)

func looksLikeJSON(text string) bool {
	brackets := prefixOf(text, func(b byte) bool { return b <= ' ' || b == '{' || b == '[' })
	return strings.HasPrefix(text[len(brackets):], `"`) && strings.ContainsAny(brackets, "{[")
}

// A jsonMasker masks each string of a JSON text as the text that it stands for, and
// the values of members that are named as secrets. Whatever follows the JSON, or is
// left where it was cut short, is masked as plain text.
type jsonMasker struct {
	text   string
	masked strings.Builder // Of the text before done, once anything has changed.
	done   int

	key      string // Of the member whose value comes next.
	entry    string // The value of the latest "name", as in {"name": "DB_PASSWORD", "value": "…"}.
	argument string // The latest string of a list, as in ["--password", "…"].
	command  string // The first string of that list.
}

func maskJSON(text string) string {
	m := jsonMasker{text: text}
	at := 0
	for at < len(text) {
		size := m.token(at)
		if size == 0 {
			m.replace(at, len(text), maskPlain(text[at:]))
			break
		}
		at += size
	}
	if m.done == 0 {
		return text
	}
	m.masked.WriteString(text[m.done:])
	return m.masked.String()
}

func (m *jsonMasker) replace(from, to int, with string) {
	if with != m.text[from:to] {
		m.masked.WriteString(m.text[m.done:from])
		m.masked.WriteString(with)
		m.done = to
	}
}

// token masks the token at an offset and returns its size, which is zero if it is not JSON's.
func (m *jsonMasker) token(at int) int {
	rest := m.text[at:]
	switch b := rest[0]; {
	case b == '"':
		return m.stringAt(at)
	case b == '{' || b == '[' || b == '}' || b == ']':
		m.key = ""
		m.argument = ""
		m.command = ""
		return 1
	case b <= ' ' || b == ',' || b == ':':
		return 1
	}

	literal := prefixOf(rest, func(b byte) bool { return isIdentifier(b) || b == '-' || b == '+' || b == '.' })
	if literal == "" || !gjson.Valid(literal) {
		return 0
	}
	if isDigit(literal[0]) && mayBeSecretName(m.key) && secrecyOf(m.key) == certain {
		m.replace(at, at+len(literal), `"`+Hidden+`"`)
	}
	m.key = ""
	return len(literal)
}

func (m *jsonMasker) stringAt(at int) int {
	literal := stringLiteral(m.text[at:])
	if strings.IndexByte(literal, '\n') >= 0 {
		return 0
	}
	isClosed := len(literal) > 1 && literal[len(literal)-1] == '"'
	value := literal[1:]
	if isClosed {
		value = value[:len(value)-1]
	}
	if strings.IndexByte(value, '\\') >= 0 {
		value = jsonstring.Decode(value)
	}

	var masked string
	if strings.HasPrefix(trimBlanks(m.text[at+len(literal):]), ":") {
		m.key = value
		masked = Text(value)
	} else {
		masked = m.maskValue(value)
	}

	if masked != value {
		encoded := string(gjson.AppendJSONString(nil, masked))
		if !isClosed {
			encoded = encoded[:len(encoded)-1]
		}
		m.replace(at, at+len(literal), encoded)
	}
	return len(literal)
}

// stringLiteral is the string that text begins with, or all of text if that never ends.
func stringLiteral(text string) string {
	from := 1
	for {
		i := strings.IndexByte(text[from:], '"')
		if i < 0 {
			return text
		}
		escapes := suffixOf(text[from:from+i], func(b byte) bool { return b == '\\' })
		from += i + 1
		if len(escapes)%2 == 0 {
			return text[:from]
		}
	}
}

func (m *jsonMasker) maskValue(value string) string {
	key := m.key
	m.key = ""
	switch key {
	case "":
		return m.maskArgument(value)
	case "name", "key":
		m.entry = value
	case "value":
		key = m.entry
		m.entry = ""
	}
	return Member(key, value)
}

// Member masks the value of an object's member, or of an attribute, which its name may show to be a secret.
func Member(key, value string) string {
	if !mayBeSecretName(strings.TrimRight(key, "_0123456789")) {
		return Text(value)
	}
	if hasSuffixFold(key, "authorization") {
		if from, to := credentials(value); to > 0 {
			return value[:from] + Hidden + value[to:]
		}
	}
	if secrecyOf(nameBefore(key)).isSecret(value) {
		return Hidden
	}
	return Text(value)
}

// maskArgument masks a string of a list as it would be in a command line.
func (m *jsonMasker) maskArgument(value string) string {
	flag := m.argument
	m.argument = value
	if m.command == "" {
		m.command = value
	}
	commandLine := m.command + " "
	switch {
	case len(commandLine) > contextBytes || strings.ContainsAny(value, " \n"):
		return Text(value)
	case strings.HasPrefix(flag, "-") && !strings.HasPrefix(value, "-"):
		commandLine += flag + " "
	case !strings.HasPrefix(value, "-"):
		return Text(value)
	}
	if masked, ok := strings.CutPrefix(maskPlain(commandLine+value), commandLine); ok {
		return masked
	}
	return Text(value)
}
