package assemble

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/hmz/hmz/internal/fact"
)

// nearby is how far apart two sources may place a thing that has no token
// counts to be known by.
const nearby = int64(5 * time.Second)

// A likeness is what two reports of one thing have in common without an id.
type likeness struct {
	session, name, title string
	kind                 fact.Kind
	failed               bool
	prompt, output       int64
}

// pair joins the reports of sources that share no id: one to one, within a
// session, by token counts or tool name, and in order.
func (f *folding) pair() {
	var sources fact.Source
	var loose, sketched bool
	for _, it := range f.items {
		if it.Kind == fact.Turn || it.Kind == fact.Tool || it.Kind == fact.Request {
			sources |= it.Source
			loose = loose || it.Is(fact.NoStableID)
			sketched = sketched || it.isSketch()
		}
	}
	if !loose || sources == foremost(sources) && !sketched {
		return
	}
	for _, like := range []func(*Item) (likeness, bool){exactly, roughly, byOutput} {
		f.pairBy(like)
	}
	bySession := map[string][]*Item{}
	for _, it := range f.items {
		if !it.gone && it.Session != "" {
			bySession[it.Session] = append(bySession[it.Session], it)
		}
	}
	for _, items := range bySession {
		f.absorbPrompts(items)
		completeSketches(items)
	}
	f.sweep()
}

// exactly goes first, since parallel calls of one tool are reported in any order.
func exactly(it *Item) (likeness, bool) {
	switch it.Kind {
	case fact.Tool:
		return likeness{name: it.Name, title: it.Title, failed: it.Is(fact.Failed)}, true
	case fact.Request:
		return likeness{title: it.Purpose, prompt: it.Tokens.Prompt(), output: it.Tokens.Output}, !it.isSketch()
	}
	return likeness{}, it.Kind == fact.Turn
}

// roughly allows for telemetry that knows less: of a call its name, of a request not its purpose.
func roughly(it *Item) (likeness, bool) {
	if it.Kind == fact.Tool {
		return likeness{name: it.Name}, true
	}
	return likeness{prompt: it.Tokens.Prompt(), output: it.Tokens.Output},
		it.Kind == fact.Request && !it.isSketch() && (it.Purpose == "" || !it.Is(fact.NoStableID))
}

// byOutput allows for sources that disagree on which cached tokens the input holds.
func byOutput(it *Item) (likeness, bool) {
	return likeness{name: it.Model, title: it.Purpose, output: it.Tokens.Output}, it.Kind == fact.Request && it.Tokens.Output > 0
}

func (f *folding) pairBy(like func(*Item) (likeness, bool)) {
	alike := map[likeness][]*Item{}
	for _, it := range f.items {
		if l, ok := like(it); ok && !it.gone && it.Session != "" {
			l.session = it.Session
			l.kind = it.Kind
			alike[l] = append(alike[l], it)
		}
	}
	for l, items := range alike {
		for _, source := range []fact.Source{fact.FromSpan, fact.FromLog, fact.FromHook} {
			var loose, known []*Item
			for _, it := range items {
				switch {
				case it.gone:
				case it.Is(fact.NoStableID) && foremost(it.Source) == source:
					loose = append(loose, it)
				case it.Source&source == 0 && (!it.Is(fact.NoStableID) || foremost(it.Source) < source):
					known = append(known, it)
				}
			}
			pairInOrder(loose, known, l.prompt > 0)
		}
	}
}

func foremost(sources fact.Source) fact.Source { return sources & -sources }

// pairInOrder walks both lists. The longer one skips an item if its next fits better.
func pairInOrder(loose, known []*Item, atAnyDistance bool) {
	for len(loose) > 0 && len(known) > 0 {
		a := loose[0]
		b := known[0]
		// A turn that had ended, or a slash command, yields to a nearer one in any case.
		over := b.Kind == fact.Turn && (b.End != 0 && b.End < a.Start || b.Is(fact.Provisional))
		switch {
		case len(loose) > len(known) && distance(loose[1], b) < distance(a, b):
			loose = loose[1:]
		case (len(known) > len(loose) || over && len(known) > 1) && distance(a, known[1]) < distance(a, b):
			known = known[1:]
		case atAnyDistance || touch(a, b):
			b.take(a)
			loose = loose[1:]
			known = known[1:]
		case a.Start < b.Start:
			loose = loose[1:]
		default:
			known = known[1:]
		}
	}
}

// take merges another report of the same thing into an item.
func (it *Item) take(other *Item) {
	said := *other.Fact
	if said.Start == said.End && it.Start < said.End { // It knew only the end.
		said.Start = 0
	}
	merged := fact.Merge([]*fact.Fact{&said, it.Fact})
	it.Fact, other.became, other.gone = &merged, it, true
}

func distance(a, b *Item) int64 {
	if a.Start == a.End && b.End != 0 {
		return max(a.End-b.End, b.End-a.End)
	}
	return max(a.Start-b.Start, b.Start-a.Start)
}

func touch(a, b *Item) bool {
	return a.Start <= cmp.Or(b.End, b.Start)+nearby && b.Start <= cmp.Or(a.End, a.Start)+nearby
}

// absorbPrompts removes the logged prompts of a session that started no turn,
// since another source shows one running through them.
func (f *folding) absorbPrompts(items []*Item) {
	var running *Item
	var prompts []*Item
	for _, it := range items {
		switch {
		case it.Kind == fact.Turn && it.Is(fact.NoStableID) && it.Source == fact.FromLog && it.End == 0:
			if running != nil && (running.End == 0 || running.End > it.Start) {
				prompts = append(prompts, it)
			}
		case it.Kind == fact.Turn && !it.Is(fact.NoStableID|fact.Launcher):
			running = it
			prompts = nil
		}
		if len(prompts) > 0 && (running.End != 0 || it.isWork() && f.byKey(it.ParentKey) == running) {
			for _, prompt := range prompts {
				prompt.became = running
				prompt.gone = true
			}
			prompts = nil
		}
	}
}

// isSketch reports whether the item says only when, and perhaps why, a request was made.
func (it *Item) isSketch() bool {
	return it.Kind == fact.Request && it.Confidence == fact.Guessed && it.Flags&(fact.NoStableID|fact.HasUsage|fact.Failed) == fact.NoStableID
}

// completeSketches joins each sketch of a session to the request that ended next.
// One with no end lasts until the next such, which replaces it.
func completeSketches(items []*Item) {
	var sketches, ended []*Item
	for _, it := range items {
		if it.isSketch() {
			sketches = append(sketches, it)
		} else if it.Kind == fact.Request && it.End != 0 {
			ended = append(ended, it)
		}
	}
	if len(sketches) == 0 {
		return
	}
	slices.SortStableFunc(ended, func(a, b *Item) int { return cmp.Compare(a.End, b.End) })
	var next int64
	for _, sketch := range slices.Backward(sketches) {
		until := cmp.Or(sketch.End, next)
		open := sketch.End == 0
		i := sort.Search(len(ended), func(i int) bool { return ended[i].End > sketch.Start })
		if i < len(ended) && (until == 0 || ended[i].End <= until) {
			start := ended[i].Start
			ended[i].take(sketch)
			if open || start == ended[i].End {
				ended[i].Start = sketch.Start
			}
		} else {
			sketch.gone = open && next != 0
		}
		if open {
			next = sketch.Start
		}
	}
}
