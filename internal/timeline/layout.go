package timeline

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/view"
)

// patience is the silence after which open work is no longer drawn up to now.
const patience = int64(10 * time.Minute)

// A layout is what must be remembered from one family to the next.
type layout struct {
	view      *view.Result
	sheet     *Sheet
	processes map[processKey]*Process
	tracks    int
	arrows    arrows
	counters  counters
}

type processKey struct{ category, name string }

// A row is a line for sessions that never overlap, and the lanes below it.
type row struct {
	process *Process
	name    string
	index   int
	lanes   []*Track
	busy    [][2]int64 // From and until when.
}

// A piece is the slices that go into one row together: what one agent did in one
// session, a family's flows, or a program's thread.
type piece struct {
	process    processKey
	kind       string // The rows that it can go in.
	slices     []*Slice
	start, end int64
}

func (p *piece) add(s *Slice) {
	p.slices = append(p.slices, s)
	p.start = min(cmp.Or(p.start, s.Start), s.Start)
	p.end = max(p.end, s.End)
}

func newLayout(v *view.Result) *layout {
	return &layout{view: v, processes: map[processKey]*Process{}, arrows: planArrows(v), counters: counters{byKey: map[counterKey]*counter{}}}
}

func (l *layout) draw(f *assemble.SessionTree) *Sheet {
	first, horizons := l.survey(f)
	l.sheet = &Sheet{From: first}
	l.flush(first)
	pieces := l.around(f, horizons[nil])
	for _, s := range f.Sessions {
		pieces = append(pieces, l.session(s, horizons[s])...)
	}
	l.arrows.spawn(pieces)
	slices.SortStableFunc(pieces, func(a, b *piece) int { return cmp.Compare(a.start, b.start) })
	for _, p := range pieces {
		r := l.rowFor(p)
		for i, lane := range intoLanes(p.slices) {
			if i == len(r.lanes) {
				r.lanes = append(r.lanes, l.track(&Track{Process: r.process, Name: numbered(r.name, "%s (lane %d)", i), Row: r.index, Lane: i}))
			}
			for _, s := range lane.slices {
				s.Track = r.lanes[i]
				l.count(s, r)
			}
			l.sheet.Slices = append(l.sheet.Slices, lane.slices...)
		}
	}
	return l.sheet
}

func (l *layout) finish() *Sheet {
	l.sheet = &Sheet{From: math.MaxInt64}
	l.flush(math.MaxInt64)
	return l.sheet
}

// survey finds when a family began, and up to when the open work of each session
// is drawn. The nil session stands for the whole family.
func (l *layout) survey(f *assemble.SessionTree) (first int64, horizons map[*assemble.Session]int64) {
	first = math.MaxInt64
	horizons = make(map[*assemble.Session]int64, len(f.Sessions)+1)
	for _, s := range slices.Backward(f.Sessions) {
		last := horizons[s]
		for _, t := range s.Turns {
			first = min(first, t.Start)
			last = max(last, t.Last)
			if len(t.Items) > 0 {
				first = min(first, t.Items[0].Start)
			}
		}
		horizons[s], horizons[s.Starter] = last, max(horizons[s.Starter], last)
	}
	for _, it := range f.Around {
		first = min(first, it.Start)
		horizons[nil] = max(horizons[nil], it.Start, it.End, it.Seen)
	}
	if len(f.Around) > 0 { // A run's sessions may be of other families.
		_, last := l.view.Span()
		horizons[nil] = max(horizons[nil], last)
	}
	for s, last := range horizons {
		if now := l.view.Now; now != 0 && now-last < patience && (last < now || l.view.Range.AsOf != 0) {
			horizons[s] = now
		}
	}
	return first, horizons
}

// span sets a slice's times, ending it at a horizon if it has no end.
func (l *layout) span(s *Slice, horizon int64) *Slice {
	f := s.fact()
	s.Start = f.Start
	s.End = l.view.Range.End(f.End)
	if s.End == 0 {
		s.End = s.Start
		s.Open = lasts(f.Kind)
		if s.Open {
			s.End = max(s.Start, horizon)
		}
	}
	s.Failed = !s.Open && (f.Is(fact.Failed) || f.Kind == fact.Turn && f.Status == model.StatusFailed)
	s.Category, s.Name = describe(s)
	return s
}

// session makes a piece for each agent that worked in a session.
func (l *layout) session(in *assemble.Session, horizon int64) (pieces []*piece) {
	for _, t := range in.Turns {
		if !l.view.HoldsTurn(t) {
			continue
		}
		drawn := l.turn(t, horizon)
		if len(drawn) == 0 {
			continue
		}
		i := slices.IndexFunc(pieces, func(p *piece) bool { return p.process.name == t.Agent })
		if i < 0 {
			banner := &Slice{Category: Session, Name: sessionName(t), Turn: t}
			i = len(pieces)
			pieces = append(pieces, &piece{process: processKey{Session, t.Agent}, kind: rowName(in), slices: []*Slice{banner}})
		}
		p := pieces[i]
		banner := p.slices[0]
		for _, s := range drawn {
			p.add(s)
			if s.Item != nil {
				banner.Sum.Add(&s.Sum)
			}
		}
		banner.Start = p.start
		banner.End = p.end
	}
	if len(pieces) > 0 && len(in.Turns) == 1 && in.Turns[0].TurnKind == assemble.Startup { // A command's start is no conversation.
		pieces[0].slices = pieces[0].slices[1:]
	}
	return pieces
}

func (l *layout) turn(t *assemble.Turn, horizon int64) []*Slice {
	cut := l.view.Range
	drawn := make([]*Slice, 0, len(t.Items)+1)
	whole := l.span(&Slice{Turn: t}, horizon)
	if t.TurnKind != assemble.Synthetic && cut.Meets(t.Start, t.Last) {
		drawn = append(drawn, whole)
		drawn = append(drawn, l.arrows.attachTurn(whole)...)
	}
	room := make([]Slice, len(t.Items))
	for i, it := range t.Items {
		if !cut.Holds(it.When()) || !worthDrawing(it) {
			continue
		}
		room[i] = Slice{Turn: t, Item: it, Sum: cut.Sum(it)}
		s := l.span(&room[i], whole.End)
		whole.Sum.Add(&s.Sum)
		if it.Kind == fact.Message {
			l.arrows.attachMessage(s)
		}
		drawn = append(drawn, s)
	}
	return drawn
}

// worthDrawing leaves out bookkeeping, such as the note that a session's own
// background work is over.
func worthDrawing(it *assemble.Item) bool {
	switch it.Kind {
	case fact.MetricPoint:
		return it.Counts()
	case fact.Task:
		return it.Series != "" && it.To != it.Turn.In.ID
	}
	return it.Kind != fact.UnreadLine
}

// around makes a piece of a family's flows, and one of each thread of its programs.
func (l *layout) around(f *assemble.SessionTree, horizon int64) (pieces []*piece) {
	flows := &piece{process: processKey{Event, "run"}, kind: "flows"}
	for _, it := range f.Around {
		if end := l.view.Range.End(it.End); !l.view.HoldsAround(it) || !l.view.Range.Meets(it.Start, cmp.Or(end, math.MaxInt64)) {
			continue
		}
		p := flows
		if it.Kind == fact.Program {
			p = &piece{process: processKey{Program, programName(it)}, kind: threadName(it)}
		}
		p.add(l.span(&Slice{Item: it}, horizon))
		if len(p.slices) == 1 {
			pieces = append(pieces, p)
		}
	}
	return pieces
}

// rowFor gives a piece the first row of its kind that is free for all its time.
func (l *layout) rowFor(p *piece) *row {
	process := l.processes[p.process]
	if process == nil {
		process = &Process{ID: len(l.processes) + 1, Name: cmp.Or(mask.Title(p.process.name), "agent"), rows: map[string][]*row{}}
		if p.process.category == Session {
			process.Agent = p.process.name
		}
		l.processes[p.process] = process
		l.sheet.Processes = append(l.sheet.Processes, process)
	}
	rows := process.rows[p.kind]
	i := slices.IndexFunc(rows, func(r *row) bool {
		r.busy = slices.DeleteFunc(r.busy, func(b [2]int64) bool { return b[1] < l.sheet.From })
		return !slices.ContainsFunc(r.busy, func(b [2]int64) bool { return b[0] <= p.end && b[1] >= p.start })
	})
	if i < 0 {
		i = len(rows)
		rows = append(rows, &row{process: process, name: numbered(p.kind, "%s %d", len(rows)), index: process.count})
		process.rows[p.kind] = rows
		process.count++
	}
	rows[i].busy = append(rows[i].busy, [2]int64{p.start, p.end})
	return rows[i]
}

func (l *layout) track(t *Track) *Track {
	l.tracks++
	t.ID, l.sheet.Tracks = l.tracks, append(l.sheet.Tracks, t)
	return t
}

// numbered tells apart all but the first of several things of one name. Viewers
// that sort by name must keep a row's lanes before the next row.
func numbered(name, format string, index int) string {
	if index == 0 {
		return name
	}
	return fmt.Sprintf(format, name, index+1)
}
