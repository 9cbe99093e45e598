package timeline

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// A layout is what must be remembered from one session tree to the next.
type layout struct {
	work      *model.Result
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
	busy    []model.TimeRange
}

// A piece is the slices that go into one row together: what one agent did in one
// session, a tree's flows, or a program's thread.
type piece struct {
	process    processKey
	kind       string // The rows that it can go in.
	slices     []*Slice
	start, end model.Time
}

func (p *piece) add(s *Slice) {
	p.slices = append(p.slices, s)
	p.start = min(cmp.Or(p.start, s.Start), s.Start)
	p.end = max(p.end, s.End)
}

func newLayout(work *model.Result) *layout {
	return &layout{
		work:      work,
		processes: map[processKey]*Process{},
		arrows:    planArrows(work),
		counters:  counters{byKey: map[counterKey]*counter{}},
	}
}

func (l *layout) draw(tree *model.SessionTree) *Sheet {
	first := startOf(tree)
	l.sheet = &Sheet{Tree: tree, From: first}
	l.flush(first)

	openUntil := l.openUntil(tree)
	pieces := l.runItems(tree, openUntil[nil])
	for _, s := range tree.Sessions {
		pieces = append(pieces, l.session(s, openUntil[s])...)
	}
	l.arrows.spawn(pieces)

	slices.SortStableFunc(pieces, func(a, b *piece) int { return cmp.Compare(a.start, b.start) })
	for _, p := range pieces {
		l.place(p)
	}
	return l.sheet
}

// place gives the slices of a piece their tracks, and adds them to the sheet.
func (l *layout) place(p *piece) {
	r := l.rowFor(p)
	for i, lane := range intoLanes(p.slices) {
		if i == len(r.lanes) {
			track := &Track{Process: r.process, Name: numbered(r.name, "%s (lane %d)", i), Row: r.index, Lane: i}
			r.lanes = append(r.lanes, l.addTrack(track))
		}
		for _, s := range lane.slices {
			s.Track = r.lanes[i]
			l.count(s, r)
		}
		l.sheet.Slices = append(l.sheet.Slices, lane.slices...)
	}
}

func (l *layout) finish() *Sheet {
	l.sheet = &Sheet{From: model.Forever}
	l.flush(model.Forever)
	return l.sheet
}

// startOf is when anything of a tree began.
func startOf(tree *model.SessionTree) model.Time {
	first := model.Forever
	for t := range tree.Turns {
		first = min(first, t.Start)
		if len(t.Items) > 0 {
			first = min(first, t.Items[0].Start)
		}
	}
	for _, it := range tree.RunItems {
		first = min(first, it.Start)
	}
	return first
}

// openUntil says up to when the open work of each session is drawn: its own or its subagents'
// latest sign of life, or now if that was recent. The nil session stands for the whole tree.
func (l *layout) openUntil(tree *model.SessionTree) map[*model.Session]model.Time {
	until := make(map[*model.Session]model.Time, len(tree.Sessions)+1)
	for _, s := range slices.Backward(tree.Sessions) {
		last := until[s]
		for _, t := range s.Turns {
			last = max(last, t.Last)
		}
		until[s] = last
		until[s.Parent] = max(until[s.Parent], last)
	}

	for _, it := range tree.RunItems {
		until[nil] = max(until[nil], it.Start, it.End, it.Seen)
	}
	if len(tree.RunItems) > 0 { // A run's sessions may be in other trees.
		_, last := l.work.Span()
		until[nil] = max(until[nil], last)
	}

	now := l.work.Now
	for s, last := range until {
		if now != 0 && !l.work.IsStale(last) && (last < now || l.work.Range.AsOf != 0) {
			until[s] = now
		}
	}
	return until
}

// complete sets the times, the state and the name of the slice of a turn or an item.
func (l *layout) complete(s *Slice, openUntil model.Time) *Slice {
	kind := model.KindTurn
	if it := s.Item; it != nil {
		kind = it.Kind
		s.Start = it.Start
		s.End = l.work.Range.End(it.End)
		s.Failed = it.Failed
	} else {
		s.Start = s.Turn.Start
		s.End = l.work.Range.End(s.Turn.End)
		s.Failed = s.Turn.Failed || s.Turn.Status == model.StatusFailed
	}

	switch {
	case s.End != 0:
	case lasts(kind):
		s.End = max(s.Start, openUntil)
		s.Open = true
		s.Failed = false
	default:
		s.End = s.Start
	}
	s.Category, s.Name = describe(s)
	return s
}

// session makes a piece for each agent that worked in a session.
func (l *layout) session(session *model.Session, openUntil model.Time) (pieces []*piece) {
	for _, t := range session.Turns {
		if !l.work.HoldsTurn(t) {
			continue
		}
		drawn := l.turn(t, openUntil)
		if len(drawn) == 0 {
			continue
		}

		i := slices.IndexFunc(pieces, func(p *piece) bool { return p.process.name == t.Agent })
		if i < 0 {
			whole := &Slice{Category: Session, Name: sessionName(t), Turn: t}
			i = len(pieces)
			pieces = append(pieces, &piece{
				process: processKey{Session, t.Agent}, kind: rowName(session), slices: []*Slice{whole},
			})
		}
		p := pieces[i]
		whole := p.slices[0]
		for _, s := range drawn {
			p.add(s)
			if s.Item != nil {
				whole.Sum.Add(&s.Sum)
			}
		}
		whole.Start = p.start
		whole.End = p.end
	}

	// The start of a command is no conversation, so it has no session's slice.
	if len(pieces) > 0 && len(session.Turns) == 1 && session.Turns[0].Kind == model.Startup {
		pieces[0].slices = pieces[0].slices[1:]
	}
	return pieces
}

func (l *layout) turn(t *model.Turn, openUntil model.Time) []*Slice {
	within := l.work.Range
	drawn := make([]*Slice, 0, len(t.Items)+1)
	whole := l.complete(&Slice{Turn: t}, openUntil)
	if t.Kind != model.Synthetic && within.Meets(t.Start, t.Last) {
		drawn = append(drawn, whole)
		drawn = append(drawn, l.arrows.attachTurn(whole)...)
	}

	itemSlices := make([]Slice, len(t.Items))
	for i, it := range t.Items {
		if !within.Holds(it.When) || !worthDrawing(it) {
			continue
		}
		itemSlices[i] = Slice{Turn: t, Item: it, Sum: within.Sum(it)}
		s := l.complete(&itemSlices[i], whole.End)
		whole.Sum.Add(&s.Sum)
		if it.Kind == model.KindMessage {
			l.arrows.attachMessage(s)
		}
		drawn = append(drawn, s)
	}
	return drawn
}

// worthDrawing leaves out bookkeeping, such as the note that a session's own
// background work is over.
func worthDrawing(it *model.Item) bool {
	switch it.Kind {
	case model.KindMetricPoint:
		return it.IsBilled()
	case model.KindTask:
		return it.TaskChange.ID != "" && it.TaskChange.Runs != it.Turn.Session.ID
	}
	return it.Kind != model.KindUnreadLine
}

// runItems makes a piece of a tree's flows, and one of each thread of its programs.
func (l *layout) runItems(tree *model.SessionTree, openUntil model.Time) (pieces []*piece) {
	flows := &piece{process: processKey{Event, "run"}, kind: "flows"}
	for _, it := range tree.RunItems {
		end := cmp.Or(l.work.Range.End(it.End), model.Forever)
		if !l.work.HoldsRunItem(it) || !l.work.Range.Meets(it.Start, end) {
			continue
		}
		p := flows
		if it.Kind == model.KindProgram {
			p = &piece{process: processKey{Program, programName(it)}, kind: threadName(it)}
		}
		p.add(l.complete(&Slice{Item: it}, openUntil))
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
		name := cmp.Or(mask.Title(p.process.name), "agent")
		process = &Process{ID: len(l.processes) + 1, Name: name, rows: map[string][]*row{}}
		if p.process.category == Session {
			process.Agent = p.process.name
		}
		l.processes[p.process] = process
		l.sheet.Processes = append(l.sheet.Processes, process)
	}

	rows := process.rows[p.kind]
	i := slices.IndexFunc(rows, func(r *row) bool {
		r.busy = slices.DeleteFunc(r.busy, func(busy model.TimeRange) bool { return busy.To < l.sheet.From })
		return !slices.ContainsFunc(r.busy, func(busy model.TimeRange) bool { return busy.Meets(p.start, p.end) })
	})
	if i < 0 {
		i = len(rows)
		rows = append(rows, &row{process: process, name: numbered(p.kind, "%s %d", len(rows)), index: process.rowCount})
		process.rows[p.kind] = rows
		process.rowCount++
	}
	rows[i].busy = append(rows[i].busy, model.TimeRange{From: p.start, To: p.end})
	return rows[i]
}

func (l *layout) addTrack(t *Track) *Track {
	l.tracks++
	t.ID = l.tracks
	l.sheet.Tracks = append(l.sheet.Tracks, t)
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
