package trace

import (
	"io"
	"log/slog"
	"math"
	"strings"

	"github.com/hmz/hmz/query"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/timeline"
)

// Perfetto writes selected work as a trace in Perfetto's protobuf format, with times in
// nanoseconds since 1970.
func Perfetto(w io.Writer, work *query.Result) (Summary, error) {
	return write(w, work, &perfetto{interned: map[internedText]uint64{}})
}

// Field numbers and values of https://perfetto.dev/docs/reference/trace-packet-proto.
const (
	tracePacket = 1 // Of Trace.

	// TracePacket, and its sequence_flags.
	packetTimestamp = 8
	packetSequence  = 10
	packetEvent     = 11
	packetInterned  = 12
	packetFlags     = 13
	packetTrack     = 60
	stateCleared    = 1
	needsState      = 2

	// InternedData, and its entries.
	internedCategories = 1
	internedDetails    = 3
	internedID         = 1
	internedName       = 2

	// TrackDescriptor, and its child_ordering.
	trackID       = 1
	trackName     = 2
	trackProcess  = 3
	trackParent   = 5
	trackCounter  = 8
	trackOrdering = 11
	trackRank     = 12
	orderedByRank = 3

	// ProcessDescriptor.
	processID   = 1
	processName = 6

	// TrackEvent, and its type.
	eventCategory = 3
	eventDetail   = 4
	eventType     = 9
	eventTrack    = 11
	eventName     = 23
	eventValue    = 44
	eventFlow     = 47
	eventFlowEnd  = 48
	typeBegin     = 1
	typeEnd       = 2
	typeCounter   = 4

	// DebugAnnotation.
	detailName    = 1
	detailBool    = 2
	detailInt     = 4
	detailFloat64 = 5
	detailString  = 6
)

// A message is an encoded protobuf message.
type message []byte

func (m message) uint(field protowire.Number, n uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), n)
}

func (m message) fixed(field protowire.Number, n uint64) message {
	return protowire.AppendFixed64(protowire.AppendTag(m, field, protowire.Fixed64Type), n)
}

func (m message) string(field protowire.Number, s string) message {
	return protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), strings.ToValidUTF8(s, "\uFFFD"))
}

func (m message) nested(field protowire.Number, inner message) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), inner)
}

type internedText struct {
	table protowire.Number
	text  string
}

type perfetto struct {
	interned map[internedText]uint64
	fresh    message   // The interned texts that no packet has declared yet.
	open     []closing // The slices that have begun, outermost first.

	packet, event, detail message // Reused buffers.
}

// A closing is the end of a slice, with the arrows that arrive there.
type closing struct {
	track *timeline.Track
	at    model.Time
	heads []timeline.Arrow
}

func (p *perfetto) begin(b []byte) []byte {
	return message(b).nested(tracePacket, message{}.uint(packetSequence, 1).uint(packetFlags, stateCleared))
}

// Processes and tracks have ids of one series, in which 0 is taken.
func processTrack(p *timeline.Process) uint64 { return 2*uint64(p.ID) + 1 }
func ownTrack(t *timeline.Track) uint64       { return 2*uint64(t.ID) + 2 }

func declare(b []byte, track message) []byte {
	return message(b).nested(tracePacket, message{}.uint(packetSequence, 1).nested(packetTrack, track))
}

func (*perfetto) process(b []byte, p *timeline.Process) []byte {
	process := message{}.uint(processID, uint64(pid(p))).string(processName, p.Name)
	track := message{}.uint(trackID, processTrack(p)).nested(trackProcess, process).uint(trackOrdering, orderedByRank)
	return declare(b, track)
}

func (*perfetto) track(b []byte, t *timeline.Track) []byte {
	track := message{}.uint(trackID, ownTrack(t)).
		uint(trackParent, processTrack(t.Process)).
		string(trackName, t.Name).
		uint(trackRank, uint64(rank(t)))
	if t.Counter {
		track = track.nested(trackCounter, nil)
	}
	return declare(b, track)
}

func (p *perfetto) intern(table protowire.Number, text string) uint64 {
	id, ok := p.interned[internedText{table, text}]
	if !ok {
		id = uint64(len(p.interned) + 1)
		p.interned[internedText{table, text}] = id
		p.fresh = p.fresh.nested(table, message{}.uint(internedID, id).string(internedName, text))
	}
	return id
}

func (p *perfetto) newEvent(kind uint64, t *timeline.Track) message {
	return p.event[:0].uint(eventType, kind).uint(eventTrack, ownTrack(t))
}

func (p *perfetto) emit(b []byte, at model.Time, event message) []byte {
	p.event = event
	p.packet = p.packet[:0].uint(packetTimestamp, uint64(at)).uint(packetSequence, 1).uint(packetFlags, needsState)
	if len(p.fresh) > 0 {
		p.packet = p.packet.nested(packetInterned, p.fresh)
		p.fresh = nil
	}
	p.packet = p.packet.nested(packetEvent, event)
	return message(b).nested(tracePacket, p.packet)
}

// slice writes begins and ends in the order of their nesting, which Perfetto
// keeps for events of one time.
func (p *perfetto) slice(b []byte, s *timeline.Slice, details []slog.Attr) []byte {
	b = p.closeTo(b, s.Depth)
	event := p.newEvent(typeBegin, s.Track).
		string(eventName, s.Name).
		uint(eventCategory, p.intern(internedCategories, s.Category))
	for _, d := range details {
		event = event.nested(eventDetail, p.encodeDetail(d))
	}

	end := closing{track: s.Track, at: s.End}
	for _, a := range s.Out {
		event = event.fixed(eventFlow, a.ID)
	}
	for _, a := range s.In {
		if a.At > s.Start { // Its tail is no earlier than this begin, and must be read first.
			end.heads = append(end.heads, a)
		} else {
			event = event.fixed(eventFlowEnd, a.ID)
		}
	}
	p.open = append(p.open, end)
	return p.emit(b, s.Start, event)
}

func (p *perfetto) encodeDetail(d slog.Attr) message {
	m := p.detail[:0].uint(detailName, p.intern(internedDetails, d.Key))
	switch v := d.Value; v.Kind() {
	case slog.KindBool:
		p.detail = m.uint(detailBool, protowire.EncodeBool(v.Bool()))
	case slog.KindInt64:
		p.detail = m.uint(detailInt, uint64(v.Int64()))
	case slog.KindFloat64:
		p.detail = m.fixed(detailFloat64, math.Float64bits(v.Float64()))
	default:
		p.detail = m.string(detailString, v.String())
	}
	return p.detail
}

// closeTo ends slices until only some remain open.
func (p *perfetto) closeTo(b []byte, depth int) []byte {
	for n := len(p.open); n > depth; n-- {
		end := p.open[n-1]
		event := p.newEvent(typeEnd, end.track)
		for _, a := range end.heads {
			event = event.fixed(eventFlowEnd, a.ID)
		}
		b = p.emit(b, end.at, event)
		p.open = p.open[:n-1]
	}
	return b
}

func (p *perfetto) sample(b []byte, s timeline.Sample) []byte {
	return p.emit(b, s.At, p.newEvent(typeCounter, s.Track).fixed(eventValue, math.Float64bits(s.Value)))
}

func (p *perfetto) end(b []byte, _ *contents) []byte { return p.closeTo(b, 0) }
