package fold

import (
	"cmp"
	"time"

	"github.com/hmz/hmz/internal/fact"
)

// nearby is how far apart two sources may place a thing that has no token
// counts to be known by.
const nearby = int64(5 * time.Second)

// A likeness is what two reports of one thing have in common without an id.
type likeness struct {
	session, tool  string
	kind           fact.Kind
	prompt, output int64
}

// pair joins the reports of sources that share no id: one to one, within a
// session, by token counts or tool name, and in order.
func (f *folding) pair() {
	var sources fact.Source
	anyLoose := false
	for _, it := range f.items {
		if pairable(it) {
			sources, anyLoose = sources|it.Source, anyLoose || it.Is(fact.Loose)
		}
	}
	if !anyLoose || sources == foremost(sources) {
		return
	}
	alike := map[likeness][]*Item{}
	for _, it := range f.items {
		if pairable(it) {
			l := likeness{session: it.Session, kind: it.Kind}
			switch it.Kind {
			case fact.Tool:
				l.tool = it.Name
			case fact.Request:
				l.prompt, l.output = it.Tokens.Prompt(), it.Tokens.Output
			}
			alike[l] = append(alike[l], it)
		}
	}
	for l, items := range alike {
		for _, source := range []fact.Source{fact.FromSpan, fact.FromLog, fact.FromHook} {
			var loose, known []*Item
			for _, it := range items {
				switch {
				case it.gone:
				case it.Is(fact.Loose) && foremost(it.Source) == source:
					loose = append(loose, it)
				case it.Source&source == 0 && (!it.Is(fact.Loose) || foremost(it.Source) < source):
					known = append(known, it)
				}
			}
			pairInOrder(loose, known, l.prompt+l.output > 0)
		}
	}
	f.sweep()
}

func foremost(sources fact.Source) fact.Source { return sources & -sources }

func pairable(it *Item) bool {
	return it.Session != "" && (it.Kind == fact.Turn || it.Kind == fact.Tool || it.Kind == fact.Request)
}

// pairInOrder walks both lists. The longer one skips an item if its next fits better.
func pairInOrder(loose, known []*Item, atAnyDistance bool) {
	for len(loose) > 0 && len(known) > 0 {
		a, b := loose[0], known[0]
		switch {
		case len(loose) > len(known) && distance(loose[1], b) < distance(a, b):
			loose = loose[1:]
		case len(known) > len(loose) && distance(a, known[1]) < distance(a, b):
			known = known[1:]
		case atAnyDistance || touch(a, b):
			merged := fact.Merge([]*fact.Fact{a.Fact, b.Fact})
			b.Fact, a.became, a.gone = &merged, b, true
			loose, known = loose[1:], known[1:]
		case a.Start < b.Start:
			loose = loose[1:]
		default:
			known = known[1:]
		}
	}
}

func distance(a, b *Item) int64 { return max(a.Start-b.Start, b.Start-a.Start) }

func touch(a, b *Item) bool {
	return a.Start <= cmp.Or(b.End, b.Start)+nearby && b.Start <= cmp.Or(a.End, a.Start)+nearby
}
