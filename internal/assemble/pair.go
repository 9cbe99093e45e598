package assemble

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"time"

	"github.com/hmz/hmz/internal/fact"
)

// pairingSlack is how far apart two sources may place a thing that has no token counts to be known by.
const pairingSlack = 5 * time.Second

// pair joins the reports of sources that share no id, such as a CLI's logs and its transcript.
//
// Invariant: pairing is one to one and stays within a session, and it only ever joins an item
// marked NoStableID to an item that its source has not reported. So two requests of one source
// never become one, however alike they are, and a request that two sources report counts once.
//
// Items are put in buckets by a signature, and in each bucket the two sources' lists are walked
// in order of time. There are three rounds, each with a weaker signature for what is left:
// exactSignature, roughSignature, outputSignature. Requests with equal prompts pair at any
// distance in time, since their counts identify them. All else must be within pairingSlack.
//
// For example, with tokens as input/output:
//
//	transcript  100/5 at 10s   100/5 at 20s   300/9 at 30s
//	log                        100/5 at 21s   300/9 at 31s   400/2 at 40s
//
// The bucket 100/5 has two items of the transcript and one of the log. The longer list skips
// the one at 10s, since its next is nearer, and the one at 20s takes the log's. The two 300/9
// pair, and 400/2 stays by itself until the transcript catches up: four requests in all.
//
// Two cases that are not one to one follow: see absorbPrompts and mergePlaceholders.
func (a *assembler) pair() {
	if !a.needsPairing() {
		return
	}
	a.pairUses()
	a.pairBy(exactSignature)
	a.pairBy(roughSignature)
	a.pairBy(outputSignature)

	bySession := map[string][]*item{}
	for _, it := range a.items {
		if !it.discarded && it.Session != "" {
			bySession[it.Session] = append(bySession[it.Session], it)
		}
	}
	for _, items := range bySession {
		a.absorbPrompts(items)
		mergePlaceholders(items)
	}
	a.sweep()
}

// needsPairing reports whether any item lacks a stable id, and there is something to join it to.
func (a *assembler) needsPairing() bool {
	var sources fact.Source
	var hasUnstable, hasPlaceholder bool
	for _, it := range a.items {
		if isPairable(&it.Fact) {
			sources |= it.Source
			hasUnstable = hasUnstable || it.Is(fact.NoStableID)
			hasPlaceholder = hasPlaceholder || it.isPlaceholder()
		}
	}
	return hasUnstable && (sources != bestSource(sources) || hasPlaceholder)
}

// isPairable reports whether pair looks at a thing.
func isPairable(f *fact.Fact) bool {
	return f.Kind == fact.Turn || f.Kind == fact.Tool || f.Kind == fact.Request || f.Is(fact.IssuedAlias)
}

// A signature is what two reports of one thing have in common without an id.
type signature struct {
	session, name, title string
	kind                 fact.Kind
	failed               bool
	prompt, output       int64
}

// exactSignature goes first, since parallel calls of one tool are reported in any order.
func exactSignature(it *item) (signature, bool) {
	switch it.Kind {
	case fact.Tool:
		return signature{name: it.Name, title: it.Title, failed: it.Is(fact.Failed)}, true
	case fact.Request:
		return signature{title: it.Purpose, prompt: it.Tokens.Prompt(), output: it.Tokens.Output}, !it.isPlaceholder()
	}
	return signature{}, it.Kind == fact.Turn
}

// roughSignature allows for telemetry that knows only a call's name, or not a request's purpose.
func roughSignature(it *item) (signature, bool) {
	if it.Kind == fact.Tool {
		return signature{name: it.Name}, true
	}
	applies := it.Kind == fact.Request && !it.isPlaceholder() && (it.Purpose == "" || !it.Is(fact.NoStableID))
	return signature{prompt: it.Tokens.Prompt(), output: it.Tokens.Output}, applies
}

// outputSignature allows for sources that disagree on which cached tokens the input holds.
func outputSignature(it *item) (signature, bool) {
	applies := it.Kind == fact.Request && it.Tokens.Output > 0
	return signature{name: it.Model, title: it.Purpose, output: it.Tokens.Output}, applies
}

func (a *assembler) pairBy(signatureOf func(*item) (signature, bool)) {
	buckets := map[signature][]*item{}
	for _, it := range a.items {
		if sig, ok := signatureOf(it); ok && !it.discarded && it.Session != "" {
			sig.session = it.Session
			sig.kind = it.Kind
			buckets[sig] = append(buckets[sig], it)
		}
	}

	for sig, items := range buckets {
		if sig.prompt > 0 {
			pairSources(items, true)
			continue
		}
		for burst := range bursts(items) {
			pairSources(burst, false)
		}
	}
}

// bursts divides items, which are by start, wherever nothing goes on for longer than pairingSlack.
// No pair can span such a gap, and the lists on one side of it then have no say on the other.
func bursts(items []*item) iter.Seq[[]*item] {
	return func(yield func([]*item) bool) {
		from := 0
		var until int64
		for i, it := range items {
			if i > 0 && elapsed(until, it.Start) > pairingSlack {
				if !yield(items[from:i]) {
					return
				}
				from = i
			}
			until = max(until, it.Start, it.End)
		}
		yield(items[from:])
	}
}

// pairSources pairs each source's items that have no stable id with those that it has not reported.
func pairSources(items []*item, atAnyDistance bool) {
	if len(items) < 2 {
		return
	}
	for _, source := range [...]fact.Source{fact.FromSpan, fact.FromLog, fact.FromHook} {
		var unstable, known []*item
		for _, it := range items {
			switch {
			case it.discarded:
			case it.Is(fact.NoStableID) && bestSource(it.Source) == source:
				unstable = append(unstable, it)
			case it.Source&source == 0 && (!it.Is(fact.NoStableID) || bestSource(it.Source) < source):
				known = append(known, it)
			}
		}
		pairInOrder(unstable, known, atAnyDistance)
	}
}

// bestSource is the first of a set, in the order transcript, span, log, metric, hook.
func bestSource(sources fact.Source) fact.Source { return sources & -sources }

// pairInOrder walks both lists. The longer one skips an item if its next fits better.
func pairInOrder(unstable, known []*item, atAnyDistance bool) {
	for len(unstable) > 0 && len(known) > 0 {
		a := unstable[0]
		b := known[0]
		// A turn that had ended, or a slash command, yields to a nearer one in any case.
		yields := b.Kind == fact.Turn && (b.End != 0 && b.End < a.Start || b.Is(fact.Provisional))
		maySkipKnown := len(known) > len(unstable) || yields && len(known) > 1

		switch {
		case len(unstable) > len(known) && distance(unstable[1], b) < distance(a, b):
			unstable = unstable[1:]
		case maySkipKnown && distance(a, known[1]) < distance(a, b):
			known = known[1:]
		case atAnyDistance || nearlyOverlap(a, b):
			b.absorb(a)
			unstable = unstable[1:]
			known = known[1:]
		case a.Start < b.Start:
			unstable = unstable[1:]
		default:
			known = known[1:]
		}
	}
}

// absorb merges another report of the same thing into an item.
func (it *item) absorb(other *item) {
	if other.Start == other.End && it.Start < other.End { // It knew only the end.
		report := other.Fact
		report.Start = 0
		it.Fact = fact.Merge([]*fact.Fact{&report, &it.Fact})
	} else {
		it.Fact = fact.Merge([]*fact.Fact{&other.Fact, &it.Fact})
	}
	other.mergedInto = it
	other.discarded = true
}

// distance is that between the starts, or between the ends if a is only an instant.
func distance(a, b *item) time.Duration {
	if a.Start == a.End && b.End != 0 {
		return elapsed(a.End, b.End).Abs()
	}
	return elapsed(a.Start, b.Start).Abs()
}

func nearlyOverlap(a, b *item) bool {
	return elapsed(cmp.Or(b.End, b.Start), a.Start) <= pairingSlack &&
		elapsed(cmp.Or(a.End, a.Start), b.Start) <= pairingSlack
}

// absorbPrompts removes the logged prompts of a session that started no turn,
// since another source shows one running through them.
func (a *assembler) absorbPrompts(items []*item) {
	var running *item
	var prompts []*item
	for _, it := range items {
		switch {
		case it.Kind != fact.Turn:
		case it.Is(fact.NoStableID) && it.Source == fact.FromLog && it.End == 0:
			if running != nil && (running.End == 0 || running.End > it.Start) {
				prompts = append(prompts, it)
			}
		case !it.Is(fact.NoStableID | fact.Launcher):
			running = it
			if it.Source == fact.FromLog {
				running = nil
			}
			prompts = nil
		}
		if len(prompts) == 0 {
			continue
		}

		ranThrough := running.End != 0 || it.isWork() && a.byKey(it.ParentKey) == running
		if ranThrough {
			for _, prompt := range prompts {
				prompt.mergedInto = running
				prompt.discarded = true
			}
			prompts = nil
		}
	}
}

// isPlaceholder reports whether the item says only when, and perhaps why, a request was made.
func (it *item) isPlaceholder() bool {
	return it.Kind == fact.Request && it.Confidence == fact.Guessed &&
		it.Is(fact.NoStableID) && !it.Is(fact.HasUsage|fact.Failed)
}

// mergePlaceholders joins each placeholder of a session to the request that ended next.
// One with no end lasts until the next such, which replaces it.
func mergePlaceholders(items []*item) {
	var placeholders, ended []*item
	for _, it := range items {
		if it.isPlaceholder() {
			placeholders = append(placeholders, it)
		} else if it.Kind == fact.Request && it.End != 0 {
			ended = append(ended, it)
		}
	}
	if len(placeholders) == 0 {
		return
	}
	slices.SortStableFunc(ended, func(a, b *item) int { return cmp.Compare(a.End, b.End) })

	var nextOpen int64 // The start of the next placeholder with no end.
	for _, placeholder := range slices.Backward(placeholders) {
		until := cmp.Or(placeholder.End, nextOpen)
		isOpen := placeholder.End == 0
		i := sort.Search(len(ended), func(i int) bool { return ended[i].End > placeholder.Start })
		if i < len(ended) && (until == 0 || ended[i].End <= until) {
			request := ended[i]
			start := request.Start
			request.absorb(placeholder)
			if isOpen || start == request.End {
				request.Start = placeholder.Start
			}
		} else {
			placeholder.discarded = isOpen && nextOpen != 0
			placeholder.reach = justAfter(until)
		}
		if isOpen {
			nextOpen = placeholder.Start
		}
	}
}
