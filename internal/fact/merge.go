package fact

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/model"
)

// Merge combines all that was said of one thing. The result depends only on the
// set of facts: not on their order, nor on how often each is repeated.
//
// A field comes from the fact of highest Confidence that has it. Among equals the
// earliest start and the latest end win, and the latest fact's text. The token
// counts come from a single fact, since sources divide them differently: the
// most confident, and of those the largest. Failure wins over success. Of Content
// the longest text wins, and mergeParts says how the parts of a response are joined.
//
// Merge reorders facts.
func Merge(facts []*Fact) Fact {
	facts = withoutOutdated(facts)
	slices.SortFunc(facts, compare)
	merged := *facts[0]
	startRank := -1
	usageRank := -1
	isSum := merged.Is(IsSum) // It goes with the counts.
	for _, f := range facts {
		rank := int(f.Confidence)
		if f.Start != 0 && (startRank < 0 || rank == startRank && f.Start < merged.Start) {
			merged.Start = f.Start
			startRank = rank
		}
		if f.Is(HasUsage) && (usageRank < 0 || rank == usageRank && saysMore(f.Tokens, merged.Tokens)) {
			merged.Tokens = f.Tokens
			usageRank = rank
			isSum = f.Is(IsSum)
		}
		if f.At != 0 && f.At < merged.At {
			merged.At = f.At
		}
		merged.Seen = max(merged.Seen, f.Seen)
		merged.WebSearches = max(merged.WebSearches, f.WebSearches)
		merged.OutputBytes = max(merged.OutputBytes, f.OutputBytes)
		merged.Source |= f.Source
		merged.Flags = (merged.Flags|f.Flags)&^unanimous | merged.Flags&f.Flags&unanimous
		merged.fillFrom(f)
	}
	merged.Flags &^= IsSum
	merged.Set(IsSum, isSum)
	merged.ParentKey = parentOf(facts)
	merged.Content.Parts = mergeParts(facts)
	merged.Unknown = nil // Nothing reads it, and a merged fact is not stored.
	t := &merged.Tokens
	for _, f := range facts {
		t.CacheWrite1h = min(max(t.CacheWrite1h, f.Tokens.CacheWrite1h), t.CacheWrite)
		t.Reasoning = min(max(t.Reasoning, f.Tokens.Reasoning), t.Output)
	}
	return merged
}

// saysMore prefers the larger count, and of equal ones that which knows the cache.
func saysMore(t, u model.Tokens) bool {
	return t.Total() > u.Total() || t.Total() == u.Total() && t.Input < u.Input
}

// parentOf passes over a parent that is the thing itself, as it is when two
// nested spans report one response.
func parentOf(facts []*Fact) string {
	own := ""
	for _, f := range facts {
		if f.ParentKey == "" || f.ParentKey == own {
			continue
		}
		if !slices.ContainsFunc(facts, func(other *Fact) bool { return other.Key == f.ParentKey }) {
			return f.ParentKey
		}
		own = f.ParentKey
	}
	return ""
}

func (f *Fact) fillFrom(other *Fact) {
	labels := f.Labels
	theirs := other.texts()
	for i, mine := range f.texts() {
		fill(mine, *theirs[i])
	}
	if labels.Workspace != "" && other.Workspace != "" && labels.Workspace != other.Workspace {
		f.Project = labels.Project // The other's is that of another folder.
		f.Checkout = labels.Checkout
		f.Main = labels.Main
	}
	fill(&f.End, other.End)
	fill(&f.At, other.At)
	fill(&f.Cost, other.Cost)
	fill(&f.FirstToken, other.FirstToken)
	fill(&f.Window, other.Window)
	keepLonger(&f.Content.Input, other.Content.Input)
	keepLonger(&f.Content.Output, other.Content.Output)
	keepLonger(&f.Content.Reasoning, other.Content.Reasoning)
}

func keepLonger(field *string, text string) {
	if len(text) > len(*field) || len(text) == len(*field) && text > *field {
		*field = text
	}
}

// withoutOutdated drops what a reader said before it was mended. The versions of different readers
// have nothing to do with each other, and a fact that names no reader is compared with none.
func withoutOutdated(facts []*Fact) []*Fact {
	if !slices.ContainsFunc(facts, func(f *Fact) bool { return f.Version != facts[0].Version }) {
		return facts
	}
	type reader struct {
		name   string
		source Source
	}
	newest := map[reader]uint8{}
	for _, f := range facts {
		if r := (reader{f.Reader, f.Source}); r.name != "" {
			newest[r] = max(newest[r], f.Version)
		}
	}
	isOutdated := func(f *Fact) bool { return f.Version < newest[reader{f.Reader, f.Source}] }
	return slices.DeleteFunc(slices.Clone(facts), isOutdated)
}

// compare is a total order on all but Content, best fact first.
func compare(a, b *Fact) int {
	if c := cmp.Or(
		cmp.Compare(b.Confidence, a.Confidence),
		cmp.Compare(b.End, a.End),
		cmp.Compare(b.Seen, a.Seen),
		cmp.Compare(b.Start, a.Start),
		cmp.Compare(a.Kind, b.Kind),
		cmp.Compare(a.Source, b.Source),
		cmp.Compare(a.Flags, b.Flags),
		cmp.Compare(b.Version, a.Version),
	); c != 0 {
		return c
	}
	numbers := b.numbers()
	texts := b.texts()
	for i, n := range a.numbers() {
		if c := cmp.Compare(*numbers[i], *n); c != 0 {
			return c
		}
	}
	for i, text := range a.texts() {
		if c := strings.Compare(*text, *texts[i]); c != 0 {
			return c
		}
	}
	return 0
}

// fill sets a field that is zero.
func fill[T comparable](field *T, value T) {
	var zero T
	if *field == zero {
		*field = value
	}
}
