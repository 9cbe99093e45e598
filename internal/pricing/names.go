package pricing

import (
	"regexp"
	"strings"

	"github.com/hmz/hmz/internal/lazy"
)

var (
	bedrockPrefix = lazy.Regexp(`^(?:[a-z-]+\.)?` +
		`(?:anthropic|openai|amazon|meta|mistral|deepseek|qwen|cohere|moonshot(?:ai)?|minimax|zai|xai|google|nvidia)\.`)
	snapshot     = lazy.Regexp(`(?:[-@]20\d{6}|-20\d\d-\d\d-\d\d)$`)
	revision     = lazy.Regexp(`-v\d+:\d+$`)
	windowSuffix = lazy.Regexp(`\[\d+[km]\]$`)
)

// isOpaque reports whether a name hides its model. A CLI's own figure for such a
// name is a default, not a price.
func isOpaque(name string) bool {
	return strings.HasPrefix(name, "arn:") && !bedrockPrefix().MatchString(lastSegment(name))
}

func lastSegment(name string) string { return name[strings.LastIndexByte(name, '/')+1:] }

// withoutSuffix removes a suffix that matches a pattern. The suffix must contain hint at its first
// or second byte, so most names are passed over without running the pattern.
func withoutSuffix(name, hint string, suffix *regexp.Regexp) string {
	at := strings.Index(name, hint)
	if at < 0 {
		return name
	}
	at = max(at-1, 0)
	return name[:len(name)-len(suffix.FindString(name[at:]))]
}

// PlainName is a model's name without its reseller, region or snapshot date.
func PlainName(name string) string {
	if isOpaque(name) {
		return name
	}
	plain := withoutSuffix(lastSegment(name), "[", windowSuffix())
	if strings.Contains(plain, ".") {
		if prefix := bedrockPrefix().FindString(plain); prefix != "" {
			plain = strings.TrimSuffix(plain[len(prefix):], "-v1")
		}
	}
	plain = withoutSuffix(plain, "-v", revision())
	plain = withoutSuffix(plain, "20", snapshot())
	plain = strings.TrimSuffix(plain, "@default") // Vertex AI's name for the only snapshot.
	if strings.HasPrefix(plain, "claude-") {
		plain = strings.ReplaceAll(plain, ".", "-")
	}
	if plain == "" {
		return name
	}
	return plain
}

var versionFirst = lazy.Regexp(`^claude-(\d(?:-\d)?)-([a-z]+)`)

// spellingKey is the same for all the spellings of a model, such as "Claude-4.5-Sonnet" and
// "us.anthropic.claude-sonnet-4-5-20250929-v1:0".
func spellingKey(name string) string {
	key := strings.ReplaceAll(PlainName(strings.ToLower(strings.TrimSpace(name))), ".", "-")
	if isClaude(key) {
		key = versionFirst().ReplaceAllString(key, "claude-$2-$1")
		key = strings.TrimSuffix(strings.TrimSuffix(key, "-latest"), "-0")
	}
	return key
}

func isClaude(plainName string) bool { return strings.HasPrefix(plainName, "claude-") }
