package mask

import "strings"

// urlPassword finds the password in scheme://user:password@host. People paste passwords
// there unescaped, so it may hold any punctuation, even / and @.
func urlPassword(text string, start int) (from, to int) {
	for {
		i := strings.IndexByte(text[start:], '@')
		if i < 0 {
			return 0, 0
		}
		at := start + i
		before := suffixOf(text[max(start, at-lookahead):at], isInURL)
		start = at + 1
		scheme := strings.LastIndex(before, "://")
		if scheme < 0 {
			continue
		}
		begin := at - len(before) + scheme + len("://")
		address := prefixOf(text[begin:min(begin+2*lookahead, len(text))], isInURL)
		address, _, _ = strings.Cut(address, "://")
		from, to = passwordIn(address, strings.Contains(before[max(scheme-5, 0):scheme], "http"))
		if to > 0 {
			return begin + from, begin + to
		}
	}
}

func isInURL(b byte) bool { return b > ' ' && b != '"' && b != '`' }

// passwordIn finds the password in what follows a URL's scheme.
func passwordIn(address string, isWeb bool) (from, to int) {
	user, rest, _ := strings.Cut(address, ":")
	if strings.ContainsAny(user, "/?#[") {
		return 0, 0
	}
	if beginsWithPort(rest) && (isWeb || user == "localhost") {
		return 0, 0
	}
	end := strings.LastIndexByte(rest, '@')
	for end > 0 && isPastHost(rest[:end]) {
		end = strings.LastIndexByte(rest[:end], '@')
	}
	if end <= 0 || isPlaceholder(rest[:end]) {
		return 0, 0
	}
	from = len(user) + 1
	return from, from + end
}

func beginsWithPort(text string) bool {
	port := prefixOf(text, isDigit)
	if port == "" || len(port) > len("65535") || len(port) == len(text) {
		return false
	}
	return strings.IndexByte("/?#',)", text[len(port)]) >= 0
}

// isPastHost reports whether an @ that follows text is in the URL's path or query.
func isPastHost(text string) bool {
	_, afterHost, hasHost := strings.Cut(text, "@")
	inPath := strings.HasSuffix(afterHost, "/")
	inQuery := strings.Contains(afterHost, "?") && strings.Contains(afterHost, "=")
	return hasHost && (inPath || inQuery)
}
