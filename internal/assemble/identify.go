package assemble

import (
	"cmp"

	"github.com/hmz/hmz/internal/fact"
)

// identify merges the facts that are about one thing into one item.
//
// Invariant: two facts end in one item exactly if a chain of equal names joins them, where a
// fact's names are its Key and its Alias, in either role. Nothing else, such as equal times or
// token counts, makes two facts one here: that is left to pair. The groups are the connected
// components of a graph, and fact.Merge ignores order and repeats, so neither changes the items.
//
// For example, one request may be reported three times:
//
//	transcript  Key msg_1, Alias req_9
//	log         Key req_9
//	span        Key span_4, Alias req_9
//
// The transcript shares no name with the span's key, but req_9 joins all three. The item has
// the best-ranked value of each field, and a child that names msg_1, req_9 or span_4 as its
// parent finds it.
//
// The exception is an id that its issuer has reused: see findReused.
//
// Facts about sessions have no key, and are merged by the session's id. An item with no time
// at all, such as a tool's result whose call has not arrived, is left out.
func (a *assembler) identify(facts []fact.Fact) {
	groups := a.groupByKey(facts)
	if a.findReused(groups) {
		facts = a.separateUses(facts)
		groups = a.groupByKey(facts)
	}
	a.facts = facts
	a.mergeSessions(facts)
	owners := ownership{assembler: a, groups: groups}

	items := resize(&a.buffers.items, groups.count())
	a.items = make([]*item, len(items))
	for i := range items {
		it := &items[i]
		if group := groups.at(i); len(group) == 1 {
			it.Fact = *group[0]
		} else {
			it.Fact = fact.Merge(owners.demoteCopies(group))
		}

		// An end alone is an instant; skewed clocks do not make a length negative.
		it.Start = cmp.Or(it.Start, it.At, it.End, it.Seen)
		if it.End != 0 {
			it.End = max(it.End, it.Start)
		}
		it.discarded = it.Start == 0
		a.items[i] = it
	}
	a.sweep()
}

// A keyIndex finds the item that has a key or an alias.
type keyIndex struct {
	firstFact map[string]int32 // The first fact with each name.
	groupOf   []int32          // For each fact, its group, which is also its item in the buffer.
}

// byKey returns the item with a key or an alias, or nil.
func (a *assembler) byKey(key string) *item {
	i, ok := a.keys.firstFact[key]
	if !ok {
		return nil
	}
	it := &a.buffers.items[a.keys.groupOf[i]]
	for it.mergedInto != nil {
		it = it.mergedInto
	}
	if it.discarded {
		return nil
	}
	return it
}

// factGroups are sets of facts, each about one thing.
type factGroups struct {
	members []*fact.Fact // Group by group.
	starts  []int32      // Where each group begins in members, and then where the last ends.
}

func (g factGroups) count() int { return len(g.starts) - 1 }

func (g factGroups) at(i int) []*fact.Fact { return g.members[g.starts[i]:g.starts[i+1]] }

// groupByKey groups all facts but those about sessions, and fills the key index.
func (a *assembler) groupByKey(facts []fact.Fact) factGroups {
	n := len(facts)
	indexes := resize(&a.buffers.indexes, 3*n+1)
	sets := disjointSets(indexes[:n])
	groupOf := indexes[n : 2*n]
	starts := indexes[2*n : 2*n]
	a.keys = keyIndex{firstFact: joinByKey(facts, sets, a.reused), groupOf: groupOf}

	// Number the groups and count their members. A set's root is its first fact.
	for i := range int32(n) {
		if facts[i].Kind == fact.Session {
			continue
		}
		if root := sets.find(i); root == i {
			groupOf[i] = int32(len(starts))
			starts = append(starts, 0)
		} else {
			groupOf[i] = groupOf[root]
		}
		starts[groupOf[i]]++
	}

	// A counting sort: turn the counts into ends, then fill each group backwards to its start.
	var total int32
	for group, count := range starts {
		total += count
		starts[group] = total
	}
	members := resize(&a.buffers.members, int(total))
	for i := n - 1; i >= 0; i-- {
		if facts[i].Kind != fact.Session {
			starts[groupOf[i]]--
			members[starts[groupOf[i]]] = &facts[i]
		}
	}
	return factGroups{members: members, starts: append(starts, total)}
}

// joinByKey puts the facts that share a name into one set, and returns the first fact with each name.
// An alias that is reused is no name.
func joinByKey(facts []fact.Fact, sets disjointSets, reused map[string]bool) map[string]int32 {
	names := len(facts)
	for i := range facts {
		if facts[i].Alias != "" {
			names++
		}
	}

	first := make(map[string]int32, names)
	for i := range int32(len(facts)) {
		sets[i] = i
		if facts[i].Kind == fact.Session {
			continue
		}
		alias := facts[i].Alias
		if reused[alias] {
			alias = ""
		}
		for _, name := range [...]string{facts[i].Key, alias} {
			if name == "" {
				continue
			}
			if j, seen := first[name]; seen {
				sets.union(i, j)
			} else {
				first[name] = i
			}
		}
	}
	return first
}

// disjointSets is a union-find forest: each element holds its parent. A set's root is its least element.
type disjointSets []int32

func (s disjointSets) find(i int32) int32 {
	for s[i] != i {
		s[i] = s[s[i]]
		i = s[i]
	}
	return i
}

func (s disjointSets) union(i, j int32) {
	i = s.find(i)
	j = s.find(j)
	s[max(i, j)] = min(i, j)
}

func (a *assembler) mergeSessions(facts []fact.Fact) {
	bySession := map[string][]*fact.Fact{}
	for i := range facts {
		if f := &facts[i]; f.Kind == fact.Session && f.Session != "" {
			bySession[f.Session] = append(bySession[f.Session], f)
		}
	}
	for id, group := range bySession {
		a.session(id).Fact = fact.Merge(group)
	}
}
