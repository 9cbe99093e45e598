package emit

import (
	"time"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// This file is for a producer that makes a side request in a conversation of its own, and does not say
// for which session. The two turns find each other by a name that each can work out, and by their times.

// NameTurn gives a turn with a LocalID the name by which its side requests know it.
func (w Writer) NameTurn(id string, start model.Time, name string) {
	w.add(&fact.Fact{
		Kind: fact.Turn, Flags: fact.NoStableID, Key: id, Start: int64(start), From: name, LinkKey: linkAt(name, start),
	})
}

// A SideTurn is a turn with a LocalID whose whole conversation is a side request.
type SideTurn struct {
	ID       string
	Start    model.Time
	Purpose  string
	Serves   string // The name of a turn that began at about the same time.
	Presumed bool   // It is an ordinary turn unless there is such a one.
}

// SideTurn states that the requests of a turn are side requests of another session.
func (w Writer) SideTurn(t SideTurn) {
	for _, at := range [...]model.Time{t.Start.Add(-fact.SideTurnSlack), t.Start.Add(fact.SideTurnSlack)} {
		f := fact.Fact{
			Kind:    fact.Turn,
			Flags:   fact.NoStableID,
			Key:     t.ID,
			Start:   int64(t.Start),
			Purpose: t.Purpose,
			To:      t.Serves,
			LinkKey: linkAt(t.Serves, at),
		}
		f.Set(fact.Presumed, t.Presumed)
		w.add(&f)
	}
}

// linkAt puts in one session tree the turns that have a name at about one time.
func linkAt(name string, at model.Time) string {
	const period time.Duration = 2 * fact.SideTurnSlack
	return ID(name, TimeID(at.Truncate(period)))
}
