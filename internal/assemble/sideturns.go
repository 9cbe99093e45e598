package assemble

import (
	"cmp"
	"slices"

	"github.com/hmz/hmz/internal/fact"
)

// adoptSideTurns dissolves each conversation that is only a side request, such as for a title. Its
// requests get their purpose, and go to the session that they serve if that is known.
func (a *assembler) adoptSideTurns() {
	var sideTurns []*item
	named := map[string][]*item{}
	for _, it := range a.items {
		if it.Kind != fact.Turn || it.From == "" && it.To == "" {
			continue
		}
		it.reach = max(it.reach, justAfter(it.Start+int64(fact.SideTurnSlack)))
		named[it.From] = append(named[it.From], it)
		if it.To != "" {
			sideTurns = append(sideTurns, it)
		}
	}
	if len(sideTurns) == 0 {
		return
	}

	bySession := map[string][]*item{}
	for _, it := range a.items {
		bySession[it.Session] = append(bySession[it.Session], it)
	}
	a.dissolved = map[string]bool{}
	for _, side := range sideTurns {
		purpose := side.Purpose
		side.Purpose = ""
		served := nearestTurn(named[side.To], side)
		own := bySession[side.Session]
		if a.isOnlyTurn(side, own) && (served != nil || !side.Is(fact.Presumed)) {
			a.dissolve(own, purpose, cmp.Or(served, side))
		}
	}
	a.items = slices.DeleteFunc(a.items, isDiscarded)
}

// nearestTurn is the turn of another session that began closest to a side turn, or nil if none is close.
func nearestTurn(turns []*item, side *item) (nearest *item) {
	least := fact.SideTurnSlack
	for _, t := range turns {
		away := elapsed(t.Start, side.Start).Abs()
		if away < least && t.Session != side.Session && !t.discarded {
			least = away
			nearest = t
		}
	}
	return nearest
}

// isOnlyTurn reports whether a session has done nothing but ask one thing, and left no transcript.
func (a *assembler) isOnlyTurn(side *item, own []*item) bool {
	return a.seal.Sessions[side.Session] == nil && !slices.ContainsFunc(own, func(it *item) bool {
		isAnotherPrompt := it.Kind == fact.Turn && it != side && it.Source&side.Source != 0
		return isAnotherPrompt || it.Kind == fact.Tool || it.Source&fact.FromTranscript != 0
	})
}

// dissolve makes a session's requests side requests in a turn's session, and discards the rest.
func (a *assembler) dissolve(own []*item, purpose string, served *item) {
	a.dissolved[own[0].Session] = true
	for _, it := range own {
		if it.Kind != fact.Request {
			it.discarded = true
			it.reach = max(it.reach, justAfter(own[len(own)-1].Start)) // No cut divides the session.
			continue
		}
		it.Purpose = purpose
		it.Session = served.Session
		it.Flags &^= fact.Final
	}
}
