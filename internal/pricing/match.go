package pricing

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A rule is one of the catalogue's conditions on a lower-case name.
type rule struct {
	Or, And                 []*rule
	Not                     *rule
	Equals, Contains, Regex string
	StartsWith              string `json:"starts_with"`
	EndsWith                string `json:"ends_with"`

	compile  sync.Once
	compiled *regexp.Regexp
}

func (r *rule) matches(name string) bool {
	switch {
	case r == nil:
		return false
	case r.Or != nil:
		return slices.ContainsFunc(r.Or, func(r *rule) bool { return r.matches(name) })
	case r.And != nil:
		return !slices.ContainsFunc(r.And, func(r *rule) bool { return !r.matches(name) })
	case r.Not != nil:
		return !r.Not.matches(name)
	case r.Equals != "":
		return strings.EqualFold(name, r.Equals)
	case r.EndsWith != "":
		return strings.HasSuffix(name, strings.ToLower(r.EndsWith))
	case r.StartsWith != "":
		rest, found := strings.CutPrefix(name, strings.ToLower(r.StartsWith))
		return found && !continuesVersion(r.StartsWith, rest)
	case r.Contains != "":
		_, rest, found := strings.Cut(name, strings.ToLower(r.Contains))
		return found && !continuesVersion(r.Contains, rest)
	}
	r.compile.Do(func() { r.compiled = regexp.MustCompile(r.Regex) }) // The generator has checked it.
	return r.compiled.MatchString(name)
}

var furtherVersion = regexp.MustCompile(`^(\d{1,2}|[.-][1-9]\d?)($|[-@:\[])`)

// continuesVersion keeps a new model, such as opus-4-60 or opus-4-6-1, from
// taking the price of an older one whose name it starts with.
func continuesVersion(matched, rest string) bool {
	last := matched[len(matched)-1]
	return last >= '0' && last <= '9' && furtherVersion.MatchString(rest)
}

var (
	bedrockPrefix = regexp.MustCompile(`^(?:[a-z-]+\.)?` +
		`(?:anthropic|openai|amazon|meta|mistral|deepseek|qwen|cohere|moonshot(?:ai)?)\.`)
	snapshot     = regexp.MustCompile(`(?:[-@]20\d{6}|-20\d\d-\d\d-\d\d)$`)
	revision     = regexp.MustCompile(`-v\d+:\d+$`)
	windowSuffix = regexp.MustCompile(`\[\d+[km]\]$`)
)

// isOpaque reports whether a name hides its model. A CLI's own figure for such a
// name is a default, not a price.
func isOpaque(name string) bool {
	return strings.HasPrefix(name, "arn:") && !bedrockPrefix.MatchString(lastSegment(name))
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
	plain := withoutSuffix(lastSegment(name), "[", windowSuffix)
	if strings.Contains(plain, ".") {
		if prefix := bedrockPrefix.FindString(plain); prefix != "" {
			plain = strings.TrimSuffix(plain[len(prefix):], "-v1")
		}
	}
	plain = withoutSuffix(plain, "-v", revision)
	plain = withoutSuffix(plain, "20", snapshot)
	if strings.HasPrefix(plain, "claude-") {
		plain = strings.ReplaceAll(plain, ".", "-")
	}
	if plain == "" {
		return name
	}
	return plain
}
