package collector

import (
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/collector/internal/records"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
)

const (
	// maxStreams is how many of its streams a file's cursor lists.
	maxStreams = 256
	// maxRecent is how many fingerprints a database's cursor keeps.
	maxRecent = 512
)

// A lineage is what a cursor knows of its file's stored facts. Its tags are a stored format.
type lineage struct {
	// Generation and Since are those of storage.Source.
	Generation model.Time `json:"Generation,omitempty"`
	Since      model.Time `json:"Since,omitempty"`
	// Rewritten says that the generation may hold work that the file no longer has.
	Rewritten bool `json:"Rewritten,omitempty"`
	// FromStart says that a reading from the file's start has not reached its end.
	FromStart bool `json:"FromStart,omitempty"`
	// Host is the machine's name when the file was first read.
	Host string `json:"Host,omitempty"`
	// Streams have facts of the file, so that a mended reader can take those back wherever they are.
	Streams []storage.ID `json:"Streams,omitempty"`
	// Recent are the fingerprints of the last read of a database, whose latest rows the next read repeats.
	Recent []uint64 `json:"Recent,omitempty"`
	// Unknown is set if the file has had usage that is not understood, and belongs to no known session.
	Unknown unknownState `json:"Unknown,omitzero"`
}

// A previousRead is a file's cursor as it was found.
type previousRead struct {
	cursor storage.Cursor
	state  fileState
}

// begin decides which generation the read belongs to, once the file has been recognised. It goes on
// with that of the previous read unless the reader has changed. See storage.Reading.
func (r *fileRead) begin() {
	if r.source == nil || r.origin.File != "" {
		return
	}
	before := &r.previous.state
	isSameReader := before.Source == r.source.Name && before.Version == r.source.Version
	isIntact := r.isIntact()
	r.lineage = before.lineage
	r.Host = r.host
	r.FromStart = !r.resumed || before.FromStart
	if isSameReader && before.Generation != 0 {
		r.Rewritten = !isIntact
	} else {
		r.Generation = max(model.TimeOf(time.Now()), before.Generation+1)
		r.Rewritten = false
		r.Recent = nil
		if !isIntact || before.Generation == 0 {
			r.Since = r.Generation
		}
	}
	r.origin = storage.Source{
		Machine:    r.machineID,
		File:       strings.ToValidUTF8(r.path, "?"),
		Reader:     r.source.Name,
		Version:    r.source.Version,
		Generation: r.Generation,
		Since:      r.Since,
	}
	// With no fingerprints to go by, only the store can tell which of a database's rows it has.
	mayRepeat := r.source.ReadDatabase != nil && len(r.Recent) == 0
	if r.FromStart || mayRepeat {
		r.reading = storage.NewReading(r.index, r.origin)
		r.reading.Former = slices.Clone(r.Streams)
		r.reading.Partial = !r.FromStart
		r.reading.Repairs = r.repairs
		cursor := &r.previous.cursor
		r.reading.Renews = !isSameReader && cursor.State != nil && cursor.Version != parsersVersion()
		if r.Unknown.Session != "" {
			r.reading.Former = append(r.reading.Former, storage.IDOf(r.Unknown.Session))
			r.reading.Renews = !isSameReader
		}
	}
}

// isIntact reports whether the file still holds all that its generation was read from.
func (r *fileRead) isIntact() bool {
	before := &r.previous
	switch {
	case before.state.Rewritten || before.state.Generation == 0:
		return false
	case r.size == before.cursor.Size && r.modified == before.cursor.Modified:
		return true
	case r.source.ReadDatabase != nil: // Rows may have been deleted.
		return false
	case r.resumed:
		return true
	}
	f, err := records.Open(r.path, before.state.Position)
	if err != nil {
		return false
	}
	defer f.Close()
	return f.Resumed
}

// noteStored records in the lineage that the file has some more blocks.
func (r *fileRead) noteStored(blocks []storage.Block) {
	// If the same lines now say something new, they have been edited.
	isRepeat := !r.resumed && !r.repairs && r.Generation == r.previous.state.Generation
	if isRepeat && len(blocks) > 0 {
		r.Rewritten = true
	}
	for i := range blocks {
		if len(r.Streams) < maxStreams && !slices.Contains(r.Streams, blocks[i].Stream) {
			r.Streams = append(r.Streams, blocks[i].Stream)
		}
	}
}

// withoutRecent leaves out the facts that the previous read of a database has stored. It reuses the slice.
func (r *fileRead) withoutRecent(facts []fact.Fact) []fact.Fact {
	if !r.resumed || r.source.ReadDatabase == nil {
		return facts
	}
	var fingerprinter storage.Fingerprinter
	return slices.DeleteFunc(facts, func(f fact.Fact) bool {
		fingerprint := fingerprinter.Of(&f)
		if len(r.recent) <= maxRecent {
			r.recent = append(r.recent, fingerprint)
		}
		return slices.Contains(r.Recent, fingerprint)
	})
}
