package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/model"
)

// The kinds of Finding. The values are those of the API and of the settings.
const (
	Loop       = "loop"
	Stall      = "stall"
	CacheMiss  = "cache_miss"
	RetryBurst = "retry_storm"
	Lopsided   = "lopsided"
	Collision  = "collision"
	Failed     = "failed"

	// These are found in the trees, so Findings does not list them and they raise no alert.
	FailingTool  = "failing_tool"
	CostlyResult = "costly_result"
)

// A Finding is something that went wrong. Its End is zero while a stall lasts.
type Finding struct {
	model.Finding
	Kind string
	// Key is the same for as long as it is the same trouble, however that grows.
	Key string
	// Session is where it happened. It is nil for Lopsided, which is about a whole team.
	Session *model.SessionSummary

	// Each of these is set for one kind.
	LostCache *LostCache
	Imbalance *Imbalance              // Lopsided.
	Writers   []*model.SessionSummary // Collision. Its Subject is the file.
	Failure   *model.Failure
}

// LostCache adds up the cache misses of a session.
type LostCache struct {
	Tokens       int64         // That were paid for again.
	LongestPause time.Duration // Before any of the misses.
}

// MayHaveExpired reports whether a pause was long enough to explain a miss.
func (c *LostCache) MayHaveExpired() bool { return c.LongestPause >= cacheTTL }

const (
	// cacheTTL is the shortest time for which providers keep a prompt cached.
	cacheTTL = 5 * time.Minute
	// minLostTokens is how much a session must pay for twice to make a finding.
	minLostTokens = 10_000
)

// Findings lists, earliest first, those with evidence from a moment on. It reads only the summaries.
func Findings(work *model.Result, since model.Time) []Finding {
	found := append(collisions(work, since), lopsidedTeams(work, since)...)
	for _, s := range work.Sessions {
		if s.Last >= since.Add(-stallAfter) {
			found = appendSessionFindings(found, s, work.Until)
		}
	}

	found = slices.DeleteFunc(found, func(f Finding) bool { return cmp.Or(f.End, f.Start.Add(stallAfter)) < since })
	slices.SortFunc(found, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), strings.Compare(a.Key, b.Key))
	})
	return found
}

// appendSessionFindings adds what one summary shows by itself.
func appendSessionFindings(found []Finding, s *model.SessionSummary, now model.Time) []Finding {
	finding := func(kind string, evidence model.Finding) Finding {
		return Finding{Finding: evidence, Kind: kind, Key: keyOf(kind, s.Session, evidence.Start), Session: s}
	}

	if s.Failure != nil {
		f := finding(Failed, model.Finding{Start: s.Failure.At, End: s.Failure.At})
		f.Failure = s.Failure
		found = append(found, f)
	}
	for _, loop := range s.Loops {
		found = append(found, finding(Loop, loop))
	}
	for _, stall := range s.Stalls {
		found = append(found, finding(Stall, stall))
	}
	if s.Quiet != nil && now.Sub(s.Quiet.Start) >= stallAfter {
		found = append(found, finding(Stall, *s.Quiet))
	}
	for _, burst := range s.RetryBursts {
		found = append(found, finding(RetryBurst, burst))
	}
	if misses, lost := sumCacheMisses(s.CacheMisses); lost.Tokens >= minLostTokens {
		f := finding(CacheMiss, misses)
		f.LostCache = new(lost)
		found = append(found, f)
	}
	return found
}

func sumCacheMisses(misses []model.CacheMiss) (all model.Finding, lost LostCache) {
	for _, miss := range misses {
		all.Start = cmp.Or(all.Start, miss.At)
		all.End = miss.At
		all.Count++
		all.Cost += miss.Extra
		lost.Tokens += miss.Tokens
		lost.LongestPause = max(lost.LongestPause, miss.Gap)
	}
	return all, lost
}

// keyOf takes only the minute of the start, since a second source may move that a little.
func keyOf(kind, subject string, start model.Time) string {
	return fmt.Sprintf("%s %q %d", kind, subject, start/model.Time(time.Minute))
}
