package fact

import (
	"cmp"
	"slices"
)

// Unknown holds the fields of a fact that a later version of hmz has added, by their positions
// in the stored order. Nothing reads them. They are carried from Decode to Encode, so that
// joining or pruning blocks loses none.
//
// An older version can do that safely only if later ones keep to these rules:
//
//   - What a person, a model or a tool wrote goes in the Content, a Title or a Detail. Redact
//     removes those whatever the kind, unknown Content included, and keeps every other new field.
//   - A new number is stored as it is, even if it is a time.
//   - A new field, flag or kind does not change what the known ones mean.
//
// Facts may share an Unknown, so it is never changed.
type Unknown struct {
	Texts   map[int]string
	Numbers map[int]int64
	Content map[int]string
}

// HasContent reports whether the fact has any Content, known or not.
func (f *Fact) HasContent() bool {
	return f.Content != Content{} || f.Unknown != nil && len(f.Unknown.Content) > 0
}

// Known returns the facts whose kinds this version knows. One of another kind that reports usage
// becomes an UnreadLine, so that totals say that they lack something. Known does not change facts.
//
// It also leaves out the expectations of work that has been found.
func Known(facts []Fact) []Fact {
	facts = withoutFound(facts)
	first := 0
	for first < len(facts) && facts[first].Kind < firstUnknownKind {
		first++
	}
	if first == len(facts) {
		return facts
	}

	known := slices.Clone(facts[:first])
	for _, f := range facts[first:] {
		switch {
		case f.Kind < firstUnknownKind:
			known = append(known, f)
		case f.Is(HasUsage) || f.Cost != 0:
			known = append(known, Fact{
				Kind: UnreadLine, Key: "unknown " + f.Key, Session: f.Session, Trace: f.Trace, LinkKey: f.LinkKey,
				Labels: f.Labels, Start: cmp.Or(f.At, f.Start, f.End),
			})
		}
	}
	return known
}

// positions is the mask of a map's keys.
func positions[T any](fields map[int]T) (mask uint64) {
	for i := range fields {
		mask |= 1 << i
	}
	return mask
}

// put sets a field in a map that may be nil. A zero value is left out.
func put[T comparable](fields map[int]T, i int, value T) map[int]T {
	var zero T
	if value == zero {
		delete(fields, i)
		return fields
	}
	if fields == nil {
		fields = map[int]T{}
	}
	fields[i] = value
	return fields
}
