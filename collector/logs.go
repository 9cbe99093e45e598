package collector

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/hmz/hmz/internal/access"
	"github.com/hmz/hmz/internal/logsync"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/roster"
	"github.com/hmz/hmz/internal/storage"
)

// logFile stands for the file in the source of what another machine has sent. With the edition as
// its generation, a new edition replaces the earlier ones as a new reading of a file does.
const logFile = "log"

// RegisterLogs adds the route by which other machines send their logs. They are asked to do so at some interval.
func (c *Collector) RegisterLogs(mux *http.ServeMux, interval time.Duration) {
	serve := func(w http.ResponseWriter, r *http.Request) { c.serveLog(w, r, interval) }
	mux.HandleFunc("GET "+logsync.Path, serve)
	mux.HandleFunc("POST "+logsync.Path, serve)
}

func (c *Collector) serveLog(w http.ResponseWriter, r *http.Request, interval time.Duration) {
	var failure *requestError
	if err := logsync.CheckVersion(r.Header.Get(logsync.VersionHeader)); err != nil {
		failure = &requestError{http.StatusBadRequest, err.Error()}
	} else if r.Method == http.MethodPost {
		var stored exportResult
		failure = c.withBody(w, r, c.originOf(r), func(body []byte) (failure *requestError) {
			stored.records, failure = c.receiveLog(r.Context(), body)
			return failure
		})
		c.health.count(stored, failure)
	}

	var answer any = logsync.Answer{Person: access.Of(r.Context()), Machine: c.machineID(), IntervalSeconds: interval.Seconds()}
	w.Header().Set("Content-Type", "application/json")
	if failure != nil {
		answer = map[string]string{"error": failure.reason}
		w.WriteHeader(failure.code)
	}
	_ = json.NewEncoder(w).Encode(answer) // A sender that has left will send the batch again.
}

// A packedBatch is a batch whose facts have been turned into blocks.
type packedBatch struct {
	*logsync.Batch
	digest   uint64
	facts    int64
	blocks   []storage.Block
	readings []*storage.Reading
}

// receiveLog stores a batch with the record of its sender, and counts its facts.
func (c *Collector) receiveLog(ctx context.Context, body []byte) (int64, *requestError) {
	person := access.Of(ctx)
	batch, err := c.packLog(body, person.User)
	if err != nil {
		return 0, &requestError{http.StatusBadRequest, "cannot decode the batch: " + err.Error()}
	}
	laptop, err := roster.Roster{Store: c.store}.Laptop(ctx, person.User, batch.Sender)
	switch {
	case err != nil:
		return 0, &requestError{http.StatusServiceUnavailable, "cannot read the store: " + err.Error()}
	case laptop.Sequence < batch.After:
		return 0, &requestError{http.StatusConflict, "the server lacks batches that it has acknowledged"}
	case laptop.Digest == batch.digest: // Only the answer was lost.
		batch = packedBatch{Batch: batch.Batch}
	case len(batch.Parts) > 0:
		laptop.Digest = batch.digest
	}

	laptop.Host = batch.Host
	laptop.Version = batch.Version
	laptop.Contact = time.Now().UTC()
	laptop.Sequence = max(laptop.Sequence, batch.Sequence)
	laptop.Waiting = batch.Waiting
	laptop.Stays = laptop.Stays || batch.Stays && person.Role != access.Reporter
	laptop.HasLeft = batch.Leaves
	if len(batch.readings) > 0 {
		err = c.commits.replace(ctx, batch.blocks, []storage.Cursor{laptop.Record()}, batch.readings)
	} else {
		err = c.commits.commit(ctx, batch.blocks, laptop.Record())
	}
	if err != nil {
		return 0, &requestError{http.StatusServiceUnavailable, "cannot write to the store: " + err.Error()}
	}
	return batch.facts, nil
}

// packLog makes a batch a user's, whatever it says itself, in one of the few slots for decoding.
func (c *Collector) packLog(body []byte, user string) (packed packedBatch, err error) {
	c.limiter.decoders <- struct{}{}
	defer func() { <-c.limiter.decoders }()
	packed.Batch, packed.digest, err = logsync.Decode(body)
	if err != nil {
		return packed, err
	}

	noContent := c.noContent != nil && c.noContent()
	for i := range packed.Parts {
		part := &packed.Parts[i]
		for j := range part.Facts {
			part.Facts[j].User = user
			if noContent {
				part.Facts[j].Redact()
			}
		}
		source := storage.Source{Person: user, Machine: packed.Sender, File: logFile, Generation: model.Time(part.Edition)}
		packed.blocks = append(packed.blocks, storage.From(source, storage.Pack(part.Facts))...)
		packed.facts += int64(len(part.Facts))
		part.Facts = nil // They are many times larger than their blocks.

		if part.Completes {
			reading := storage.NewReading(nil, source)
			reading.Former = []storage.ID{storage.ID(part.Stream).Of(user)}
			reading.LostUpto = model.Time(part.LostUpto)
			packed.readings = append(packed.readings, reading)
		}
	}
	return packed, nil
}
