package fact

import "slices"

// isExpectation reports whether f only says that its session has work, which some other source should tell of.
func (f *Fact) isExpectation() bool { return f.Kind == UnreadLine && f.Is(Provisional) }

// withoutFound drops the expectations of the sessions that have work. It does not change facts.
func withoutFound(facts []Fact) []Fact {
	var found map[string]bool
	for i := range facts {
		if !facts[i].isExpectation() {
			continue
		}
		if found == nil {
			found = map[string]bool{}
		}
		found[facts[i].Session] = hasWork(facts, facts[i].Session)
	}
	if found == nil {
		return facts
	}
	return slices.DeleteFunc(slices.Clone(facts), func(f Fact) bool { return f.isExpectation() && found[f.Session] })
}

func hasWork(facts []Fact, session string) bool {
	for i := range facts {
		f := &facts[i]
		if f.Session == session && (f.Kind == Turn || f.Kind == Request || f.Kind == MetricPoint) {
			return true
		}
	}
	return false
}
