package mask

import (
	"slices"
	"strings"
)

// issuedKey finds a long word that has the prefix of a well-known issuer, or that
// looks random and follows the name of an HTTP authentication scheme.
func issuedKey(text string, start int) (from, to int) {
	for {
		from, to = longWord(text, start)
		if to == 0 {
			return 0, 0
		}
		start = to
		if from > 0 && text[from-1] == '\\' { // An escape such as \n or \u003e.
			if text[from] == 'u' {
				from += 4
			}
			from++
		}
		if keyFrom, keyTo := prefixed(text, from, to); keyTo > 0 {
			return keyFrom, keyTo
		}
		if !hasSuffixFold(text[:from], "bearer ") && !hasSuffixFold(text[:from], "basic ") {
			continue
		}
		word := strings.TrimRight(text[from:to], ".")
		if looksRandom(word) && word[0] != '.' {
			return from, from + len(word)
		}
	}
}

// prefixes begin the keys of well-known issuers.
var prefixes = strings.Fields(`sk- sk_live_ sk_test_ rk_live_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- gsk_
	xoxb- xoxp- xoxa- xoxs- xapp- xai- AKIA ASIA AIza ya29. hf_ npm_ pypi- eyJ`)

// firsts and seconds have a bit for each prefix, at its first and its second byte.
var firsts, seconds = func() (firsts, seconds [256]uint64) {
	for i, prefix := range prefixes {
		firsts[prefix[0]] |= 1 << i
		seconds[prefix[1]] |= 1 << i
	}
	return firsts, seconds
}()

// prefixed finds, within a word, what follows the prefix of a key.
func prefixed(text string, from, to int) (_, _ int) {
	for at := from; at+shortest <= to; at++ {
		if firsts[text[at]]&seconds[text[at+1]] == 0 || at > from && text[at-1] > '/' && text[at-1] != '_' { // Amid letters and digits.
			continue
		}
		known := slices.IndexFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text[at:to], prefix) })
		if known < 0 {
			continue
		}
		prefix := prefixes[known]
		rest := text[at+len(prefix) : to]
		ends := "./+"
		if prefix == "eyJ" || prefix == "ya29." { // These have dots within.
			ends = "/+"
		}
		if i := strings.IndexAny(rest, ends); i >= 0 {
			rest = rest[:i]
		}
		rest = strings.TrimRight(rest, ".")
		if len(prefix)+len(rest) >= shortest && (prefix[0] == 'A' || looksRandom(rest)) {
			return at + len(prefix), at + len(prefix) + len(rest)
		}
		at += len(rest)
	}
	return 0, 0
}

// looksRandom tells a key from a name or a path, by how often it changes between
// digits, capitals and small letters.
func looksRandom(word string) bool {
	changes := 0
	digits := 0
	before := byte(0)
	for _, b := range []byte(word) {
		if b < '0' || b == '_' {
			before = 0
			continue
		}
		class := b >> 5
		if before != 0 && class != before {
			changes++
		}
		before = class
		if b <= '9' {
			digits++
		}
	}
	return digits > 0 && changes*8 >= len(word) || changes*5 >= len(word)*2 || digits >= 10
}

// privateKey finds the body of a PEM block, which may have been cut short. A header
// that no key follows, as in a parser's source, has no body.
func privateKey(text string, start int) (from, to int) {
	const marker = "VATE KEY" // Searching is quickest from a rare letter.
	for {
		i := strings.Index(text[start:], marker)
		if i < 0 {
			return 0, 0
		}
		start += i + len(marker)
		body, isHeader := strings.CutPrefix(strings.TrimPrefix(text[start:], " BLOCK"), "-----")
		if !isHeader || !strings.Contains(text[max(start-32, 0):start], "BEGIN ") {
			continue
		}
		if size := keyBodySize(body); size > 0 {
			from = len(text) - len(body)
			return from, from + size
		}
	}
}

// How a PEM body is told from what surrounds it, in bytes.
const (
	fullKeyLine = 60  // A line of this much base64 is a key's, whatever stands before it.
	longestGap  = 160 // Between two lines: headers, or a file's name and a line number.
)

// keyBodySize is how much of the text after a PEM header is the key. Its lines may be
// numbered, quoted or escaped, so it follows runs of base64 across the gaps between them.
func keyBodySize(body string) (size int) {
	wordsBetween := false // Since the last line of the key.
	for at := 0; at < len(body) && at-size < longestGap; {
		if strings.HasPrefix(body[at:], "-----END") {
			if size > 0 && !wordsBetween {
				return at
			}
			return size
		}
		if body[at] == '\\' {
			at += 2
			continue
		}
		run := prefixOf(body[at:], isBase64)
		at += max(len(run), 1)
		switch {
		case !strings.ContainsFunc(run, isLetter):
		case len(run) >= fullKeyLine:
			size = at
			wordsBetween = false
		case !wordsBetween && endsKeyLine(body[at:]) && (looksRandom(run) || strings.HasPrefix(run, "MII") || size > 0 && precedesFooter(body[at:])):
			size = at
		default:
			wordsBetween = true
		}
	}
	return size
}

func endsKeyLine(rest string) bool {
	return rest == "" || strings.ContainsAny(rest[:1], "\r\n\\\"'` -.") || strings.HasPrefix(rest, "…")
}

func precedesFooter(rest string) bool {
	return strings.Contains(rest[:min(len(rest), longestGap)], "-----END")
}

func isBase64(b byte) bool { return isAlphanumeric(b) || b == '+' || b == '/' || b == '=' }
