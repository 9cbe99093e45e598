package pricelist

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hmz/hmz/internal/lazy"
)

// A Rule is a condition on a lower-case name. Just one of its fields is set.
type Rule struct {
	Or         []*Rule `json:"or,omitempty"`
	And        []*Rule `json:"and,omitempty"`
	Not        *Rule   `json:"not,omitempty"`
	Equals     string  `json:"equals,omitempty"`
	StartsWith string  `json:"starts_with,omitempty"`
	EndsWith   string  `json:"ends_with,omitempty"`
	Contains   string  `json:"contains,omitempty"`
	Regex      string  `json:"regex,omitempty"`

	compile  sync.Once
	compiled *regexp.Regexp
}

// Matches reports whether a name meets the condition. No name meets a nil rule.
func (r *Rule) Matches(name string) bool {
	return r.matches(name, func(string) bool { return true })
}

// sameModel is what may follow a model's name without making it another model: a date, a revision
// or a stage of release. A further version number or an unknown word may have another price.
var sameModel = lazy.Regexp(`^(?:[-@:_.]?(?:\d{3,8}|\d\d-\d\d(?:\d\d)?|v\d+|latest|preview|exp|default)|[-.]0|:\d+)*$`)

// MatchesWhole is Matches, but a rule for the start or the middle of a name must also account for
// its end. A rule for "opus-4-6" takes "opus-4-6-20260205", and not "opus-4-6-1" or "opus-4-6-fast".
func (r *Rule) MatchesWhole(name string) bool {
	isFineTuned := strings.HasPrefix(name, "ft:") || strings.Contains(name, ".ft-")
	if isFineTuned { // It ends in its owner's own words.
		return r.Matches(name)
	}
	return r.matches(name, sameModel().MatchString)
}

func (r *Rule) matches(name string, mayFollow func(rest string) bool) bool {
	switch {
	case r == nil:
		return false
	case r.Or != nil:
		return slices.ContainsFunc(r.Or, func(part *Rule) bool { return part.matches(name, mayFollow) })
	case r.And != nil:
		meetsAll := !slices.ContainsFunc(r.And, func(part *Rule) bool { return !part.Matches(name) })
		return meetsAll && slices.ContainsFunc(r.And, func(part *Rule) bool {
			return part.Not == nil && part.matches(name, mayFollow)
		})
	case r.Not != nil:
		return !r.Not.Matches(name)
	case r.Equals != "":
		return strings.EqualFold(name, r.Equals)
	case r.EndsWith != "":
		return strings.HasSuffix(name, strings.ToLower(r.EndsWith))
	case r.StartsWith != "":
		rest, found := strings.CutPrefix(name, strings.ToLower(r.StartsWith))
		return found && mayFollow(rest)
	case r.Contains != "":
		_, rest, found := strings.Cut(name, strings.ToLower(r.Contains))
		return found && mayFollow(rest)
	}
	r.compile.Do(func() { r.compiled = regexp.MustCompile(r.Regex) }) // It was checked as the list was made.
	span := r.compiled.FindStringIndex(name)
	return span != nil && mayFollow(name[span[1]:])
}
