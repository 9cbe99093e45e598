package fact

import "github.com/hmz/hmz/internal/model"

// isExpectation reports whether f only says that there is work or usage, which some other source may tell of.
func (f *Fact) isExpectation() bool { return f.Kind == UnreadLine && f.Is(Provisional) }

// withoutFound drops the expectations that the other facts of a tree meet. It does not change facts.
func withoutFound(facts []Fact) []Fact {
	first := 0
	for first < len(facts) && !facts[first].isExpectation() {
		first++
	}
	if first == len(facts) {
		return facts
	}

	hasWork := map[string]bool{}
	hasUsage := false
	for i := range facts {
		if f := &facts[i]; f.Kind == Turn || f.Kind == Request || f.Kind == MetricPoint {
			hasWork[f.Session] = true
			hasUsage = hasUsage || f.Tokens.Total() > 0
		}
	}

	isMet := func(f *Fact) bool {
		if model.ParseSkipped(f.Status, f.Name).Kind == model.SkippedSession {
			return hasWork[f.Session]
		}
		return hasUsage
	}
	kept := append(make([]Fact, 0, len(facts)), facts[:first]...)
	for i := first; i < len(facts); i++ {
		if !facts[i].isExpectation() || !isMet(&facts[i]) {
			kept = append(kept, facts[i])
		}
	}
	return kept
}
