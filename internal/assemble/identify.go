package assemble

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/fact"
)

// identify merges the facts that share a key or an alias into items.
func (f *folding) identify(facts []fact.Fact) {
	groups, holder := groupByKey(facts)
	f.mergeSessions(facts)
	seniority := f.seniority(groups)
	for _, group := range groups {
		demoteCopies(group, seniority)
	}
	items := make([]Item, len(groups))
	f.items = make([]*Item, 0, len(groups))
	for i, group := range groups {
		if len(group) == 0 {
			continue
		}
		it := &items[i]
		it.Fact = group[0]
		if len(group) > 1 {
			*it.Fact = fact.Merge(group)
		}
		// An end alone is an instant; skewed clocks do not make a length negative.
		it.Start = cmp.Or(it.Start, it.At, it.End, it.Seen)
		if it.End != 0 {
			it.End = max(it.End, it.Start)
		}
		it.gone = it.Start == 0
		f.items = append(f.items, it)
	}
	f.byKey = func(key string) *Item {
		i, ok := holder(key)
		if !ok {
			return nil
		}
		it := &items[i]
		for it.became != nil {
			it = it.became
		}
		if it.gone {
			return nil
		}
		return it
	}
	f.sweep()
}

// groupByKey puts each set of connected facts at the index of one of them.
func groupByKey(facts []fact.Fact) (groups [][]*fact.Fact, holder func(key string) (int, bool)) {
	leader := make([]int, len(facts))
	find := func(i int) int {
		for leader[i] != i {
			leader[i] = leader[leader[i]]
			i = leader[i]
		}
		return i
	}
	keys := len(facts)
	for i := range facts {
		keys += min(len(facts[i].Alias), 1)
	}
	first := make(map[string]int, keys)
	for i := range facts {
		leader[i] = i
		if facts[i].Kind == fact.Session {
			continue
		}
		for _, key := range [...]string{facts[i].Key, facts[i].Alias} {
			if key == "" {
				continue
			}
			if j, seen := first[key]; seen {
				leader[find(i)] = find(j)
			} else {
				first[key] = i
			}
		}
	}
	groups = make([][]*fact.Fact, len(facts))
	singles := make([]*fact.Fact, len(facts))
	for i := range facts {
		if facts[i].Kind == fact.Session {
			continue
		}
		g := find(i)
		if groups[g] == nil {
			groups[g] = singles[g : g : g+1]
		}
		groups[g] = append(groups[g], &facts[i])
	}
	return groups, func(key string) (int, bool) {
		i, ok := first[key]
		if !ok {
			return 0, false
		}
		return find(i), true
	}
}

func (f *folding) mergeSessions(facts []fact.Fact) {
	said := map[string][]*fact.Fact{}
	for i := range facts {
		if facts[i].Kind == fact.Session && facts[i].Session != "" {
			said[facts[i].Session] = append(said[facts[i].Session], &facts[i])
		}
	}
	for id, group := range said {
		f.session(id).Fact = fact.Merge(group)
	}
}

// maxDepth bounds chains of forks and of subagents, and so also their cycles.
const maxDepth = 64

// ancestors lists the sessions that one was forked from or started by.
func (f *folding) ancestors(id string) (ids []string) {
	for s := f.sessions[id]; s != nil && len(ids) < maxDepth; s = f.sessions[id] {
		id = cmp.Or(s.ForkedFrom, s.ParentSession)
		if id == "" {
			break
		}
		ids = append(ids, id)
	}
	return ids
}

// seniority orders sessions that report the same thing, its true owner first: an
// ancestor, else the one opened first, else the first to go its own way.
func (f *folding) seniority(groups [][]*fact.Fact) func(a, b string) int {
	var firstOwn map[string]int64
	return func(a, b string) int {
		if firstOwn == nil {
			firstOwn = map[string]int64{}
			for _, group := range groups {
				if len(group) == 0 || isShared(group) {
					continue
				}
				for _, said := range group {
					if first := firstOwn[said.Session]; said.Start != 0 && (first == 0 || said.Start < first) {
						firstOwn[said.Session] = said.Start
					}
				}
			}
		}
		return cmp.Or(
			cmp.Compare(len(f.ancestors(a)), len(f.ancestors(b))),
			cmp.Compare(f.session(a).Start, f.session(b).Start),
			cmp.Compare(firstOwn[a], firstOwn[b]),
			strings.Compare(a, b))
	}
}

// isShared reports whether the transcripts of several sessions hold the thing.
func isShared(group []*fact.Fact) bool {
	session := ""
	return slices.ContainsFunc(group, func(f *fact.Fact) bool {
		if f.Source != fact.FromTranscript || f.Session == "" {
			return false
		}
		session = cmp.Or(session, f.Session)
		return f.Session != session
	})
}

// demoteCopies gives a thing that several transcripts hold to the senior one.
// A copy may have been stamped anew, so only its usage is still trusted.
func demoteCopies(group []*fact.Fact, seniority func(a, b string) int) {
	if len(group) < 2 || !isShared(group) {
		return
	}
	owner := ""
	for _, f := range group {
		if f.Source == fact.FromTranscript && f.Session != "" && (owner == "" || seniority(f.Session, owner) < 0) {
			owner = f.Session
		}
	}
	for _, f := range group {
		if f.Source == fact.FromTranscript && f.Session != owner {
			*f = fact.Fact{
				Kind: f.Kind, Source: f.Source, Version: f.Version, Confidence: f.Confidence, Key: f.Key, Session: owner,
				Flags: f.Flags & (fact.HasUsage | fact.Provisional), Tokens: f.Tokens,
			}
		}
	}
}

// dropReplays removes what a fork replayed under new ids and times: a turn or a
// request at a place in history that an ancestor had reached before the fork or,
// where the origin's own history is missing, that an elder sibling replayed too.
func (f *folding) dropReplays() {
	if !slices.ContainsFunc(f.items, func(it *Item) bool { return it.Series != "" && f.originOf(it) != "" }) {
		return
	}
	earlier := map[string][]*Item{}
	told := map[string]bool{}
	for _, it := range f.items {
		if it.Series != "" && (it.Kind == fact.Turn || it.Kind == fact.Request) {
			earlier[it.Series] = append(earlier[it.Series], it)
			told[it.Session] = true
		}
	}
	for _, twins := range earlier {
		for i, it := range twins {
			if len(twins) == 1 || f.originOf(it) == "" {
				continue
			}
			forked := f.session(it.Session).Start
			ancestors := f.ancestors(it.Session)
			for j, twin := range twins {
				inherited := slices.Contains(ancestors, twin.Session) && (twin.When() <= forked || it.Is(fact.Replayed) && twin.When() <= it.When())
				alsoReplayed := j < i && !told[f.originOf(it)] && it.Is(fact.Replayed) && twin.Is(fact.Replayed) &&
					twin.Session != it.Session && !slices.Contains(f.ancestors(twin.Session), it.Session)
				it.gone = inherited || alsoReplayed
				if it.gone {
					break
				}
			}
		}
	}
	f.items = slices.DeleteFunc(f.items, func(it *Item) bool { return it.gone })
}

func (f *folding) originOf(it *Item) string {
	if s := f.sessions[it.Session]; s != nil {
		return s.ForkedFrom
	}
	return ""
}
