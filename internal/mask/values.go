package mask

import (
	"strings"
	"unicode"
)

// keywords stand where a value could, in code, schemas, help and prose.
var keywords = setOf(`
	any argument array bool boolean buffer byte bytes empty false field flag from hidden int integer invalid is
	masked missing nil no none null number object off on option optional or parameter redacted required secretstr
	str string text the to true undefined unknown unset value varchar void with yes and`)

// isPlaceholder reports whether a value only stands for a secret: a variable, a slot in a
// template, a path, or what has been hidden already.
func isPlaceholder(value string) bool {
	switch {
	case !strings.ContainsFunc(value, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }):
		return true
	case value[0] == '$':
		return isShellReference(value[1:])
	case value[0] == '%':
		return len(value) <= len("%[1]s") || value[1] == '(' || strings.HasSuffix(value, "%")
	case value[0] == '<':
		return strings.HasSuffix(value, ">") || !looksGenerated(value) || strings.HasPrefix(value, "<%")
	case value[0] == '{':
		return strings.HasSuffix(value, "}") || strings.HasPrefix(value, "{{")
	}
	for _, start := range placeholderStarts {
		if strings.HasPrefix(value, start) {
			return true
		}
	}
	return keywords[strings.ToLower(value)]
}

var placeholderStarts = [...]string{
	Hidden, "#{", "./", "../", "~/", "/etc/", "/run/", "/var/", "/home/", "/Users/", "/path/", "/tmp/",
}

// isShellReference reports whether the text after a $, which is not empty, is a variable or a
// substitution: $name, $NAME, $1, ${…}, $(…) or PowerShell's $env:….
func isShellReference(text string) bool {
	name := prefixOf(text, isIdentifier)
	switch {
	case name == text && (len(name) == 1 || !strings.ContainsFunc(name, unicode.IsDigit)):
		return true
	case isUpperSnake(name) && !isDigit(name[0]):
		return true
	}
	return text[0] == '{' || text[0] == '(' || strings.HasPrefix(text, "env:")
}

// namesSecret reports whether a value is itself a name, as in keyVariable = "OPENAI_API_KEY".
func namesSecret(value string) bool {
	return isUpperSnake(value) && strings.Contains(value, "_") && secrecyOf(value) != notSecret
}

// looksGenerated reports whether a value mixes letters with digits or punctuation, as no word does.
func looksGenerated(value string) bool {
	return strings.ContainsFunc(value, isLetter) && strings.ContainsAny(value, "0123456789!@#$%^&*+~")
}

// isExpression reports whether an unquoted value is code: a call, an index, a member or an operator's operand.
func isExpression(value string) bool {
	if value[0] == '(' || strings.HasPrefix(value, "[]") {
		return true
	}
	value = strings.TrimLeft(value, "&*!@:[{")
	path := prefixOf(value, func(b byte) bool { return isIdentifier(b) || b == '.' || b == '$' })
	if path == "" || isDigit(path[0]) {
		return false
	}

	rest := value[len(path):]
	isMember := strings.Contains(path, ".")
	if isMember && !looksRandom(path) {
		return true
	}

	for _, operator := range [...]string{"(", "[", "{", "::", "->", "<", "?.", "!("} {
		if strings.HasPrefix(rest, operator) {
			return isMember || !looksGenerated(path) ||
				strings.HasSuffix(rest, operator) || strings.ContainsAny(rest, ")]}>,")
		}
	}
	return false
}

// isSecret judges a value that is known to be a literal, given what its name says.
func (s secrecy) isSecret(value string) bool {
	if s == notSecret || isPlaceholder(value) || namesSecret(value) {
		return false
	}
	switch s {
	case possible:
		return len(value) >= 16 && looksRandom(value) && prefixOf(value, isKeyByte) == value
	case likely:
		isCount := len(value) <= 3 && prefixOf(value, isDigit) == value
		return !isCount && !strings.Contains(value, " ") && !strings.Contains(value, "://")
	}
	return true
}

func isKeyByte(b byte) bool { return isBase64(b) || b == '-' || b == '_' }

// credentials finds what follows the scheme in the value of an Authorization header.
func credentials(header string) (from, to int) {
	scheme := prefixOf(header, isAlphanumeric)
	rest := trimBlanks(header[len(scheme):])
	if !schemes[strings.ToLower(scheme)] || len(rest) == len(header)-len(scheme) {
		rest = header
		if !possible.isSecret(prefixOf(rest, isKeyByte)) {
			return 0, 0
		}
	}
	value := prefixOf(rest, func(b byte) bool { return isKeyByte(b) || b == '.' || b == '~' || b == ':' || b == '|' })
	value = strings.TrimRight(value, ".")
	isMetavariable := isUpperSnake(value) && !strings.ContainsFunc(value, unicode.IsDigit)
	isMasked := strings.HasPrefix(rest[len(value):], Hidden)
	if isPlaceholder(value) || isMetavariable || isMasked || strings.EqualFold(value, "token") {
		return 0, 0
	}
	from = len(header) - len(rest)
	return from, from + len(value)
}

var schemes = setOf("apikey basic bearer bot key negotiate ntlm token")
