package web

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/hmz/hmz/internal/app"
	"github.com/hmz/hmz/internal/store"
	"github.com/hmz/hmz/internal/timeline"
	"github.com/hmz/hmz/internal/view"
	"github.com/hmz/hmz/query"
)

// A drawing is a timeline as the page's canvas takes it. Its times are Unix
// microseconds, which JavaScript's numbers hold exactly.
type drawing struct {
	Groups []*group `json:"groups"`
	Arrows []*arrow `json:"arrows"`
	Texts  []string `json:"texts"` // The names, categories and sessions that lines refer to.

	texts  map[string]int
	lines  int
	tracks map[*timeline.Track]*track
	arrows map[uint64]*arrow
}

type group struct {
	Name   string   `json:"name"`
	Tracks []*track `json:"tracks"`
}

type track struct {
	Name  string  `json:"name"`
	Lines []*line `json:"lines"` // By depth.

	row, lane int
}

// A line is slices that follow each other, as columns.
type line struct {
	ID       int      `json:"id"`
	Start    []int64  `json:"start"`
	End      []int64  `json:"end"`
	Name     []int    `json:"name"`
	Category []int    `json:"category"`
	Session  []int    `json:"session"`
	Key      []string `json:"key"`
	Failed   []int    `json:"failed"` // Those slices' indexes.
}

type arrow struct {
	Kind string `json:"kind"`
	From *tip   `json:"from"`
	To   *tip   `json:"to"`
}

type tip struct {
	Line  int   `json:"line"`
	Index int   `json:"index"`
	At    int64 `json:"at"`
}

func drawingOf(_ context.Context, _ *app.App, v *view.View, _ url.Values) (*drawing, error) {
	d := &drawing{
		Groups: []*group{}, Arrows: []*arrow{}, Texts: []string{},
		texts: map[string]int{}, tracks: map[*timeline.Track]*track{}, arrows: map[uint64]*arrow{},
	}
	groups := map[*timeline.Process]*group{}
	for sheet, err := range timeline.Sheets(v, store.HeadsOnly) {
		if err != nil {
			return nil, err
		}
		for _, p := range sheet.Processes {
			groups[p] = &group{p.Name, []*track{}}
			d.Groups = append(d.Groups, groups[p])
		}
		for _, t := range sheet.Tracks {
			if !t.Counter {
				d.tracks[t] = &track{t.Name, []*line{}, t.Row, t.Lane}
				groups[t.Process].Tracks = append(groups[t.Process].Tracks, d.tracks[t])
			}
		}
		for _, s := range sheet.Slices {
			d.add(s)
		}
	}
	for _, g := range d.Groups {
		slices.SortFunc(g.Tracks, func(a, b *track) int { return cmp.Or(a.row-b.row, a.lane-b.lane) })
	}
	for _, id := range slices.Sorted(maps.Keys(d.arrows)) {
		if a := d.arrows[id]; a.From != nil && a.To != nil { // The selection may hold only one end.
			d.Arrows = append(d.Arrows, a)
		}
	}
	return d, nil
}

func (d *drawing) add(s *timeline.Slice) {
	t := d.tracks[s.Track]
	for ; len(t.Lines) <= s.Depth; d.lines++ {
		t.Lines = append(t.Lines, &line{ID: d.lines, Failed: []int{}})
	}
	l, ref := t.Lines[s.Depth], s.Ref()
	index := len(l.Start)
	l.Start, l.End = append(l.Start, s.Start/1e3), append(l.End, s.End/1e3)
	l.Name, l.Category = append(l.Name, d.text(s.Name)), append(l.Category, d.text(s.Category))
	l.Session, l.Key = append(l.Session, d.text(ref.Session)), append(l.Key, ref.Key)
	if s.Failed {
		l.Failed = append(l.Failed, index)
	}
	for _, end := range s.Out {
		d.arrow(end).From = &tip{l.ID, index, end.At / 1e3}
	}
	for _, end := range s.In {
		d.arrow(end).To = &tip{l.ID, index, end.At / 1e3}
	}
}

func (d *drawing) arrow(end timeline.Arrow) *arrow {
	if d.arrows[end.ID] == nil {
		d.arrows[end.ID] = &arrow{Kind: end.Kind}
	}
	return d.arrows[end.ID]
}

func (d *drawing) text(text string) int {
	i, known := d.texts[text]
	if !known {
		i = len(d.Texts)
		d.texts[text], d.Texts = i, append(d.Texts, text)
	}
	return i
}

// detailSize is about the most bytes of a prompt, an input or an output that are shown.
const detailSize = 1 << 18

// details are what is known of one slice, in the order in which to show it.
type details []detail

type detail struct {
	Name  string `json:"name"`
	Value any    `json:"value"`
}

// detailsOf reads the slice that the parameters in (its session) and key name.
func detailsOf(ctx context.Context, a *app.App, v *view.View, q url.Values) (*details, error) {
	s, err := find(ctx, a, v, timeline.Ref{Session: q.Get("in"), Key: q.Get("key")})
	if err != nil {
		return nil, err
	} else if s == nil {
		return nil, fmt.Errorf("%w: %s holds no such slice", query.ErrNotFound, v.Name)
	}
	list := details{}
	for _, attr := range s.AppendDetails(nil, detailSize) {
		list = append(list, detail{attr.Key, attr.Value.Any()})
	}
	return &list, nil
}

// find spares reading the bodies of a whole run where the slice's session will do.
// It will not for a message from another session, nor for the session's own
// slice, whose sums are only of what the view holds.
func find(ctx context.Context, a *app.App, v *view.View, ref timeline.Ref) (*timeline.Slice, error) {
	if ref.Session != "" {
		if own, err := a.Reader.View(ctx, query.Selection{Sessions: []string{ref.Session}}, a.Now()); err == nil {
			if s, err := timeline.Find(own, ref); err != nil || s != nil && s.Category != timeline.Session {
				return s, err
			}
		}
	}
	return timeline.Find(v, ref)
}
