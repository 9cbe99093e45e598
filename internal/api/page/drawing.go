package page

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hmz/hmz/internal/analysis/criticalpath"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/timeline"
)

// A Timeline is some work as the page's canvas takes it. Its times are Unix
// microseconds, which JavaScript's numbers hold exactly.
type Timeline struct {
	Groups []*group `json:"groups"`
	Arrows []*arrow `json:"arrows"`
	Texts  []string `json:"texts"` // The names, categories and sessions that lines refer to.

	texts  map[string]int
	groups map[*timeline.Process]*group
	lines  map[place]*line
	arrows map[uint64]*arrow
	slices map[timeline.Ref]*tip
}

// A place is a depth within one of the layout's tracks.
type place struct {
	track *timeline.Track
	depth int
}

type group struct {
	Name   string   `json:"name"` // That of the critical path has none.
	Tracks []*track `json:"tracks"`

	rank int
}

// ranks put the run's flows above its agents, and the programs that they started below.
var ranks = map[string]int{flow: -1, timeline.Program: 1}

// flow is a category of the page's own. As an event, a flow would have the colour of waiting on a person.
const flow = "flow"

// A track is one of the layout's rows, with all of its lanes.
type track struct {
	Name  string  `json:"name"`
	Lines []*line `json:"lines"`
}

// A line is slices that follow each other, as columns.
type line struct {
	ID       int      `json:"id"`
	Minor    bool     `json:"minor"` // It is drawn thin when room is short.
	Start    []int64  `json:"start"`
	End      []int64  `json:"end"`
	Name     []int    `json:"name"`
	Category []int    `json:"category"`
	Session  []int    `json:"session,omitempty"` // With Key, a slice's Ref. The critical path has none.
	Key      []string `json:"key,omitempty"`
	Failed   []int    `json:"failed"` // Those slices' indexes.

	// Only the critical path has these: each leg's kind, and the slice that it leads to, or nil.
	Kind  []int  `json:"kind,omitempty"`
	Leads []*tip `json:"leads,omitempty"`

	place
}

type arrow struct {
	Kind string `json:"kind"`
	From *tip   `json:"from"`
	To   *tip   `json:"to"`
}

type tip struct {
	Line  int   `json:"line"`
	Index int   `json:"index"`
	At    int64 `json:"at,omitempty"`
}

// legCategories colour the critical path as the slices that it runs through.
var legCategories = map[string]string{
	criticalpath.Model:  timeline.LLM,
	criticalpath.Tool:   timeline.Tool,
	criticalpath.Person: timeline.Event,
}

// TimelineOf lays out some work, under its critical path.
func TimelineOf(v *model.Result) (*Timeline, error) {
	d := &Timeline{
		Groups: []*group{}, Arrows: []*arrow{}, Texts: []string{},
		texts: map[string]int{}, groups: map[*timeline.Process]*group{}, lines: map[place]*line{}, arrows: map[uint64]*arrow{},
		slices: map[timeline.Ref]*tip{},
	}
	path := criticalpath.New(v)
	legs := &line{Failed: []int{}}
	for sheet, err := range timeline.Sheets(v, model.MetadataOnly) {
		if err != nil {
			return nil, err
		}
		d.addTracks(sheet)
		for _, s := range sheet.Slices {
			d.addSlice(s)
		}
		for _, leg := range path.Add(sheet) {
			d.addLeg(legs, leg)
		}
	}
	slices.SortStableFunc(d.Groups, func(a, b *group) int { return a.rank - b.rank })
	for _, g := range d.Groups {
		for _, t := range g.Tracks {
			slices.SortFunc(t.Lines, func(a, b *line) int { return cmp.Or(a.track.Lane-b.track.Lane, a.depth-b.depth) })
		}
	}
	for _, id := range slices.Sorted(maps.Keys(d.arrows)) {
		if a := d.arrows[id]; a.From != nil && a.To != nil { // The selection may hold only one end.
			d.Arrows = append(d.Arrows, a)
		}
	}
	legs.ID = len(d.lines)
	if len(legs.Start) > 0 {
		d.Groups = slices.Insert(d.Groups, 0, &group{Tracks: []*track{{"critical path", []*line{legs}}}})
	}
	return d, nil
}

func (d *Timeline) addTracks(sheet *timeline.Sheet) {
	for _, p := range sheet.Processes {
		d.groups[p] = &group{Name: p.Name}
		d.Groups = append(d.Groups, d.groups[p])
	}
	for _, t := range sheet.Tracks {
		if g := d.groups[t.Process]; !t.Counter && t.Lane == 0 { // Rows come in order.
			g.Tracks = append(g.Tracks, &track{Name: t.Name})
		}
	}
}

// isMinor leaves a session its turns and what they did, and a subagent only itself.
func isMinor(s *timeline.Slice) bool {
	switch {
	case s.Track.Lane > 0:
		return true
	case s.Turn == nil:
		return s.Depth > 1
	case s.Turn.Session.Parent != nil:
		return s.Depth > 0
	}
	return s.Depth == 0 || s.Depth > 2
}

func (d *Timeline) extend(l *line, start, end model.Time, name, category string) {
	l.Start = append(l.Start, int64(start)/1e3)
	l.End = append(l.End, int64(end)/1e3)
	l.Name = append(l.Name, d.text(name))
	l.Category = append(l.Category, d.text(category))
}

// addLeg extends the critical path. A gap between turns has no slice, and leads to the work that ended it.
func (d *Timeline) addLeg(path *line, leg criticalpath.Leg) {
	d.extend(path, leg.Start, leg.End, cmp.Or(leg.Name, leg.Kind), cmp.Or(legCategories[leg.Kind], timeline.Session))
	slice := d.slices[leg.Ref]
	if n := len(path.Leads); n > 0 && path.Leads[n-1] == nil {
		path.Leads[n-1] = slice
	}
	path.Kind = append(path.Kind, d.text(leg.Kind))
	path.Leads = append(path.Leads, slice)
}

func (d *Timeline) addSlice(s *timeline.Slice) {
	at := place{s.Track, s.Depth}
	l := d.lines[at]
	if l == nil {
		l = &line{ID: len(d.lines), Minor: isMinor(s), Failed: []int{}, place: at}
		t := d.groups[s.Track.Process].Tracks[s.Track.Row]
		d.lines[at] = l
		t.Lines = append(t.Lines, l)
	}
	index := len(l.Start)
	ref := s.Ref()
	category := s.Category
	if s.Item != nil && s.Item.Kind == model.KindFlow {
		category = flow
	}
	if s.Turn == nil {
		d.groups[s.Track.Process].rank = ranks[category]
	}
	d.extend(l, s.Start, s.End, s.Name, category)
	l.Session = append(l.Session, d.text(ref.Session))
	l.Key = append(l.Key, ref.Key)
	d.slices[ref] = &tip{Line: l.ID, Index: index}
	if s.Failed {
		l.Failed = append(l.Failed, index)
	}
	for _, end := range s.Out {
		d.arrow(end).From = &tip{l.ID, index, int64(end.At) / 1e3}
	}
	for _, end := range s.In {
		d.arrow(end).To = &tip{l.ID, index, int64(end.At) / 1e3}
	}
}

func (d *Timeline) arrow(end timeline.Arrow) *arrow {
	if d.arrows[end.ID] == nil {
		d.arrows[end.ID] = &arrow{Kind: end.Kind}
	}
	return d.arrows[end.ID]
}

func (d *Timeline) text(text string) int {
	i, known := d.texts[text]
	if !known {
		i = len(d.Texts)
		d.texts[text] = i
		d.Texts = append(d.Texts, text)
	}
	return i
}
