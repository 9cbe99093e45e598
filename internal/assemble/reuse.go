package assemble

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/hmz/hmz/internal/fact"
)

// findReused notes the ids that their issuer has given to several things, and reports whether there
// are any. A gateway may give every response one id, and a model may number its calls anew each time.
//
// Invariant: an id counts as reused only if one source has two reports with it that cannot be of one
// thing, so more facts never take that back. A reused id joins nothing in identify. Each source's uses
// of it stay apart, and pair then joins those of different sources by their times.
//
// For example, three calls are all Bash:0:
//
//	transcript  k1 1s-2s   k2 5s-6s   k3 9s-       each with the Alias Bash:0
//	log            1s-2s      5s-6s                each with the Key Bash:0
//
// The transcript's keys differ, and the log has a call that begins after another has ended: either
// shows the reuse. separateUses gives the log's calls keys of their own, and they pair with k1 and k2.
func (a *assembler) findReused(groups factGroups) bool {
	for i := range groups.count() {
		group := groups.at(i)
		if a.seal.HasReused {
			a.recallReused(group)
		}
		if len(group) > 1 && mayShowReuse(group) {
			a.compareReports(group)
		}
	}
	return len(a.reused) > 0
}

func (a *assembler) noteReused(id string) {
	if a.reused == nil {
		a.reused = map[string]bool{}
	}
	a.reused[id] = true
}

// recallReused notes the ids of a group that the sealed work has shown to be reused.
func (a *assembler) recallReused(group []*fact.Fact) {
	for _, f := range group {
		if id := issuedID(f); a.seal.Names.hasAny(reusedName, id) {
			a.noteReused(id)
		}
	}
}

// issuedID is the name of a fact that may have come from a model's API.
func issuedID(f *fact.Fact) string { return cmp.Or(f.Alias, f.Key) }

func isTelemetry(f *fact.Fact) bool { return f.Source == fact.FromSpan || f.Source == fact.FromLog }

// isWholeReport reports whether a record of telemetry stands for one use of its id, from start to end.
func isWholeReport(f *fact.Fact) bool {
	if !isTelemetry(f) {
		return false
	}
	switch f.Kind {
	case fact.Request:
		return f.End != 0 && f.Is(fact.HasUsage|fact.Failed)
	case fact.Tool, fact.Wait:
		return f.Start != 0 && f.End != 0
	case fact.Todos, fact.Message, fact.Task:
		return f.Start != 0
	}
	return false
}

// mayShowReuse spares compareReports nearly all groups: those with one key, and one report from each source.
func mayShowReuse(group []*fact.Fact) bool {
	var reported fact.Source
	var issued *fact.Fact
	for _, f := range group {
		if isWholeReport(f) {
			if reported&f.Source != 0 {
				return true
			}
			reported |= f.Source
		} else if f.Is(fact.IssuedAlias) {
			if issued != nil && issued.Key != f.Key {
				return true
			}
			issued = f
		}
	}
	return issued != nil && slices.ContainsFunc(group, func(f *fact.Fact) bool {
		return f.Source == fact.FromTranscript && f.Key == issued.Alias
	})
}

// compareReports notes the ids of a group that one source has two different reports of.
func (a *assembler) compareReports(group []*fact.Fact) {
	type reporter struct {
		id     string
		source fact.Source
		kind   fact.Kind
	}
	reports := map[reporter][]*fact.Fact{}
	compare := func(f *fact.Fact, id string, areTwo func(f, g *fact.Fact) bool) {
		by := reporter{id, f.Source, f.Kind}
		switch {
		case id == "" || a.reused[id]:
		case slices.ContainsFunc(reports[by], func(other *fact.Fact) bool { return areTwo(f, other) }):
			a.noteReused(id)
		default:
			reports[by] = append(reports[by], f)
		}
	}

	for _, f := range group {
		if f.Source == fact.FromTranscript {
			compare(f, f.Key, areTwoInTranscripts)
			compare(f, f.Alias, areTwoInTranscripts)
		} else if isWholeReport(f) {
			compare(f, issuedID(f), areTwoInTelemetry)
		}
	}
}

// areTwoInTranscripts reports whether two facts with one id are of different things. Their parser has
// told uses apart by their keys, but cannot know a request that another session copied with a new time.
func areTwoInTranscripts(f, g *fact.Fact) bool {
	if !f.Is(fact.IssuedAlias) {
		f, g = g, f
	}
	switch {
	case f.Key == g.Key || !f.Is(fact.IssuedAlias):
		return false
	case !g.Is(fact.IssuedAlias): // It was stated before its id had recurred.
		return g.Alias == "" && g.Start != 0 && g.Session == f.Session
	case f.Kind != fact.Request:
		return true
	case f.Session == g.Session:
		return isBlanked(f) == isBlanked(g)
	}
	areFinal := f.Is(fact.Final) && g.Is(fact.Final)
	return differ(f.Tokens.Prompt(), g.Tokens.Prompt()) || areFinal && differ(f.Tokens.Output, g.Tokens.Output)
}

// isBlanked reports whether a request may be a copy whose usage was set to zero.
func isBlanked(f *fact.Fact) bool { return f.Is(fact.HasUsage) && f.Tokens.Total() == 0 }

// areTwoInTelemetry reports whether two whole reports with one id are of different things.
func areTwoInTelemetry(f, g *fact.Fact) bool {
	if f.Key == g.Key && f.Key != issuedID(f) {
		return false
	}
	apart := areApart(f, g)
	if f.Kind != fact.Request {
		return apart || f.Kind == fact.Tool && differ(f.Series, g.Series)
	}
	answersDiffer := differ(f.Tokens.Output, g.Tokens.Output)
	if !fact.LooksRandom(issuedID(f)) {
		return apart || answersDiffer
	}
	// Such an id is doubted only on two signs: a response may be fetched again, or counted in two ways.
	return apart && answersDiffer || (apart || answersDiffer) && differ(f.Tokens.Prompt(), g.Tokens.Prompt())
}

// differ reports whether two values are both known, and not equal.
func differ[T comparable](a, b T) bool {
	var unknown T
	return a != unknown && b != unknown && a != b
}

// areApart reports whether one report begins after the other has ended. An instant may be logged a little late.
func areApart(f, g *fact.Fact) bool {
	fFrom, fTo := extentOf(f)
	gFrom, gTo := extentOf(g)
	gap := elapsed(min(fTo, gTo), max(fFrom, gFrom))
	if fFrom == fTo || gFrom == gTo {
		return gap >= clockSlack
	}
	return gap >= 0
}

// separateUses returns a copy of the facts in which telemetry has each reused id only as an Alias,
// beside a Key that stands for one use of it.
func (a *assembler) separateUses(given []fact.Fact) []fact.Fact {
	type reporter struct {
		id, session string
		source      fact.Source
	}
	facts := slices.Clone(given)
	keyless := map[reporter][]*fact.Fact{}
	for i := range facts {
		f := &facts[i]
		id := issuedID(f)
		if from, _ := extentOf(f); from == 0 || !isTelemetry(f) || !a.reused[id] {
			continue
		}
		f.Flags |= fact.NoStableID | fact.IssuedAlias
		f.Alias = id
		if f.Key == id {
			by := reporter{id, f.Session, f.Source}
			keyless[by] = append(keyless[by], f)
		}
	}
	for _, reports := range keyless {
		keyUses(reports)
	}
	return facts
}

// keyUses gives a key to each use in one source's reports of an id. A report that is only part of a
// use, such as the decision to run a tool, goes with the use that was under way or about to begin.
func keyUses(reports []*fact.Fact) {
	var uses, parts []*fact.Fact
	for _, f := range reports {
		from, to := extentOf(f)
		f.Key = fmt.Sprintf("%s %s %d %d %d %s %d", f.Alias, f.Session, f.Source, from, to, f.Series, f.Tokens.Output)
		isRefusal := f.Kind == fact.Tool && f.Is(fact.Failed) && from == to && f.From == ""
		if isWholeReport(f) && !isRefusal {
			uses = append(uses, f)
		} else {
			parts = append(parts, f)
		}
	}

	slices.SortFunc(uses, compareFacts)
	for _, f := range parts {
		at, _ := extentOf(f)
		next := sort.Search(len(uses), func(i int) bool { return uses[i].Start > at })
		switch {
		case next > 0 && uses[next-1].End >= at:
			f.Key = uses[next-1].Key
		case next < len(uses) && elapsed(at, uses[next].Start) < clockSlack:
			f.Key = uses[next].Key
		}
	}
}

// pairUses joins the reports that different sources have of one use of a reused id: within a
// session first, and then where a source does not say whose session it is, or knows no subagents.
func (a *assembler) pairUses() {
	if len(a.reused) == 0 {
		return
	}
	for _, inSession := range [...]bool{true, false} {
		buckets := map[signature][]*item{}
		for _, it := range a.items {
			id := issuedID(&it.Fact)
			if it.discarded || !a.reused[id] {
				continue
			}
			sig := signature{name: id, kind: it.Kind, output: it.Tokens.Output}
			if inSession {
				sig.session = it.Session
			}
			buckets[sig] = append(buckets[sig], it)
		}
		for _, items := range buckets {
			for burst := range bursts(items) {
				pairSources(burst, false)
			}
		}
	}
}
