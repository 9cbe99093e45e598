package codex

import (
	"cmp"
	"time"

	"github.com/google/uuid"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/internal/model"
)

// burstGap is the longest pause within a copy that was given new timestamps.
const burstGap = 1500 * time.Millisecond

// A fork follows the copy of its parent's history that a rollout may begin with.
// Some versions say where the copy ends, and it is skipped. In the others it is
// marked as a replay, for assembly to drop what it has seen elsewhere.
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
	if kind == "event_msg" && l.Get("type").Is("task_started") {
		turn := timeOf(l.Get("turn_id").Text())
		made = cmp.Or(turn, made)
		if turn != 0 && turn >= born {
			*f = fork{}
			return
		}
	}

	predatesThread := made > 0 && made < min(born, l.Opened)
	describesAnother := kind == "session_meta" && !l.Get("id").Is(l.Session)
	switch {
	case predatesThread || describesAnother:
		if !f.Declared {
			l.out().SessionHint(emit.Session{ForkedFrom: f.Parent})
		}
		f.Declared = true
		f.Replaying = f.OwnFrom == 0
	case l.at.Sub(l.Clock) > burstGap && l.Ledger.Series != "":
		f.Replaying = false
	}
}

// timeOf is when an id was made, which a copy cannot change. It is zero for old ids.
func timeOf(text string) model.Time {
	id, err := uuid.Parse(text)
	if err != nil || id.Version() != 7 {
		return 0
	}
	return model.TimeOf(time.Unix(id.Time().UnixTime()))
}
