package otlp

import (
	"errors"
	"fmt"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// Limits on one export request.
const (
	maxFacts      = 250_000
	maxAttributes = 16_384 // Of a record, with its events and theirs.
	maxOfResource = 1024
)

// ErrTooMany means that a request holds more than is safe to take at once.
var ErrTooMany = errors.New("too many items: send smaller batches")

var (
	errAttributes = fmt.Errorf("a record has more than %d attributes and events", maxAttributes)
	errResource   = fmt.Errorf("a resource has more than %d attributes", maxOfResource)
)

// A Walker turns export requests into facts.
type Walker struct {
	Dialects []Dialect
	Batch    *emit.Batch
	// Unbilled, if set, is given each log record of which no dialect has stated any tokens.
	Unbilled func(*Record, emit.Writer)

	Records, Rejected int64
	Reason            error // For one of the rejections.

	record         Record
	origin         emit.Origin
	attributesLeft int // How many more attributes and events the record may have.
	factsBefore    int
	trace          traceID
}

// The three signals share their outer layout: resources, of scopes, of items.
const (
	resourcesTag = 1<<3 | delimited
	ownTag       = 1<<3 | delimited // The resource or the scope itself.
	childrenTag  = 2<<3 | delimited
	formerTag    = 1000<<3 | delimited // Scopes, before OTLP 0.19.
)

func (w *Walker) walk(request message, item func(message)) {
	for request.next() {
		if request.tag != resourcesTag {
			continue
		}
		scopes := request.inner()
		w.resource(scopes.find(ownTag).inner())
		for scopes.next() {
			if scopes.tag != childrenTag && scopes.tag != formerTag {
				continue
			}
			items := scopes.inner()
			w.record.Scope = items.find(ownTag).inner().find(1<<3 | delimited).bytes
			for items.next() {
				if items.tag == childrenTag {
					item(items.inner())
				}
			}
		}
	}
}

func (w *Walker) resource(m message) {
	r := &w.record
	r.Resource = r.Resource[:0]
	w.attributesLeft = maxOfResource
	for m.next() {
		if m.tag == 1<<3|delimited {
			w.attribute(&r.Resource, m.inner())
		}
	}
	if w.attributesLeft < 0 {
		m.fail(errResource)
	}
	hash := r.Resource.hash("resource")
	r.labels = model.Labels{Attributes: r.labels.Attributes}
	if hash != r.resourceHash { // Some senders repeat their resource for each record.
		r.labels.Attributes = r.Resource.otherLabels()
	}
	r.resourceHash = hash
	r.Resource.label(&r.labels)
	r.Service = r.labels.Service
}

func (w *Walker) attribute(to *Attributes, m message) {
	w.attributesLeft--
	if w.attributesLeft < 0 {
		return
	}
	if key, text, ok := shortText(m.rest); ok {
		to.Put(key, text)
		return
	}
	key, unopened := keyValue(m)
	if value := readValue(unopened); value.kind != 0 {
		to.add(key, value)
	}
}

func (w *Walker) begin() *Record {
	r := &w.record
	*r = Record{
		Attributes:   r.Attributes[:0],
		Events:       r.Events[:0],
		Resource:     r.Resource,
		Scope:        r.Scope,
		Service:      r.Service,
		labels:       r.labels,
		resourceHash: r.resourceHash,
		origin:       &w.origin,
	}
	w.attributesLeft = maxAttributes
	return r
}

// offer hands the dialects the record that was read from m.
func (w *Walker) offer(m *message, source fact.Source) {
	if w.attributesLeft < 0 {
		w.count(errAttributes)
		return
	}
	writer := w.Batch.Writer(source)
	first := len(w.Batch.Facts)
	for _, dialect := range w.Dialects {
		read := dialect.Span
		switch source {
		case fact.FromLog:
			read = dialect.Log
		case fact.FromMetric:
			read = dialect.Point
		}
		if read != nil && read(&w.record, writer) {
			break
		}
	}
	if source == fact.FromLog && w.Unbilled != nil && w.Batch.Rejection == nil && !w.Batch.TakeNotes(first).Accounted {
		w.Unbilled(&w.record, writer)
	}
	w.count(w.Batch.Rejection)
	w.Batch.Rejection = nil
	if len(w.Batch.Facts)-w.factsBefore > maxFacts {
		m.fail(ErrTooMany)
	}
}

func (w *Walker) count(rejection error) {
	w.Records++
	if rejection != nil {
		w.Rejected++
		w.Reason = rejection
	}
}

var errSeenEnough = errors.New("seen enough")

// SignalOf tells by its first item what a protobuf request holds, which it does
// not say itself. Only spans and log records have times of their own.
func SignalOf(body string) Signal {
	signal := Metrics
	new(Walker).walk(message{rest: body, fault: new(error)}, func(item message) {
		for item.next() {
			switch item.tag {
			case spanStart, spanEnd:
				signal = Traces
			case logTime, logObserved:
				signal = Logs
			}
		}
		item.fail(errSeenEnough)
	})
	return signal
}
