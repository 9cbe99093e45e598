package assemble

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// ownership decides whose work something is when the transcripts of several sessions hold it.
//
// A forked or resumed session begins with a copy of its origin's history. Invariant: each turn
// and request of that history counts once, in the session that did it, at the time at which it
// did; and that holds in whatever order the transcripts are read, or if the origin's is missing.
//
// Producers copy in two ways:
//
//   - With the same keys. identify has grouped the copies, and demoteCopies gives the thing to
//     the senior session: the one with the fewest ancestors, else the one opened first, else the
//     first to do something of its own, else the one with the least id. The last three settle
//     it between sessions that do not say where they came from.
//   - Under new keys and times. Such facts carry their place in the history in Series, and
//     dropReplays removes the fork's item where an ancestor has one at the same place.
//
// For example, session A makes requests r1 and r2 at 10:00 and 10:01. B is forked from it at
// 11:00, writes r1 and r2 again dated 11:00, and then makes r3. A owns r1 and r2, at their first
// times, and B owns r3: three requests are billed, not five. With only B's transcript at hand
// B owns all three, and gives up two as soon as A's is read.
type ownership struct {
	*assembler
	groups   factGroups
	firstOwn map[string]int64 // When each session first did something that no other holds. Made on first use.
}

// demoteCopies returns a group in which only the senior transcript's facts are whole. A copy may
// have been dated anew, so only its usage is still trusted.
func (o *ownership) demoteCopies(group []*fact.Fact) []*fact.Fact {
	if !inSeveralTranscripts(group) {
		return group
	}

	o.sawCopies = true
	owner := ""
	for _, f := range group {
		if isInTranscript(f) && (owner == "" || o.compareSeniority(f.Session, owner) < 0) {
			owner = f.Session
		}
	}

	demoted := slices.Clone(group)
	for i, f := range group {
		if f.Source == fact.FromTranscript && f.Session != owner {
			demoted[i] = &fact.Fact{
				Kind: f.Kind, Source: f.Source, Confidence: f.Confidence,
				Key: f.Key, Session: owner, Flags: f.Flags & (fact.HasUsage | fact.Provisional), Tokens: f.Tokens,
			}
		}
	}
	return demoted
}

// compareSeniority orders two sessions that hold the same thing, its true owner first.
func (o *ownership) compareSeniority(a, b string) int {
	if o.firstOwn == nil {
		o.findFirstOwn()
	}
	order := cmp.Or(
		cmp.Compare(len(o.ancestors(a)), len(o.ancestors(b))),
		cmp.Compare(o.session(a).Start, o.session(b).Start),
	)
	if order != 0 || a == b {
		return order
	}
	o.tieBreakUntil = max(o.tieBreakUntil, o.firstOwn[a], o.firstOwn[b])
	return cmp.Or(cmp.Compare(o.firstOwn[a], o.firstOwn[b]), strings.Compare(a, b))
}

func (o *ownership) findFirstOwn() {
	o.firstOwn = map[string]int64{}
	for i := range o.groups.count() {
		group := o.groups.at(i)
		if inSeveralTranscripts(group) {
			continue
		}
		for _, f := range group {
			if first := o.firstOwn[f.Session]; f.Start != 0 && (first == 0 || f.Start < first) {
				o.firstOwn[f.Session] = f.Start
			}
		}
	}
}

func isInTranscript(f *fact.Fact) bool { return f.Source == fact.FromTranscript && f.Session != "" }

// inSeveralTranscripts reports whether the transcripts of several sessions hold the thing.
func inSeveralTranscripts(group []*fact.Fact) bool {
	first := ""
	for _, f := range group {
		if !isInTranscript(f) {
			continue
		}
		first = cmp.Or(first, f.Session)
		if f.Session != first {
			return true
		}
	}
	return false
}

// maxDepth bounds chains of forks and of subagents, and so also their cycles.
const maxDepth = 64

// ancestors lists the sessions that one was forked from or started by, nearest first.
func (a *assembler) ancestors(id string) []string {
	var ids []string
	for s := a.sessions[id]; s != nil && len(ids) < maxDepth; s = a.sessions[id] {
		id = cmp.Or(s.ForkedFrom, s.ParentSession)
		if id == "" {
			break
		}
		ids = append(ids, id)
	}
	return ids
}

// originOf is the session that an item's own was forked from, if any.
func (a *assembler) originOf(it *item) string {
	if s := a.sessions[it.Session]; s != nil {
		return s.ForkedFrom
	}
	return ""
}

// dropReplays removes the turns and requests that a fork wrote again under new keys and times.
func (a *assembler) dropReplays() {
	if !slices.ContainsFunc(a.items, func(it *item) bool { return it.Series != "" && a.originOf(it) != "" }) {
		return
	}

	byPlace := map[string][]*item{}
	hasHistory := map[string]bool{}
	for _, it := range a.items {
		if it.Series != "" && (it.Kind == fact.Turn || it.Kind == fact.Request) {
			byPlace[it.Series] = append(byPlace[it.Series], it)
			hasHistory[it.Session] = true
		}
	}

	for _, samePlace := range byPlace {
		for i, it := range samePlace {
			origin := a.originOf(it)
			if len(samePlace) == 1 || origin == "" {
				continue
			}
			a.sawCopies = true
			it.discarded = a.isInherited(it, samePlace) || !hasHistory[origin] && a.wasReplayedBefore(it, samePlace[:i])
		}
	}
	a.items = slices.DeleteFunc(a.items, isDiscarded)
}

// isInherited reports whether an ancestor had reached an item's place in the history before the fork.
func (a *assembler) isInherited(it *item, samePlace []*item) bool {
	forked := model.Time(a.session(it.Session).Start)
	ancestors := a.ancestors(it.Session)
	return slices.ContainsFunc(samePlace, func(other *item) bool {
		cameBefore := other.when() <= forked || it.Is(fact.Replayed) && other.when() <= it.when()
		return cameBefore && slices.Contains(ancestors, other.Session)
	})
}

// wasReplayedBefore reports whether an earlier fork, other than a descendant, replayed the same.
// Where the origin's own history is missing, the first replay stands for it.
func (a *assembler) wasReplayedBefore(it *item, earlier []*item) bool {
	return it.Is(fact.Replayed) && slices.ContainsFunc(earlier, func(other *item) bool {
		return other.Is(fact.Replayed) && other.Session != it.Session &&
			!slices.Contains(a.ancestors(other.Session), it.Session)
	})
}
