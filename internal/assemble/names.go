package assemble

import (
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/hmz/hmz/internal/fact"
)

// Names is a sorted set of hashed names. A collision only makes a seal refuse a fact.
type Names []uint64

// A namespace keeps apart the ways in which a name reaches sealed work.
type namespace uint64

const (
	keyName       namespace = iota // A key or an alias.
	reusedName                     // An id that names several things.
	awaitedName                    // A parent that has not arrived.
	wholeTurnName                  // The parent of a part of a turn.
	placeName                      // A place in a history that forks replay.
	usageName                      // A request's token counts, by which it may be paired at any distance.
	traceName                      // A trace that has sealed work.
	usedTraceName                  // A trace through which sealed work found its session or its turn.
	sessionName                    // A session that is sealed whole.
	dissolvedName                  // A session that was only a side request.
	subagentName                   // One of those that is a subagent.
	addresseeName                  // Whom a message was for.
	taskName                       // The session that a task ran.
)

func hashName(space namespace, name string) uint64 {
	const oddMultiplier = 0x9e3779b97f4a7c15
	return xxhash.Sum64String(name) + uint64(space)*oddMultiplier
}

func (n Names) has(space namespace, name string) bool {
	_, found := slices.BinarySearch(n, hashName(space, name))
	return found
}

// hasAny is has for names that may be missing.
func (n Names) hasAny(space namespace, names ...string) bool {
	for _, name := range names {
		if name != "" && n.has(space, name) {
			return true
		}
	}
	return false
}

// add appends the names that are not empty. The set must then be sorted.
func (n *Names) add(space namespace, names ...string) {
	for _, name := range names {
		if name != "" {
			*n = append(*n, hashName(space, name))
		}
	}
}

// union merges two sets.
func (n Names) union(other Names) Names {
	merged := make(Names, 0, len(n)+len(other))
	for len(n) > 0 && len(other) > 0 {
		if other[0] < n[0] {
			n, other = other, n
		}
		merged = append(merged, n[0])
		n = n[1:]
	}
	return slices.Compact(append(append(merged, n...), other...))
}

// usageOf is what requests that pair at any distance have in common. It is empty for any other fact.
func usageOf(f *fact.Fact) string {
	if f.Kind != fact.Request || f.Tokens.Prompt() == 0 {
		return ""
	}
	return strconv.FormatInt(f.Tokens.Prompt(), 36) + " " + strconv.FormatInt(f.Tokens.Output, 36)
}

func hasPlace(f *fact.Fact) bool { return f.Kind == fact.Turn || f.Kind == fact.Request }

// addFact adds the names by which a later fact could reach one that is being sealed.
func (n *Names) addFact(a *assembler, f *fact.Fact, paired bool) {
	n.add(keyName, f.Key)
	if id := issuedID(f); a.reused[id] {
		n.add(reusedName, id)
	} else {
		n.add(keyName, f.Alias)
	}
	if f.ParentKey != "" && a.byKey(f.ParentKey) == nil {
		n.add(awaitedName, f.ParentKey)
	}
	if a.dissolved[f.Session] {
		n.add(dissolvedName, f.Session)
	}
	if f.Is(fact.Part) {
		n.add(wholeTurnName, f.ParentKey)
	}
	if hasPlace(f) {
		n.add(placeName, f.Series)
	}
	if paired {
		n.add(usageName, usageOf(f))
	}
	if f.Kind == fact.Message {
		n.add(addresseeName, f.To)
	}
	if f.Kind == fact.Task {
		n.add(taskName, f.To)
	}
}

// isReachedBy reports whether a fact names anything that is sealed.
func (seal *Seal) isReachedBy(f *fact.Fact) bool {
	names := seal.Names
	alias := f.Alias
	if seal.HasReused && names.hasAny(reusedName, alias) {
		alias = ""
	}
	switch {
	case names.hasAny(keyName, f.Key, alias, f.ParentKey),
		names.hasAny(awaitedName, f.Key, alias),
		names.hasAny(usedTraceName, f.Trace),
		names.hasAny(dissolvedName, f.Session),
		f.Is(fact.Part) && names.hasAny(wholeTurnName, f.ParentKey),
		hasPlace(f) && names.hasAny(placeName, f.Series),
		seal.Paired && names.hasAny(usageName, usageOf(f)):
		return true
	case f.Kind == fact.Message:
		return names.hasAny(subagentName, f.To)
	case f.Kind == fact.Task:
		return names.hasAny(sessionName, f.To) || seal.Sessions[f.To] != nil
	}
	return false
}
