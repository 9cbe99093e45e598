package timeline

import (
	"cmp"
	"fmt"
	"sort"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/model"
)

// tick is the least time that every format can tell apart.
const tick = time.Microsecond

// arrows holds the ends of arrows until their slices are drawn. Those that can
// join two session trees are planned from the summaries, before any tree is loaded.
type arrows struct {
	count    uint64
	out, in  map[anchor][]Arrow // Of turns.
	messages map[anchor][]Arrow
	receipts map[anchor][]receipt // By the turn that they arrived in.
}

// An anchor is a turn, by its agent and start, or a message, by its addressee and time.
type anchor struct {
	session, name string
	at            model.Time
}

type receipt struct {
	model.Note
	key  string
	head Arrow
}

func (a *arrows) next(kind string, at model.Time) (tail, head Arrow) {
	a.count++
	return Arrow{ID: a.count, Kind: kind, At: at}, Arrow{ID: a.count, Kind: kind, At: at.Add(tick)}
}

func planArrows(work *model.Result) arrows {
	a := arrows{
		out:      map[anchor][]Arrow{},
		in:       map[anchor][]Arrow{},
		messages: map[anchor][]Arrow{},
		receipts: map[anchor][]receipt{},
	}
	for _, h := range analysis.SortedHandovers(work) {
		if h.From.Session == "" || h.To.Session == "" {
			continue
		}
		from := anchor{session: h.From.Session, name: h.From.Agent, at: h.From.Start}
		to := anchor{session: h.To.Session, name: h.To.Agent, at: h.To.Start}
		tail, head := a.next(Handover, from.at)
		a.out[from] = append(a.out[from], tail)
		a.in[to] = append(a.in[to], head)
	}

	var addressees map[address][]*model.SessionSummary
	for _, sender := range work.Sessions {
		for i, note := range sender.Messages {
			if addressees == nil {
				addressees = sessionsByAddress(work)
			}
			if note.Error == "" {
				a.planMessage(sender, i, addressees[address{model.GroupOf(&sender.Labels), note.To}])
			}
		}
	}
	return a
}

type address struct {
	group model.Group
	name  string
}

// sessionsByAddress lists summaries by the names under which a message can reach them.
func sessionsByAddress(work *model.Result) map[address][]*model.SessionSummary {
	addressees := map[address][]*model.SessionSummary{}
	for _, s := range work.Sessions {
		names := []string{s.Agent, s.Session}
		if len(s.Lineage) > 0 {
			names = []string{s.Title, s.Type, s.Session[strings.LastIndexAny(s.Session, "/:")+1:]}
		}
		for _, name := range names {
			if key := (address{model.GroupOf(&s.Labels), name}); name != "" {
				addressees[key] = append(addressees[key], s)
			}
		}
	}
	return addressees
}

// planMessage points a message at the addressee's turn that was open, or else at its next.
func (a *arrows) planMessage(sender *model.SessionSummary, index int, addressees []*model.SessionSummary) {
	note := sender.Messages[index]
	var to anchor
	for _, s := range addressees {
		i := sort.Search(len(s.Turns), func(i int) bool { return s.Turns[i].Start > note.At })
		if i > 0 && (s.Turns[i-1].End == 0 || s.Turns[i-1].End > note.At) {
			i--
		}
		if s != sender && i < len(s.Turns) && (to.at == 0 || s.Turns[i].Start < to.at) {
			to = anchor{session: s.Session, name: s.Agent, at: s.Turns[i].Start}
		}
	}
	if to.at == 0 {
		return
	}
	from := anchor{session: sender.Session, name: note.To, at: note.At}
	tail, head := a.next(Sent, note.At)
	a.messages[from] = append(a.messages[from], tail)
	if to.at > note.At {
		a.in[to] = append(a.in[to], head)
	} else {
		key := fmt.Sprint("message ", index, " of ", sender.Agent, " in ", sender.Session)
		a.receipts[to] = append(a.receipts[to], receipt{Note: note, key: key, head: head})
	}
}

// attachTurn gives a turn its arrows, and returns a slice for each message that
// arrived while it was open.
func (a *arrows) attachTurn(s *Slice) (received []*Slice) {
	at := anchor{session: s.Turn.Session.ID, name: s.Turn.Agent, at: s.Start}
	s.Out = a.out[at]
	for _, head := range a.in[at] {
		s.point(head)
	}
	for _, r := range a.receipts[at] {
		message := &model.Item{
			Kind: model.KindMessage, Key: r.key, Title: r.Text, Start: r.head.At, When: r.head.At,
			Turn: s.Turn, Message: &model.Message{From: r.From, To: r.To},
		}
		received = append(received, &Slice{
			Category: Message, Name: titled("from "+r.From, r.Text), Start: message.Start, End: message.Start,
			In: []Arrow{r.head}, Turn: s.Turn, Item: message,
		})
	}
	delete(a.out, at)
	delete(a.in, at)
	delete(a.receipts, at)
	return received
}

func (a *arrows) attachMessage(s *Slice) {
	at := anchor{session: s.Turn.Session.ID, name: s.Item.Message.To, at: s.Start}
	if tails := a.messages[at]; len(tails) > 0 && !s.Failed {
		s.Out = tails[:1:1]
		a.messages[at] = tails[1:]
	}
}

// point ends an arrow as early in a slice as it can.
func (s *Slice) point(head Arrow) {
	head.At = min(max(head.At, s.Start), s.End)
	s.In = append(s.In, head)
}

// spawn joins each subagent to the call that started it, or else to the turn.
func (a *arrows) spawn(pieces []*piece) {
	var drawn *sliceIndex
	for _, p := range pieces {
		child := p.slices[0]
		if child.Category != Session || child.Turn.Parent == nil || child.Turn.Session.Advisor {
			continue
		}
		if drawn == nil {
			drawn = indexSlices(pieces)
		}

		parent := cmp.Or(drawn.ofItem(child.Turn.Session.ParentCall), drawn.turns[child.Turn.Parent])
		if parent != nil && parent.Start < child.End {
			tail, head := a.next(Spawn, parent.Start)
			parent.Out = append(parent.Out, tail)
			child.point(head)
		}
	}
}

// A sliceIndex finds the slices of turns and of items.
type sliceIndex struct {
	turns map[*model.Turn]*Slice
	items map[*model.Item]*Slice
}

func indexSlices(pieces []*piece) *sliceIndex {
	index := &sliceIndex{turns: map[*model.Turn]*Slice{}, items: map[*model.Item]*Slice{}}
	for _, p := range pieces {
		for _, s := range p.slices {
			if s.Item != nil {
				index.items[s.Item] = s
			} else if s.isTurn() {
				index.turns[s.Turn] = s
			}
		}
	}
	return index
}

// ofItem is nil if the item is nil or was not drawn.
func (index *sliceIndex) ofItem(it *model.Item) *Slice {
	if it != nil && it.Kind == model.KindTurn {
		return index.turns[it.Turn]
	}
	return index.items[it]
}
