package assemble

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/pricing"
)

// What it takes for something to be a sign of trouble.
const (
	Stalled = int64(10 * time.Minute) // Of a turn with no progress.

	loopCalls     = 5 // Identical ones, with nothing new between them.
	stormAttempts = 5 // Failed ones, within stormWindow.
	stormWindow   = int64(5 * time.Minute)
	leastRewrite  = 1024 // Tokens. Providers cache no less.
	maxEpisodes   = 50   // Of each kind, in each share.
)

// Findings is the evidence in a share from which findings are made. Each list is
// in order of time.
type Findings struct {
	Loops       []Finding   `json:"Loops,omitempty"`
	Stalls      []Finding   `json:"Stalls,omitempty"`
	RetryBursts []Finding   `json:"Storms,omitempty"`
	Quiet       *Finding    `json:"Quiet,omitempty"` // The open turn has made no progress since its Start.
	CacheMisses []CacheMiss `json:"Rewrites,omitempty"`
	Writes      []Write     `json:"Writes,omitempty"`
}

// A Finding is a stretch of time in which something went wrong.
type Finding struct {
	Start   int64       `json:"Start"`
	End     int64       `json:"End"`
	Count   int64       `json:"Count,omitempty"`
	Subject string      `json:"Subject,omitempty"` // The call, or the error.
	Cost    model.Money `json:"Cost,omitempty"`
}

// A CacheMiss is a request that paid again for what the one before it had cached.
type CacheMiss struct {
	At     int64       `json:"At"`
	Turn   int64       `json:"Turn"` // When its turn began.
	Gap    int64       `json:"Gap"`  // Since the request before it.
	Tokens int64       `json:"Tokens"`
	Extra  model.Money `json:"Extra"` // Above what reading them from the cache would have cost.
}

// A Write is a turn's first writing of a file.
type Write struct {
	File string `json:"File"`
	At   int64  `json:"At"`
	Turn int64  `json:"Turn"`
}

// signs finds those of one of the session's shares, given when its subagents worked.
func (s *Session) signs(share *SessionSummary, cut TimeRange, prices *pricing.Catalog, delegated []Finding) Findings {
	itemised := slices.ContainsFunc(s.Turns, func(t *Turn) bool { return slices.ContainsFunc(t.Items, (*Item).isWork) })
	w := watch{cut: cut, prices: prices}
	for _, t := range s.Turns {
		if t.Labels != share.Labels || share.Person || t.Is(fact.Person) || t.Start > cut.Until() {
			continue
		}
		if t.TurnKind != Synthetic && t.TurnKind != Startup {
			w.findStalls(t, delegated, itemised)
		}
		w.follow(t)
	}
	w.endStorm()
	return w.Findings
}

// delegations lists, for each session, when its subagents were at work.
func (f *SessionTree) delegations(cut TimeRange) map[*Session][]Finding {
	busy := map[*Session][]Finding{}
	for t := range f.Turns {
		if s := t.In; s.Starter != nil && !s.Is(fact.Advisor) && t.Start <= cut.Until() {
			busy[s.Starter] = append(busy[s.Starter], Finding{Start: t.Start, End: cmp.Or(cut.End(t.End), math.MaxInt64)})
		}
	}
	return busy
}

// A watch follows the work of one share.
type watch struct {
	Findings
	cut      TimeRange
	prices   *pricing.Catalog
	previous map[string]*Item // The latest request to each model.
	failures []*Item          // The latest failed attempts.
	storm    Finding
}

// keepEpisode adds an episode to a list, in place of the oldest if that is full.
func keepEpisode(list *[]Finding, e Finding) {
	*list = append((*list)[max(len(*list)-maxEpisodes+1, 0):], e)
}

func (w *watch) follow(t *Turn) {
	var calls repeats
	writes := len(w.Writes)
	mayLoop := mayLoop(t)
	for _, it := range t.Items {
		within := w.cut.Holds(it.When())
		switch {
		case it.Kind == fact.Request && it.Counts() && it.isWork():
			w.compareCache(it)
		case it.Kind == fact.Event && it.Name == "compacted":
			clear(w.previous)
		case it.Kind == fact.Request && w.cut.Sum(it).Failed > 0:
			w.noteFailure(it)
		case it.Kind == fact.Tool && within:
			if mayLoop {
				calls.note(it, w)
			}
			if it.To != "" && (!it.Is(fact.Failed) || w.cut.End(it.End) == 0) {
				w.noteWrites(it, writes)
			}
		}
	}
	calls.end(w)
}

// noteWrites adds the files that are not among the turn's, which begin at an index.
func (w *watch) noteWrites(it *Item, from int) {
	for file := range strings.SplitSeq(strings.ReplaceAll(it.To, `\`, "/"), "\n") {
		if !path.IsAbs(file) && !strings.Contains(file, ":/") {
			file = strings.ReplaceAll(cmp.Or(it.Turn.In.Workspace, it.Turn.Workspace, "."), `\`, "/") + "/" + file
		}
		file = path.Clean(file)
		if !slices.ContainsFunc(w.Writes[from:], func(known Write) bool { return known.File == file }) {
			w.Writes = append(w.Writes, Write{strings.Clone(file), it.Start, it.Turn.Start})
		}
	}
}

// compareCache notes a request that read less from the cache than the one before
// it had left there, though its prompt had not shrunk.
func (w *watch) compareCache(it *Item) {
	if w.previous == nil {
		w.previous = map[string]*Item{}
	}
	before := w.previous[it.Price.Model]
	w.previous[it.Price.Model] = it
	if before == nil || before.End > it.Start || it.Tokens.Prompt() < before.Tokens.Prompt() {
		return
	}
	lost := before.Tokens.CacheRead + before.Tokens.CacheWrite - it.Tokens.CacheRead
	if lost < leastRewrite || w.cut.Sum(it).Requests == 0 {
		return
	}
	r := CacheMiss{At: it.Start, Turn: it.Turn.Start, Gap: it.Start - before.Start, Tokens: lost}
	if it.Price.Priced && it.Price.Row != pricing.ByProducer {
		warm := *it.Fact
		t := &warm.Tokens
		rewritten := min(lost, t.CacheWrite)
		t.CacheRead += lost
		t.CacheWrite -= rewritten
		t.Input -= (lost - rewritten)
		t.CacheWrite1h = min(t.CacheWrite1h, t.CacheWrite)
		if quote := w.prices.Price(&warm); quote.Priced && quote.Row != pricing.ByProducer {
			r.Extra = max(it.Price.Cost-quote.Cost, 0)
		}
	}
	w.CacheMisses = append(w.CacheMisses, r)
}

// noteFailure begins a storm at enough failed attempts, and extends it for as
// long as they keep coming.
func (w *watch) noteFailure(it *Item) {
	if w.storm.Count > 0 && it.Start-w.storm.End > stormWindow {
		w.endStorm()
	}
	if w.storm.Count == 0 {
		w.failures = append(slices.DeleteFunc(w.failures, func(old *Item) bool { return it.Start-old.Start > stormWindow }), it)
		if len(w.failures) < stormAttempts {
			return
		}
		w.storm = Finding{Start: w.failures[0].Start, Count: stormAttempts - 1}
		w.failures = nil
	}
	w.storm.End = max(w.storm.End, it.Start, it.End)
	w.storm.Count++
	w.storm.Subject = cmp.Or(it.Title, w.storm.Subject)
}

func (w *watch) endStorm() {
	if w.storm.Count > 0 {
		keepEpisode(&w.RetryBursts, w.storm)
	}
	w.storm = Finding{}
}
