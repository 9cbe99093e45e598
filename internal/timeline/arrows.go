package timeline

import (
	"fmt"
	"sort"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/view"
)

// tick is the least time that every format can tell apart.
const tick = int64(time.Microsecond)

// arrows holds the ends of arrows until their slices are drawn. Those that can
// join two families are planned from the view's shares, before any is folded.
type arrows struct {
	count    uint64
	out, in  map[spot][]Arrow // Of turns.
	messages map[spot][]Arrow
	receipts map[spot][]receipt // By the turn that they arrived in.
}

// A spot is a turn, by its agent and start, or a message, by its addressee and time.
type spot struct {
	session, name string
	at            int64
}

type receipt struct {
	assemble.Note
	key  string
	head Arrow
}

func (a *arrows) next(kind string, at int64) (tail, head Arrow) {
	a.count++
	return Arrow{a.count, kind, at}, Arrow{a.count, kind, at + tick}
}

func planArrows(v *view.Result) arrows {
	a := arrows{out: map[spot][]Arrow{}, in: map[spot][]Arrow{}, messages: map[spot][]Arrow{}, receipts: map[spot][]receipt{}}
	for _, p := range v.Handovers() {
		if p.From.Session == "" || p.To.Session == "" {
			continue
		}
		from := spot{p.From.Session, p.From.Agent, p.From.Start}
		to := spot{p.To.Session, p.To.Agent, p.To.Start}
		tail, head := a.next(Handover, from.at)
		a.out[from] = append(a.out[from], tail)
		a.in[to] = append(a.in[to], head)
	}
	var book map[address][]*assemble.SessionSummary
	for _, sender := range v.Sessions {
		for i, note := range sender.Messages {
			if book == nil {
				book = addressBook(v)
			}
			if note.Error == "" {
				a.planMessage(sender, i, book[address{view.GroupOf(&sender.Labels), note.To}])
			}
		}
	}
	return a
}

type address struct {
	group view.Group
	name  string
}

// addressBook lists shares by the names under which a message can reach them.
func addressBook(v *view.Result) map[address][]*assemble.SessionSummary {
	book := map[address][]*assemble.SessionSummary{}
	for _, s := range v.Sessions {
		names := []string{s.Agent, s.Session}
		if len(s.Lineage) > 0 {
			names = []string{s.Title, s.Type, s.Session[strings.LastIndexAny(s.Session, "/:")+1:]}
		}
		for _, name := range names {
			if key := (address{view.GroupOf(&s.Labels), name}); name != "" {
				book[key] = append(book[key], s)
			}
		}
	}
	return book
}

// planMessage points a message at the addressee's turn that was open, or else at its next.
func (a *arrows) planMessage(sender *assemble.SessionSummary, index int, addressees []*assemble.SessionSummary) {
	note := sender.Messages[index]
	var to spot
	for _, s := range addressees {
		i := sort.Search(len(s.Turns), func(i int) bool { return s.Turns[i].Start > note.At })
		if i > 0 && (s.Turns[i-1].End == 0 || s.Turns[i-1].End > note.At) {
			i--
		}
		if s != sender && i < len(s.Turns) && (to.at == 0 || s.Turns[i].Start < to.at) {
			to = spot{s.Session, s.Agent, s.Turns[i].Start}
		}
	}
	if to.at == 0 {
		return
	}
	from := spot{sender.Session, note.To, note.At}
	tail, head := a.next(Sent, note.At)
	a.messages[from] = append(a.messages[from], tail)
	if to.at > note.At {
		a.in[to] = append(a.in[to], head)
	} else {
		a.receipts[to] = append(a.receipts[to], receipt{note, fmt.Sprint("message ", index, " of ", sender.Agent, " in ", sender.Session), head})
	}
}

// attachTurn gives a turn its arrows, and returns a slice for each message that
// arrived while it was open.
func (a *arrows) attachTurn(s *Slice) (received []*Slice) {
	at := spot{s.Turn.In.ID, s.Turn.Agent, s.Start}
	s.Out = a.out[at]
	for _, head := range a.in[at] {
		s.point(head)
	}
	for _, r := range a.receipts[at] {
		said := &fact.Fact{Kind: fact.Message, Key: r.key, From: r.From, To: r.To, Title: r.Text, Start: r.head.At}
		received = append(received, &Slice{
			Category: Message, Name: titled("from "+r.From, r.Text), Start: said.Start, End: said.Start,
			In: []Arrow{r.head}, Turn: s.Turn, Item: &assemble.Item{Fact: said, Turn: s.Turn},
		})
	}
	delete(a.out, at)
	delete(a.in, at)
	delete(a.receipts, at)
	return received
}

func (a *arrows) attachMessage(s *Slice) {
	at := spot{s.Turn.In.ID, s.Item.To, s.Start}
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
	var drawn map[*fact.Fact]*Slice
	for _, p := range pieces {
		child := p.slices[0]
		if child.Category != Session || child.Turn.Starter() == nil || child.Turn.In.Is(fact.Advisor) {
			continue
		}
		if drawn == nil {
			drawn = map[*fact.Fact]*Slice{}
			for _, p := range pieces {
				for _, s := range p.slices {
					drawn[s.fact()] = s
				}
			}
		}
		parent := drawn[child.Turn.Starter().Fact]
		if call := child.Turn.In.Launch; call != nil && drawn[call.Fact] != nil {
			parent = drawn[call.Fact]
		}
		if parent != nil && parent.Start < child.End {
			tail, head := a.next(Spawn, parent.Start)
			parent.Out = append(parent.Out, tail)
			child.point(head)
		}
	}
}
