package model

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hmz/hmz/schemas"
)

// maxAttributes is how many bytes the encoded attributes of one resource may take.
const maxAttributes = 4000

// EncodeAttributes makes Labels.Attributes of pairs such as "team=payments", which have distinct
// keys and no line breaks. It is the pairs in order, a line each, which keeps Labels comparable.
// If they are too many the longest are left out. It reorders pairs.
func EncodeAttributes(pairs []string) string {
	slices.SortFunc(pairs, func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b)) })
	size := 0
	for i, pair := range pairs {
		size += len(pair) + 1
		if size > maxAttributes {
			pairs = pairs[:i]
			break
		}
	}
	slices.Sort(pairs)
	return strings.Join(pairs, "\n")
}

func attributeIn(attributes, key string) (value string, found bool) {
	for pair := range strings.SplitSeq(attributes, "\n") {
		name, value, _ := strings.Cut(pair, "=")
		if name == key {
			return value, true
		}
	}
	return "", false
}

// joinAttributes adds to own the attributes whose keys it lacks.
func joinAttributes(own, other string) string {
	if own == "" {
		return other
	}
	var pairs []string
	for pair := range strings.SplitSeq(other, "\n") {
		key, _, _ := strings.Cut(pair, "=")
		if _, found := attributeIn(own, key); !found {
			pairs = append(pairs, pair)
		}
	}
	if pairs == nil {
		return own
	}
	pairs = append(pairs, strings.Split(own, "\n")...)
	slices.Sort(pairs)
	return strings.Join(pairs, "\n")
}

// Field is the label that holds an attribute of a resource, or nil for one of the Attributes.
func (l *Labels) Field(key string) *string {
	switch key {
	case schemas.RunID:
		return &l.Run
	case schemas.Agent:
		return &l.Agent
	case schemas.Role:
		return &l.Role
	case schemas.Workspace:
		return &l.Workspace
	case schemas.Branch:
		return &l.Branch
	case schemas.Account:
		return &l.Account
	case schemas.LaunchID:
		return &l.Launch
	case "host.name":
		return &l.Host
	case "service.name":
		return &l.Service
	}
	return nil
}

// Attribute is the value of any attribute of the work's resource, or empty.
func (l *Labels) Attribute(key string) string {
	if field := l.Field(key); field != nil {
		return *field
	}
	value, _ := attributeIn(l.Attributes, key)
	return value
}
