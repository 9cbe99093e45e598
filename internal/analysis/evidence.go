package analysis

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// maxFindings is how many of each kind a summary keeps.
const maxFindings = 50

// AddFindings fills the Findings of a summary from the tree and the range that it was made of.
// If the summary was extended with the tree, they follow the findings that it had.
func AddFindings(summary *model.Summary, tree *model.SessionTree, within model.TimeRange) {
	sessions := make(map[string]*model.Session, len(tree.Sessions))
	for _, s := range tree.Sessions {
		sessions[s.ID] = s
	}
	subagentWork := subagentWorkOf(tree, within)

	for _, own := range summary.Sessions {
		s := sessions[own.Session]
		if s == nil || own.Person {
			continue
		}
		sc := scanner{
			tree:         tree,
			within:       within,
			subagentWork: subagentWork[s.ID],
			reportsWork:  s.ReportsWork,
			found:        own.Findings,
			lastRequests: own.Progress.LastRequests,
		}
		for _, t := range s.Turns {
			if t.Labels == own.Labels && !t.Person && t.Start <= within.Until() {
				sc.scanTurn(t)
			}
		}
		sc.endRetryBurst()
		own.Findings = sc.found
		own.Progress.LastRequests = sc.lastRequests
	}
}

// A scanner gathers the evidence of one SessionSummary, turn by turn.
type scanner struct {
	tree         *model.SessionTree
	within       model.TimeRange
	subagentWork []progress // When the session's subagents were at work.
	reportsWork  bool       // The session reports its requests or tool calls one by one.

	found        model.Findings
	lastRequests []model.LastRequest // One for each model.
	failures     []*model.Item       // The latest failed attempts, while they make no burst.
	burst        model.Finding       // The one under way, if its Count is not zero.
}

// appendFinding adds to a list, and drops the oldest if that is full.
func appendFinding(list []model.Finding, f model.Finding) []model.Finding {
	return append(list[max(len(list)-maxFindings+1, 0):], f)
}

func (sc *scanner) scanTurn(t *model.Turn) {
	if t.Kind != model.Synthetic && t.Kind != model.Startup {
		sc.findStalls(t)
	}
	sc.findLoops(t)

	firstWrite := len(sc.found.Writes)
	for _, it := range t.Items {
		switch {
		case it.Kind == model.KindRequest && it.IsBilled() && it.IsWork():
			sc.findCacheMiss(it)
		case it.Kind == model.KindEvent && it.Name == model.CompactedEvent:
			sc.lastRequests = nil
		case it.Kind == model.KindRequest && sc.within.Sum(it).Failed > 0:
			sc.noteFailedAttempt(it)
		case it.Kind == model.KindToolCall && sc.within.Holds(it.When):
			if !it.Failed || sc.within.End(it.End) == 0 {
				sc.noteWrites(it, firstWrite)
			}
		}
	}
}

// noteWrites adds the files of a call that are not among its turn's, which begin at an index.
func (sc *scanner) noteWrites(call *model.Item, from int) {
	t := call.Turn
	for _, file := range call.ToolCall.Writes {
		file = fullPath(t, file)

		if !slices.ContainsFunc(sc.found.Writes[from:], func(known model.Write) bool { return known.File == file }) {
			write := model.Write{File: strings.Clone(file), At: call.Start, TurnStart: t.Start}
			sc.found.Writes = append(sc.found.Writes, write)
		}
	}
}

// fullPath is one spelling of a file that a turn names.
func fullPath(t *model.Turn, file string) string {
	file = withSlashes(file)
	if !path.IsAbs(file) && !strings.Contains(file, ":/") {
		file = withSlashes(cmp.Or(t.Session.Workspace, t.Workspace, ".")) + "/" + file
	}
	return path.Clean(file)
}

func withSlashes(file string) string { return strings.ReplaceAll(file, `\`, "/") }

// minCachedTokens is the least that providers cache.
const minCachedTokens = 1024

// findCacheMiss notes a request that read less from the cache than the one before
// it had left there, though its prompt had not shrunk.
func (sc *scanner) findCacheMiss(it *model.Item) {
	latest := model.LastRequest{Model: it.Request.Price.Model, Start: it.Start, End: it.End, Tokens: it.Request.Tokens}
	i := slices.IndexFunc(sc.lastRequests, func(r model.LastRequest) bool { return r.Model == latest.Model })
	if i < 0 {
		sc.lastRequests = append(sc.lastRequests, latest)
		return
	}
	before := sc.lastRequests[i]
	sc.lastRequests[i] = latest
	if before.End > it.Start {
		return
	}

	was := &before.Tokens
	now := &it.Request.Tokens
	lost := was.CacheRead + was.CacheWrite - now.CacheRead
	if now.Prompt() < was.Prompt() || lost < minCachedTokens || sc.within.Sum(it).Requests == 0 {
		return
	}
	sc.found.CacheMisses = append(sc.found.CacheMisses, model.CacheMiss{
		At:        it.Start,
		TurnStart: it.Turn.Start,
		Gap:       it.Start.Sub(before.Start),
		Tokens:    lost,
		Extra:     sc.extraCost(it, lost),
	})
}

// extraCost is what a request would have saved by reading some more tokens from the cache.
// It is zero unless the catalog has the price.
func (sc *scanner) extraCost(it *model.Item, lost int64) model.Money {
	paid := it.Request.Price
	if !paid.Priced || paid.ByProducer {
		return 0
	}

	tokens := it.Request.Tokens
	rewritten := min(lost, tokens.CacheWrite)
	tokens.CacheRead += lost
	tokens.CacheWrite -= rewritten
	tokens.Input -= lost - rewritten
	tokens.CacheWrite1h = min(tokens.CacheWrite1h, tokens.CacheWrite)

	warm := sc.tree.Reprice(it, tokens)
	if !warm.Priced || warm.ByProducer {
		return 0
	}
	return max(paid.Cost-warm.Cost, 0)
}

// burstAttempts is how many failed attempts within model.RetryWindow make a retry burst.
const burstAttempts = 5

// noteFailedAttempt begins a retry burst at enough of them, and extends it for as long as they keep coming.
func (sc *scanner) noteFailedAttempt(it *model.Item) {
	if sc.burst.Count > 0 && it.Start.Sub(sc.burst.End) > model.RetryWindow {
		sc.endRetryBurst()
	}

	if sc.burst.Count == 0 {
		isOld := func(failure *model.Item) bool { return it.Start.Sub(failure.Start) > model.RetryWindow }
		sc.failures = append(slices.DeleteFunc(sc.failures, isOld), it)
		if len(sc.failures) < burstAttempts {
			return
		}
		sc.burst = model.Finding{Start: sc.failures[0].Start, Count: burstAttempts - 1}
		sc.failures = nil
	}

	sc.burst.End = max(sc.burst.End, it.Start, it.End)
	sc.burst.Count++
	sc.burst.Subject = cmp.Or(it.Title, sc.burst.Subject)
}

func (sc *scanner) endRetryBurst() {
	if sc.burst.Count > 0 {
		sc.found.RetryBursts = appendFinding(sc.found.RetryBursts, sc.burst)
	}
	sc.burst = model.Finding{}
}

// SubjectOf names a request or a call as the Subject of a finding. Summaries store the result.
func SubjectOf(it *model.Item) string {
	switch {
	case it.Kind == model.KindRequest:
		return "a request to " + it.Request.Price.Model
	case it.Title == "":
		return mask.Title(it.Name)
	}
	return mask.Title(it.Name + ": " + it.Title)
}
