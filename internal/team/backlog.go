package team

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/indexer"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/sqlite"
	"github.com/hmz/hmz/query"
)

// A Backlog is what a destination may have, and lacks.
type Backlog struct {
	Sessions int       `json:"sessions"`
	Bytes    int64     `json:"bytes"` // As they are stored here, with any text.
	Since    time.Time `json:"since,omitzero"`
	// Mixed counts the sessions that stay here, since they also worked in a project that is not chosen.
	Mixed       int       `json:"mixed_sessions"`
	LastContact time.Time `json:"last_contact,omitzero"`

	trees    [][]*sqlite.Unsent
	position sqlite.Position // That of the log when it was taken.
}

// String says how much is waiting, and since when.
func (b *Backlog) String() string {
	text := "nothing is waiting to be sent"
	if b.Sessions > 0 {
		text = fmt.Sprintf("waiting to be sent: %s (%s)", format.Count(b.Sessions, "session"), humanize.Bytes(uint64(b.Bytes)))
	}
	if !b.Since.IsZero() {
		text += fmt.Sprintf(", since %s (%s ago)", b.Since.Local().Format(format.DateMinute), format.Length(max(time.Since(b.Since), 0)))
	}
	if !b.LastContact.IsZero() {
		text += "; the last sending was " + format.Length(max(time.Since(b.LastContact), 0)) + " ago"
	}
	return text
}

// MixedNote explains Mixed.
func (b *Backlog) MixedNote() string {
	return "not sent, for having also worked in a project that is not chosen: " + format.Count(b.Mixed, "session")
}

// A state is what a sender remembers of one destination. Its tags are a stored format.
type state struct {
	Position sqlite.Position `json:"position"` // All that might go before it has gone,
	Choice   string          `json:"choice"`   // by this choice of projects.
	Mixed    []storage.ID    `json:"mixed,omitempty"`

	Sequence     int64     `json:"sequence"`      // The highest so far.
	Acknowledged int64     `json:"acknowledged"`  // The latest that the server is to know of.
	FirstEdition int64     `json:"first_edition"` // Earlier ones are to be sent again.
	Contact      time.Time `json:"contact"`
}

// restart has everything sent again.
func (s *state) restart() {
	s.Position = sqlite.Position{}
	s.Acknowledged = 0
	s.FirstEdition = s.Sequence + 1
}

// An outbox is the state of one destination.
type outbox struct {
	sqlite.Outbox
	state
	to     *Destination
	reader *query.Reader
}

func (s *Sender) open(ctx context.Context, to *Destination) (*outbox, error) {
	o := &outbox{Outbox: s.Store.Outbox(to.Name()), to: to, reader: s.Reader}
	saved, err := o.State(ctx)
	if err == nil && saved != nil {
		err = json.Unmarshal(saved, &o.state)
	}
	if o.Choice != to.choice() {
		o.Choice = to.choice()
		o.Position = sqlite.Position{}
		o.Mixed = nil
	}
	return o, err
}

func (o *outbox) save(ctx context.Context, sent []sqlite.Sent) error {
	state, _ := json.Marshal(o.state) // Texts, numbers and times of today always encode.
	return o.Save(context.WithoutCancel(ctx), state, sent)
}

// eachTree visits the trees that have changed since a position, and returns the position that this covers.
func (o *outbox) eachTree(
	ctx context.Context, since sqlite.Position, visit func(sqlite.OutboxTree, *model.Summary) error,
) (sqlite.Position, error) {
	streams, position, err := o.Changed(ctx, since)
	if err != nil || len(streams) == 0 {
		return position, err
	}
	index, err := o.reader.Index(ctx)
	if err != nil {
		return position, err
	}
	if !index.IsSaved() {
		return position, errors.New("the store cannot be written, so what is sent could not be recorded")
	}

	seen := map[storage.ID]bool{}
	for _, stream := range streams {
		if seen[stream] {
			continue
		}
		tree, err := o.TreeOf(ctx, index.Version, stream)
		if err != nil {
			return position, err
		}
		for _, member := range tree.Streams {
			seen[member] = true
		}
		summary, err := totalsOf(tree.Row)
		if err == nil {
			err = visit(tree, summary)
		}
		if err != nil {
			return position, err
		}
	}
	return position, nil
}

func totalsOf(data []byte) (*model.Summary, error) {
	if len(data) == 0 {
		return new(model.Summary), nil
	}
	row, err := indexer.ParseRow(data)
	if err != nil {
		return nil, err
	}
	return row.Whole(indexer.TotalsOnly)
}

// backlog goes only as far in each tree as its row does, since the row says whose project it is.
func (o *outbox) backlog(ctx context.Context) (b *Backlog, err error) {
	b = &Backlog{LastContact: o.Contact}
	judge := o.to.judge()
	b.position, err = o.eachTree(ctx, o.Position, func(tree sqlite.OutboxTree, summary *model.Summary) error {
		verdict := judge(summary)
		o.Mixed = slices.DeleteFunc(o.Mixed, func(id storage.ID) bool { return slices.Contains(tree.Streams, id) })
		switch {
		case verdict == mixed:
			o.Mixed = append(o.Mixed, tree.Streams[0])
			return nil
		case len(summary.Sessions) == 0:
			tree.Revision = 0 // Nothing goes, but what was sent of it may have been taken back.
		case verdict == stays:
			return nil
		}

		var unsent []*sqlite.Unsent
		for _, stream := range tree.Streams {
			u, err := o.UnsentOf(ctx, stream, tree.Revision, o.FirstEdition)
			if err != nil {
				return err
			}
			if u != nil {
				unsent = append(unsent, u)
			}
		}
		b.add(unsent)
		return nil
	})
	b.Mixed = len(o.Mixed)
	return b, err
}

func (b *Backlog) add(tree []*sqlite.Unsent) {
	if len(tree) == 0 {
		return
	}
	b.trees = append(b.trees, tree)
	b.Sessions++
	for _, u := range tree {
		b.Bytes += u.Bytes
		if oldest := u.Oldest.UTC(); u.Oldest != 0 && (b.Since.IsZero() || oldest.Before(b.Since)) {
			b.Since = oldest
		}
	}
}

// Backlog says what is waiting to be sent. It sends nothing.
func (s *Sender) Backlog(ctx context.Context, to *Destination) (*Backlog, error) {
	o, err := s.open(ctx, to)
	if err != nil {
		return nil, err
	}
	return o.backlog(ctx)
}

// A Project is the stored work of one, and whether that may go.
type Project struct {
	Name     string
	Goes     bool
	IsMixed  bool // These sessions stay, since they also worked in a project that is not chosen.
	Sessions int
	Sum      model.Sum
}

// Preview lists all of the store's projects, those that go first. It sends nothing.
func (s *Sender) Preview(ctx context.Context, to *Destination) ([]Project, error) {
	o, err := s.open(ctx, to)
	if err != nil {
		return nil, err
	}
	judge := to.judge()
	totals := map[Project]Project{}
	_, err = o.eachTree(ctx, sqlite.Position{}, func(_ sqlite.OutboxTree, tree *model.Summary) error {
		verdict := judge(tree)
		for _, session := range tree.Sessions {
			key := Project{Name: session.Project, Goes: verdict == goes, IsMixed: verdict == mixed}
			own := cmp.Or(totals[key], key)
			if session.Counted && len(session.Lineage) == 0 {
				own.Sessions++
			}
			for i := range session.Usage {
				own.Sum.Add(&session.Usage[i].Sum)
			}
			if own != key {
				totals[key] = own
			}
		}
		return nil
	})
	rank := func(p Project) int { return slices.Index([]bool{p.Goes, p.IsMixed, true}, true) }
	return slices.SortedFunc(maps.Values(totals), func(a, b Project) int {
		return cmp.Or(rank(a)-rank(b), strings.Compare(a.Name, b.Name))
	}), err
}
