// Package mask hides well-known keys, tokens and passwords in text. JSON stays JSON.
package mask

import "strings"

const (
	hidden = "[masked]"
	// shortest is the length below which a word is not looked at. It lets the
	// scan step over most of a text.
	shortest = 20
)

// inWord marks the bytes that keys are made of.
var inWord = [256]bool{
	'+': true, '-': true, '.': true, '/': true, '_': true,
	'0': true, true, true, true, true, true, true, true, true, true,
	'A': true, true, true, true, true, true, true, true, true, true, true, true, true,
	true, true, true, true, true, true, true, true, true, true, true, true, true,
	'a': true, true, true, true, true, true, true, true, true, true, true, true, true,
	true, true, true, true, true, true, true, true, true, true, true, true, true,
}

// Text returns text without its secrets.
func Text(text string) string {
	if len(text) < len("a://:b@c") {
		return text
	}
	return hide(hide(hide(text, privateKey), password), key)
}

// hide replaces each stretch that next finds. It finds none when to is zero.
func hide(text string, next func(text string, start int) (from, to int)) string {
	var masked strings.Builder
	done := 0
	for from, to := next(text, 0); to > 0; from, to = next(text, to) {
		masked.WriteString(text[done:from])
		masked.WriteString(hidden)
		done = to
	}
	if done == 0 {
		return text
	}
	masked.WriteString(text[done:])
	return masked.String()
}

// privateKey finds the body of a PEM block, which may have been cut short.
func privateKey(text string, start int) (from, to int) {
	const head = "VATE KEY" // Searching is quickest from a rare letter.
	for {
		i := strings.Index(text[start:], head)
		if i < 0 {
			return 0, 0
		}
		start += i + len(head)
		rest, isPEM := strings.CutPrefix(strings.TrimPrefix(text[start:], " BLOCK"), "-----")
		if !isPEM || !strings.Contains(text[max(start-32, 0):start], "BEGIN ") {
			continue
		}
		from = len(text) - len(rest)
		for to = from; to < len(text) && text[to] != '"' && !strings.HasPrefix(text[to:], "-----"); to++ {
		}
		if start, to = to, from+len(strings.TrimRight(text[from:to], `\`)); to-from > shortest {
			return from, to
		}
	}
}

// password finds the password in a URL.
func password(text string, start int) (from, to int) {
	for {
		i := strings.IndexByte(text[start:], '@')
		if i < 0 {
			return 0, 0
		}
		to = start + i
		before := text[start:to]
		start = to + 1
		i = strings.LastIndexAny(before, "/ \t\r\n\"\\")
		if _, secret, _ := strings.Cut(before[i+1:], ":"); secret != "" && strings.HasSuffix(before[:i+1], "://") {
			return to - len(secret), to
		}
	}
}

// key finds a long word that has a known prefix or is given as a secret.
func key(text string, start int) (from, to int) {
	for start+shortest <= len(text) {
		from = start + shortest
		for from > start && inWord[text[from-1]] {
			from--
		}
		if from > start {
			start = from
			continue
		}
		for to = from + shortest; to < len(text) && inWord[text[to]]; to++ {
		}
		if start = to; from > 0 && text[from-1] == '\\' { // An escape such as \n or \u003e.
			if from++; text[from-1] == 'u' {
				from += 4
			}
		}
		if from, to := prefixed(text, from, to); to > 0 {
			return from, to
		}
		if word := strings.TrimRight(text[from:to], "."); namesSecret(text[:from]) && looksRandom(word) && word[0] != '.' {
			return from, from + len(word)
		}
	}
	return 0, 0
}

// prefixOf is the prefix of an issuer's keys that a word begins with, if any.
func prefixOf(word string) string {
	var known []string
	switch word[0] {
	case 's':
		known = []string{"sk-", "sk_live_", "sk_test_"}
	case 'r':
		known = []string{"rk_live_"}
	case 'g':
		known = []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "gsk_"}
	case 'x':
		known = []string{"xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-", "xai-"}
	case 'A':
		known = []string{"AKIA", "ASIA", "AIza"}
	case 'y':
		known = []string{"ya29."}
	case 'h':
		known = []string{"hf_"}
	case 'n':
		known = []string{"npm_"}
	case 'p':
		known = []string{"pypi-"}
	case 'e':
		known = []string{"eyJ"}
	}
	for _, prefix := range known {
		if strings.HasPrefix(word, prefix) {
			return prefix
		}
	}
	return ""
}

// prefixed finds, within a word, what follows the prefix of a key.
func prefixed(text string, from, to int) (_, _ int) {
	for at := from; at+shortest <= to; at++ {
		if at > from && text[at-1] > '/' && text[at-1] != '_' { // Amid letters and digits.
			continue
		}
		prefix := prefixOf(text[at:to])
		if prefix == "" {
			continue
		}
		rest, ends := text[at+len(prefix):to], "./+"
		if prefix == "eyJ" || prefix == "ya29." { // These have dots within.
			ends = "/+"
		}
		if i := strings.IndexAny(rest, ends); i >= 0 {
			rest = rest[:i]
		}
		if rest = strings.TrimRight(rest, "."); len(prefix)+len(rest) >= shortest && (prefix[0] == 'A' || looksRandom(rest)) {
			return at + len(prefix), at + len(prefix) + len(rest)
		}
		at += len(rest)
	}
	return 0, 0
}

// looksRandom tells a key from a name or a path, by how often it changes between
// digits, capitals and small letters.
func looksRandom(word string) bool {
	changes, digits, before := 0, 0, byte(0)
	for _, b := range []byte(word) {
		if b < '0' || b == '_' {
			before = 0
			continue
		}
		class := b >> 5
		if before != 0 && class != before {
			changes++
		}
		if before = class; b <= '9' {
			digits++
		}
	}
	return digits > 0 && changes*8 >= len(word) || changes*5 >= len(word)*2 || digits >= 10
}

// namesSecret reports whether text ends by announcing a secret, as in
// "Bearer ", "API_KEY=" or `"password": "`.
func namesSecret(text string) bool {
	name, assigned := len(text), false
	for ; name > 0 && strings.IndexByte(" \t\"'\\:=", text[name-1]) >= 0; name-- {
		assigned = assigned || text[name-1] == ':' || text[name-1] == '='
	}
	endsIn := func(endings ...string) bool {
		for _, ending := range endings {
			if name >= len(ending) && text[name-1]|' ' == ending[len(ending)-1] && strings.EqualFold(text[name-len(ending):name], ending) {
				return true
			}
		}
		return false
	}
	return endsIn("bearer", "basic", "-token", "-key", ": token") ||
		assigned && endsIn("token", "secret", "password", "passwd", "apikey", "api_key", "access_key", "secret_key", "accesskey", "secretkey")
}
