package codex

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/hmz/hmz/collector/internal/emit"
)

// recentIDs are the hashes of the latest ids of one kind that the model's API has issued.
type recentIDs []uint32

const maxRecentIDs = 8

// isNew notes an id, and reports whether it can be taken for unique. Other vendors' and gateways' often cannot.
func (r *recentIDs) isNew(id string) bool {
	hash := uint32(xxhash.Sum64String(id))
	if !emit.LooksRandom(id) || slices.Contains(*r, hash) {
		return false
	}
	*r = slices.Insert((*r)[:min(len(*r), maxRecentIDs-1)], 0, hash)
	return true
}

// turnMark stands for the turn in the ID of something in it, and is the same in a fork's copy.
func (l *line) turnMark() string {
	if strings.HasPrefix(l.Turn, l.Session+" ") { // Old versions give turns no id.
		return l.Ledger.Series
	}
	return l.Turn
}

// callKey makes the ID of the call that is being read.
func (l *line) callKey(id, input string) string {
	l.TurnCalls++
	if l.CallIDs.isNew(id) {
		return id
	}
	return emit.UseID(id, l.turnMark(), strconv.FormatInt(l.TurnCalls, 10), input)
}

// responseKey makes the ID of a recorded response. Its place in the running total tells it from
// others with its id, and from a second record of itself.
func (l *line) responseKey(id, place string) (key string, isRepeat bool) {
	last := &l.Ledger.Record
	use := emit.UseID(id, l.turnMark(), strconv.FormatInt(l.TurnCalls, 10), place)
	if use == last.Use {
		return last.Key, true
	}
	key = use
	if l.Ledger.ResponseIDs.isNew(id) {
		key = id
	}
	*last = recordedResponse{Issued: id, Key: key, Use: use}
	return key, false
}

// A recordedResponse is the latest that has a record.
type recordedResponse struct {
	Issued string `json:"Issued"`
	Key    string `json:"Key"`
	Use    string `json:"Use"`
}
