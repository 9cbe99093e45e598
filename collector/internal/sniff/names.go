package sniff

import (
	"iter"
	"strings"
)

// IsCount reports whether a name, by itself, is that of a count of tokens that were used.
func IsCount(name string) bool { return isCount("", name) }

// isCount reports whether a key names a count of tokens that were used: by itself, as input_tokens
// and promptTokenCount do, or within its parent, as output does within usage.
func isCount(parent, key string) bool {
	if !mentionsUsage(key) && !mentionsUsage(parent) {
		return false
	}
	own := meaningOf(key)
	around := meaningOf(parent)
	switch {
	case (own|around)&noSpend != 0:
		return false
	case own&tokens != 0 && own&direction != 0:
		return true
	}
	return around&(usage|tokens) != 0 && own&(tokens|direction) != 0
}

// mentionsUsage is a quick test that nearly every key fails.
func mentionsUsage(key string) bool {
	return strings.Contains(key, "oken") || strings.Contains(key, "sage") && meaningOf(key)&usage != 0
}

// A meaning is what the words of a name say.
type meaning uint8

const (
	tokens    meaning = 1 << iota
	usage             // What was used, of tokens or of anything else.
	direction         // Which part of a request is counted.
	noSpend           // A limit, an estimate, or a count of something else.
	moment
	document // A column that may hold JSON.
	secret
)

var meanings = func() map[string]meaning {
	byWord := map[string]meaning{}
	for m, list := range map[meaning]string{
		tokens:    "token tokens",
		usage:     "usage usages",
		direction: "input output in out prompt completion candidates cache cached reasoning thoughts",
		noSpend: "max min limit limits budget window threshold remaining left estimate estimated original " +
			"truncated before after pre post per percent price rate ms seconds latency bytes chars expires",
		moment:   "time timestamp ts created updated at",
		document: "data json payload message body event entry record metadata",
		secret:   "auth oauth credential credentials secret secrets password passwords cookie cookies apikey refresh",
	} {
		for word := range strings.FieldsSeq(list) {
			byWord[word] |= m
		}
	}
	return byWord
}()

func meaningOf(name string) (m meaning) {
	for word := range words(name) {
		m |= meanings[strings.ToLower(word)]
	}
	return m
}

// words splits a name in snake case, camel case or any like them.
func words(name string) iter.Seq[string] {
	isLower := func(i int) bool { return 'a' <= name[i] && name[i] <= 'z' }
	isUpper := func(i int) bool { return 'A' <= name[i] && name[i] <= 'Z' }
	return func(yield func(string) bool) {
		for start := 0; start < len(name); {
			end := start
			for end < len(name) && isUpper(end) {
				end++
			}
			for end < len(name) && isLower(end) {
				end++
			}
			if end > start && !yield(name[start:end]) {
				return
			}
			start = max(end, start+1)
		}
	}
}
