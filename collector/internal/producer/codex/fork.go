package codex

import (
	"cmp"
	"time"

	"github.com/google/uuid"

	"github.com/hmz/hmz/internal/fact"
)

// burstGap is the longest pause within a copy that has been stamped anew.
const burstGap = int64(1500 * time.Millisecond)

// A fork follows the copy of its parent's history that a rollout may begin with.
// Some versions say where the copy ends, and it is skipped. In the others it is
// marked as a replay, for the fold to drop what it has seen elsewhere.
type fork struct {
	Parent    string `json:"Parent,omitempty"`   // Empty once the thread is known to be on its own.
	Declared  bool   `json:"Declared,omitempty"` // Parent has been stated as the origin.
	OwnFrom   int64  `json:"OwnFrom,omitempty"`  // The ordinal after the copy.
	Replaying bool   `json:"Replaying,omitempty"`
}

// noteCopying looks in a line for a sign that the copy has begun or ended.
func (l *line) noteCopying(kind string) {
	f := &l.Fork
	if f.Parent == "" {
		return
	}
	made := l.at
	born := cmp.Or(timeOf(l.Session), l.Opened)
	if kind == "event_msg" && l.Get("type").Str == "task_started" {
		turn := timeOf(l.Get("turn_id").Str)
		made = cmp.Or(turn, made)
		if turn != 0 && turn >= born {
			*f = fork{}
			return
		}
	}
	switch {
	case made > 0 && made < min(born, l.Opened) || kind == "session_meta" && l.Get("id").Str != l.Session:
		if !f.Declared {
			l.out.Add(&fact.Fact{Kind: fact.Session, Session: l.Session, ForkedFrom: f.Parent})
		}
		f.Declared = true
		f.Replaying = f.OwnFrom == 0
	case l.at-l.Clock > burstGap && l.Ledger.Series != "":
		f.Replaying = false
	}
}

// timeOf is when an id was made, which a copy cannot change. It is zero for old ids.
func timeOf(text string) int64 {
	id, err := uuid.Parse(text)
	if err != nil || id.Version() != 7 {
		return 0
	}
	return time.Unix(id.Time().UnixTime()).UnixNano()
}
