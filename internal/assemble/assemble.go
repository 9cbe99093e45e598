// Package assemble turns the facts of one session tree into a model.SessionTree, and that into
// a model.Summary. It does no I/O and has no clock, and its result depends only on the set of facts.
//
// Assembly works on private copies of the facts, so the times in this package's own types are
// the stored record's Unix nanoseconds. export.go alone converts them to the model.
package assemble

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/pricing"
)

// Version changes whenever the same facts would give another model.Summary.
const Version = 9

// Assemble works out what a set of facts says. It does not change the facts, and the result
// shares only strings with them, so the caller may reuse the slice.
func Assemble(facts []fact.Fact, prices *pricing.Catalog) *model.SessionTree {
	buffers := bufferPool.Get().(*buffers)
	defer buffers.release()
	return assemble(fact.Known(facts), prices, buffers, nil).export(prices, new(itemSpace))
}

// An Assembly is the result of Borrow. It is valid only during the call that it is passed to.
type Assembly struct {
	Tree *model.SessionTree

	given     []fact.Fact
	assembler *assembler
}

// Borrow is Assemble for a caller that needs the tree only until use returns, such as one that
// summarizes it. It reuses the memory of the items, and so makes a fraction of the garbage.
//
// With a seal, the facts are those that it left open and any that have come since, and the tree holds
// only the open work. If they would change what is sealed, Borrow returns false without calling use.
func Borrow(facts []fact.Fact, prices *pricing.Catalog, seal *Seal, use func(*Assembly)) bool {
	buffers := bufferPool.Get().(*buffers)
	defer buffers.release()
	defer buffers.lent.clear()

	facts = fact.Known(facts)
	a := assemble(facts, prices, buffers, seal)
	if seal != nil && !seal.admits(a) {
		return false
	}
	use(&Assembly{Tree: a.export(prices, &buffers.lent), given: facts, assembler: a})
	return true
}

func assemble(facts []fact.Fact, prices *pricing.Catalog, buffers *buffers, seal *Seal) *assembler {
	a := &assembler{buffers: buffers, sessions: map[string]*session{}, seal: cmp.Or(seal, &noSeal)}
	a.identify(facts)
	a.dropReplays()
	a.pair()
	a.adoptSideTurns()
	a.followParents()
	a.orderSessions()
	for _, s := range a.ordered {
		s.place()
	}
	a.noteSkews()
	a.closeTurns()
	a.completeLabels()
	a.bill(prices)
	return a
}

// An assembler holds the state of one call of Assemble.
type assembler struct {
	buffers *buffers
	facts   []fact.Fact // Those given, in their order, with the uses of reused ids told apart.
	keys    keyIndex
	reused  map[string]bool // The ids that name several things.
	seal    *Seal           // What came before the facts. Never nil.

	items    []*item // By start. Those that a step discards stay until the next sweep.
	runItems []*item // Flows and programs.

	sessions    map[string]*session
	lastSession *session   // The one asked for last, which is usually the next one too.
	ordered     []*session // Each after its parent. Set by orderSessions.

	// The steps note these for sealing.
	sawCopies     bool  // Sessions hold copies of each other's history.
	tieBreakUntil int64 // The latest moment that has decided who owns a copy.
	accounts      map[account]billing
	dissolved     map[string]bool // The sessions that were only side requests.
}

// buffers are the large arrays of an assembler, which the next one reuses.
type buffers struct {
	items   []item
	members []*fact.Fact
	indexes []int32
	lent    itemSpace
}

var bufferPool = sync.Pool{New: func() any { return new(buffers) }}

// release returns the buffers to the pool, with no pointers that would keep facts or trees in memory.
func (b *buffers) release() {
	clear(b.items)
	clear(b.members)
	bufferPool.Put(b)
}

// resize gives a buffer a length.
func resize[T any](buffer *[]T, length int) []T {
	*buffer = slices.Grow((*buffer)[:0], length)[:length]
	return *buffer
}

// A session is a model.Session in the making.
type session struct {
	fact.Fact
	id         string
	parent     *session
	parentCall *item
	depth      int
	turns      []*turn
	unplaced   []*item // Items whose ancestors name no turn.
	nested     bool    // Only the place of its span makes it a subagent.
	exported   *model.Session

	stated modelChoice // What its own facts say, before its turns fill that in.
	before *turn       // Stands for its sealed turns, if it has any.
}

// A turn is a model.Turn in the making.
type turn struct {
	*fact.Fact
	session  *session
	kind     model.TurnKind
	items    []*item
	last     int64 // Its latest sign of life.
	failure  *model.Failure
	skew     time.Duration
	parts    []*turn // One for each agent that it passed to.
	declared string  // The session that its span named.
	implied  bool    // No source reported it.
	exported *model.Turn

	// The steps note these for sealing.
	launch           string     // As its own facts give it.
	forward          turnLabels // What it had before later turns filled it in.
	spread           turnLabels // What it had after.
	superseded       bool       // Only a later turn shows that it has ended.
	endedWithCommand bool       // Only the end of its command does. A later turn would give it another end.
}

// An item is the merged facts of one thing, and a model.Item in the making.
type item struct {
	fact.Fact
	parent     *item
	turn       *turn
	session    *session
	call       *item // The nearest tool call above it, within its turn.
	mergedInto *item // The item that this one was found to be.
	price      model.Price
	reach      int64 // If not zero, it depends on all that happens before this.
	orphaned   bool  // It or an ancestor names a parent that has not arrived.
	repeated   bool  // Its usage is the sum of its descendants'.
	discarded  bool
	byTrace    bool // Its session or its turn was found through its trace.
	visit      visit
	exported   *model.Item
}

// session returns the session with an id, and makes it if need be.
func (a *assembler) session(id string) *session {
	if a.lastSession != nil && a.lastSession.id == id {
		return a.lastSession
	}
	s := a.sessions[id]
	if s == nil {
		s = &session{id: id}
		a.sessions[id] = s
	}
	a.lastSession = s
	return s
}

// turns yields every turn, session by session.
func (a *assembler) turns(yield func(*turn) bool) {
	for _, s := range a.ordered {
		for _, t := range s.turns {
			if !yield(t) {
				return
			}
		}
	}
}

// addItem gives a turn an item that no source reported by itself.
func (a *assembler) addItem(t *turn, f fact.Fact) {
	it := &item{Fact: f, turn: t}
	t.items = append(t.items, it)
	a.items = append(a.items, it)
}

// sweep removes the discarded items, and sorts the rest.
func (a *assembler) sweep() {
	a.items = slices.DeleteFunc(a.items, isDiscarded)
	slices.SortFunc(a.items, compareItems)
}

func isDiscarded(it *item) bool { return it.discarded }

func compareItems(a, b *item) int { return compareFacts(&a.Fact, &b.Fact) }
func compareTurns(a, b *turn) int { return compareFacts(a.Fact, b.Fact) }

func compareFacts(a, b *fact.Fact) int {
	if a.Start != b.Start {
		return cmp.Compare(a.Start, b.Start)
	}
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.End, b.End), strings.Compare(a.Key, b.Key))
}

// elapsed is the time from one of a fact's moments to another.
func elapsed(from, to int64) time.Duration { return time.Duration(to - from) }

// root is the top-level session that s descends from, or s.
func (s *session) root() *session {
	for s.parent != nil {
		s = s.parent
	}
	return s
}

// life is what the session's own facts say of its process.
func (s *session) life() model.Life {
	life := model.Life{Watched: s.Is(fact.Watched)}
	if s.End >= s.Seen {
		life.Exited = model.Time(s.End)
	}
	return life
}

// host is the session whose process this one runs in: itself, or the nearest above it of which that is known.
func (s *session) host() *session {
	for s.parent != nil && s.End == 0 && !s.Is(fact.Watched) {
		s = s.parent
	}
	return s
}

// isWork reports whether the item is a turn's own request or tool call.
func (it *item) isWork() bool {
	return it.Kind == fact.Tool || it.Kind == fact.Request && it.Purpose == ""
}

// when is the moment that places the item in a day or a range of time.
func (it *item) when() model.Time { return model.Time(cmp.Or(it.At, it.Start)) }
