// Package mask hides keys, tokens and passwords in text, and leaves code that only
// names them as it is. Masking twice changes nothing more, and JSON stays JSON.
package mask

import "strings"

// Hidden takes the place of a secret.
const Hidden = "[masked]"

// minSecretText is the size of the shortest text that holds a secret.
const minSecretText = len("a_pw=x")

// Text returns text without its secrets.
func Text(text string) string {
	if len(text) < minSecretText {
		return text
	}
	if looksLikeJSON(text) {
		return maskJSON(text)
	}
	return maskPlain(text)
}

// lookahead is how far past a truncation the evidence of a secret may lie, such as a URL's @.
const lookahead = 512

// Before masks text that is about to be truncated at size bytes. It looks no further than
// it must, so only the first size bytes of its result are safe to keep.
func Before(text string, size int) string {
	if len(text) <= size+lookahead {
		return Text(text)
	}
	start := text[:size+lookahead]
	if Text(start) == start {
		return text
	}
	return Text(text) // Masking changes lengths, so later text may come to lie before size.
}

// A finder returns the bounds of the next secret at or after start. If there is none, to is zero.
type finder func(text string, start int) (from, to int)

var finders = [...]finder{privateKey, urlPassword, assignedBy('='), assignedBy(':'), flagValue, issuedKey}

func maskPlain(text string) string {
	for _, find := range finders {
		text = hide(text, find)
	}
	return text
}

// hide replaces every secret that a finder finds. It allocates only if there is one.
func hide(text string, find finder) string {
	var masked strings.Builder
	done := 0
	for from, to := find(text, 0); to > 0; from, to = find(text, to) {
		masked.WriteString(text[done:from])
		masked.WriteString(Hidden)
		done = to
	}
	if done == 0 {
		return text
	}
	masked.WriteString(text[done:])
	return masked.String()
}
