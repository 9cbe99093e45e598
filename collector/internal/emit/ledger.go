package emit

import (
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// This file is for a producer that keeps a request's tokens apart from the request.

// FromLedger returns a writer of rows that tell of requests which a transcript has too, under no common
// ID. They rank as log records, so that a row with LocalID is paired with the transcript's request.
func (w Writer) FromLedger() Writer {
	w.source = fact.FromLog
	return w
}

// ResolveUnknown takes back the UnknownUsage that has a request's ID, since its tokens are now stated.
func (w Writer) ResolveUnknown(request string) {
	// The two become one thing, and this fact decides its kind and its status.
	w.add(&fact.Fact{
		Kind:       fact.Request,
		Confidence: fact.Stated,
		Key:        request,
		Alias:      ID(w.session, "unknown", request),
		Status:     model.StatusDone,
	})
}
