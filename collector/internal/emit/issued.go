package emit

import (
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/hmz/hmz/internal/fact"
)

// This file is about the ids that a model's API gives to responses and tool calls. A gateway may give
// every response the same one, and some models number their calls anew each time.
//
// A dialect passes such an id on as it is: assembly tells the uses apart by their times and counts.
// A parser of files knows where one use ends and the next begins, so it gives each an ID of its own.

// LooksRandom reports whether an id is long and varied enough to be unique, unless it is seen to recur.
func LooksRandom(id string) bool { return fact.LooksRandom(id) }

// UseID makes the ID of one use of an issued id. The marks must tell it from the other uses, in any
// session, and be the same in a fork's copy of it.
func UseID(issued string, marks ...string) string {
	var hash xxhash.Digest
	hash.Reset()
	for _, mark := range marks {
		_, _ = hash.WriteString(mark) // A hash takes all that is written.
		_, _ = hash.WriteString("\x00")
	}
	return ID(issued, strconv.FormatUint(hash.Sum64(), 36))
}

// Issued returns a writer about the thing with an ID, which telemetry knows by an issued id. That id
// takes the place of the thing's Alias, and so it does for what the thing is the Cause of. It joins
// reports as an Alias would, until it proves to be reused: then they are paired by time.
func (w Writer) Issued(id, issued string) Writer {
	w.useKey = id
	w.issuedID = issued
	return w
}

func (w *Writer) applyIssued(f *fact.Fact) {
	rest, isAbout := strings.CutPrefix(f.Key, w.useKey)
	if isAbout && f.Alias == "" && w.issuedID != w.useKey {
		f.Alias = w.issuedID + rest
		f.Flags |= fact.IssuedAlias
	}
}
