// Package mask hides well-known keys, tokens and passwords in text. JSON stays JSON.
package mask

import (
	"slices"
	"strings"
)

const hidden = "[masked]"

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
	for {
		if from, to = longWord(text, start); to == 0 {
			return 0, 0
		}
		if start = to; from > 0 && text[from-1] == '\\' { // An escape such as \n or \u003e.
			if from++; text[from-1] == 'u' {
				from += 4
			}
		}
		if from, to := prefixed(text, from, to); to > 0 {
			return from, to
		}
		if !namesSecret(text[:from]) {
			continue
		}
		if word := strings.TrimRight(text[from:to], "."); looksRandom(word) && word[0] != '.' {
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
	for ; name > 0 && leadsToValue(text[name-1]); name-- {
		assigned = assigned || text[name-1] == ':' || text[name-1] == '='
	}
	endsIn := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool {
			return name >= len(ending) && text[name-2]|' ' == ending[len(ending)-2] && strings.EqualFold(text[name-len(ending):name], ending)
		})
	}
	if name == 0 {
		return false
	}
	switch text[name-1] | ' ' { // In either case.
	case 'r', 'c':
		return endsIn("bearer", "basic")
	case 'n':
		return endsIn("-token", ": token") || assigned && endsIn("token")
	case 'y':
		return endsIn("-key") || assigned && endsIn("apikey", "api_key", "access_key", "secret_key", "accesskey", "secretkey")
	case 't', 'd':
		return assigned && endsIn("secret", "password", "passwd")
	}
	return false
}

func leadsToValue(b byte) bool {
	return b == ' ' || b == '\t' || b == '"' || b == '\'' || b == '\\' || b == ':' || b == '='
}
