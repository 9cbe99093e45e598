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
		if keyFrom, keyTo := keyAfterPrefix(text, from, to); keyTo > 0 {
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

// keyPrefixes begin the keys of well-known issuers.
var keyPrefixes = strings.Fields(`sk- sk_live_ sk_test_ rk_live_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- gsk_
	xoxb- xoxp- xoxa- xoxs- xapp- xai- AKIA ASIA AIza ya29. hf_ npm_ pypi- eyJ`)

// byFirstByte and bySecondByte have a bit for each prefix, under its first and its second byte.
// A key can start only where the two have a bit in common.
var byFirstByte, bySecondByte = func() (byFirstByte, bySecondByte [256]uint64) {
	for i, prefix := range keyPrefixes {
		byFirstByte[prefix[0]] |= 1 << i
		bySecondByte[prefix[1]] |= 1 << i
	}
	return byFirstByte, bySecondByte
}()

// keyAfterPrefix finds, within a word, what follows the prefix of a key.
func keyAfterPrefix(text string, from, to int) (_, _ int) {
	for at := from; at+shortest <= to; at++ {
		if byFirstByte[text[at]]&bySecondByte[text[at+1]] == 0 {
			continue
		}
		followsAlphanumeric := at > from && text[at-1] > '/' && text[at-1] != '_'
		if followsAlphanumeric {
			continue
		}
		known := slices.IndexFunc(keyPrefixes, func(prefix string) bool {
			return strings.HasPrefix(text[at:to], prefix)
		})
		if known < 0 {
			continue
		}
		prefix := keyPrefixes[known]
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
	var before byte // The class of the previous byte, or zero after punctuation.
	for _, b := range []byte(word) {
		if b < '0' || b == '_' {
			before = 0
			continue
		}
		class := b >> 5 // In ASCII: 1 for digits, 2 for capitals, 3 for small letters.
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

func isBase64(b byte) bool { return isAlphanumeric(b) || b == '+' || b == '/' || b == '=' }
