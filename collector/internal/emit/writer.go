// Package emit is the typed writer through which every parser states what it has read. It alone
// in the collector knows the fields of a fact: it chooses their confidence and flags, derives the
// keys of dependent things, masks secrets and cuts text to size.
//
// A thing may be written many times, by several sources, each saying part of it. Writes that have
// an ID or an Alias in common are about one thing, and a zero field says nothing. Where two
// disagree, the method decides which is believed:
//
//   - a Hint method, such as RequestHint, fills in only what no other write says;
//   - a plain method, such as Request, states what the producer wrote down;
//   - a Timed method, such as TimedRequest, states what the producer measured, and outranks both.
//
// Two fields recur. Parent is the ID of the turn, call or span that a thing is part of; without
// it the thing is placed by its time. LocalID says that other sources do not know the thing by
// its ID, so that it has to be paired with their reports by session and order.
//
// An id from a model's API may not be unique. A parser of files writes such things through Issued.
package emit

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// A Writer writes to a Batch on behalf of one session. The zero Writer discards what it is given.
type Writer struct {
	batch    *Batch
	session  string
	origin   *Origin // Nil unless the source is telemetry.
	source   fact.Source
	untraced bool // Of the origin, only the labels apply.
	isSpan   bool // What is written is origin.span.

	useKey, issuedID string // See Issued.
}

// An Origin is what a record of telemetry says of everything that is read from it.
type Origin struct {
	Trace  string
	Labels model.Labels
	// Group names a stream for facts that have neither a session nor a trace.
	Group string
	Traits

	span     Span
	spanRank uint8
}

// Traits are what is known of a span beyond its attributes.
type Traits struct {
	Announced bool   // It was reported while still open, so heartbeats follow.
	Launcher  bool   // It stands for a launched command, until that reports turns of its own.
	TurnPart  bool   // It is one agent's part of a turn, between handoffs.
	Workflow  string // The workflow that its session is a member of.
}

// A Span is what a span or a log record says of the one thing that it stands for.
type Span struct {
	ID, Parent string
	LocalID    bool
	Start, End model.Time
	Observed   model.Time // The latest sign of life.
	Purpose    string
	Error      string // Why it failed, if it did.
}

// In returns a writer for a session.
func (w Writer) In(session string) Writer {
	w.session = session
	return w
}

// SessionID is the session that w writes for.
func (w Writer) SessionID() string { return w.session }

// FromHook returns a writer of what a hook reported.
func (w Writer) FromHook() Writer {
	w.source = fact.FromHook
	return w
}

// From returns a writer of what a record of telemetry says.
func (w Writer) From(origin *Origin) Writer {
	w.origin = origin
	return w
}

// Untraced returns a writer of things that carry the record's labels but are no part of its trace.
func (w Writer) Untraced() Writer {
	w.untraced = true
	w.isSpan = false
	return w
}

// AsEvent returns a writer of the one thing that a log record stands for, which takes its ID,
// parent and times from event. w must have an origin.
func (w Writer) AsEvent(event Span) Writer {
	w.origin.span = event
	w.origin.spanRank = fact.Guessed
	w.isSpan = true
	return w
}

// AsSpan is AsEvent for a span. One that has ended counts as timed.
func (w Writer) AsSpan(span Span) Writer {
	w = w.AsEvent(span)
	if span.End != 0 {
		w.origin.spanRank = fact.Measured
	}
	return w
}

// Reject says that the record cannot be read, and why.
func (w Writer) Reject(reason error) {
	if w.batch != nil {
		w.batch.Rejection = reason
	}
}

// Batch is where w writes, for a parser that hands on to the OTLP decoder.
func (w Writer) Batch() *Batch { return w.batch }

// add writes a piece of work, with all that the writer knows of its context.
func (w Writer) add(f *fact.Fact) {
	f.Session = w.session
	if o := w.origin; o != nil {
		f.Labels = o.Labels
		if !w.untraced {
			f.Trace = o.Trace
			f.LinkKey = cmp.Or(f.LinkKey, o.Group)
			f.Set(fact.Announced, o.Announced)
			f.Set(fact.Launcher, o.Launcher)
			f.Set(fact.Part, o.TurnPart)
		}
	}
	if w.isSpan {
		w.applySpan(f)
	}
	if w.issuedID != "" {
		w.applyIssued(f)
	}
	w.addAlone(f)
}

// addAlone writes a fact that takes nothing from the writer's context.
func (w Writer) addAlone(f *fact.Fact) {
	if w.batch != nil {
		w.batch.Add(w.source, f)
	}
}

func (w Writer) applySpan(f *fact.Fact) {
	span := &w.origin.span
	f.Confidence = max(f.Confidence, w.origin.spanRank)
	f.Key = span.ID
	f.ParentKey = span.Parent
	f.Start = int64(span.Start)
	f.End = int64(span.End)
	f.Seen = int64(span.Observed)
	f.Purpose = cmp.Or(f.Purpose, span.Purpose)
	f.Set(fact.NoStableID, span.LocalID)

	if span.Error != "" {
		f.Flags |= fact.Failed
		f.Content.Output = cmp.Or(f.Content.Output, span.Error)
		if f.Kind == fact.Request {
			f.Title = mask.Title(span.Error)
		}
	}

	// A member's own prompt says more than the call that started the whole workflow.
	if workflow := w.origin.Workflow; workflow != "" {
		w.addAlone(&fact.Fact{
			Kind: fact.Session, Confidence: fact.Stated, Session: f.Session, Series: workflow, Title: f.Title,
		})
	}
}

// ID makes an ID for a thing that has none in its log, from parts that tell it from all others.
// IDs are stored, so a parser must not change the parts without raising its version.
func ID(parts ...string) string { return strings.Join(parts, " ") }

// TimeID is a time as part of an ID.
func TimeID(t model.Time) string { return strconv.FormatInt(int64(t), 36) }

// dependentKey is id or, if that is empty, the key of the thing of some kind that another brought about.
func dependentKey(id, cause, kind string) string {
	if id != "" {
		return id
	}
	return cause + " " + kind
}

// Excerpt is as much of a text as a title shows, masked. It is what a parser may keep in its saved
// state for a title that it writes later.
func Excerpt(text string) string { return mask.Title(text) }
