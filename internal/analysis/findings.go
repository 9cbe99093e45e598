package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/view"
)

// The kinds of Finding.
const (
	Loop       = "loop"
	Stall      = "stall"
	CacheMiss  = "cache_miss"
	RetryStorm = "retry_storm"
	Lopsided   = "lopsided"
	Collision  = "collision"
	Failed     = "failed"
)

// A Finding is something that went wrong.
type Finding struct {
	Kind     string    `json:"kind"`
	Text     string    `json:"text"`
	Run      string    `json:"run,omitempty"`
	Agent    string    `json:"agent"`
	Session  string    `json:"session,omitempty"`
	Since    time.Time `json:"since"`
	Until    time.Time `json:"until,omitzero"` // Zero while a stall lasts.
	Evidence Evidence  `json:"evidence"`

	// Key is the same for as long as it is the same trouble, however that grows.
	Key string `json:"-"`
}

// Evidence is the figures behind a finding. Each kind uses some of them.
type Evidence struct {
	Subject  string      `json:"subject,omitempty"` // The call, the error or the file.
	Count    int64       `json:"count,omitempty"`
	Seconds  Seconds     `json:"seconds,omitempty"`
	Tokens   int64       `json:"tokens,omitempty"`
	Cost     model.Money `json:"cost_usd,omitempty"`
	Share    float64     `json:"share,omitempty"`
	Agents   []string    `json:"agents,omitempty"`
	ExitCode int         `json:"exit_code,omitempty"`
}

// missedTokens is how much a session must pay for twice to make a finding.
const missedTokens = 10_000

// Findings lists, earliest first, those with evidence from a moment on. It reads
// only the view's shares.
func Findings(v *view.Result, since int64) []Finding {
	found := append(collisions(v, since), lopsided(v, since)...)
	for _, s := range v.Sessions {
		if s.Last >= since-assemble.Stalled {
			found = appendOwn(found, s, v.Until)
		}
	}
	found = slices.DeleteFunc(append([]Finding{}, found...), func(f Finding) bool {
		return cmp.Or(f.Until, f.Since.Add(time.Duration(assemble.Stalled))).UnixNano() < since
	})
	slices.SortFunc(found, func(a, b Finding) int { return cmp.Or(a.Since.Compare(b.Since), strings.Compare(a.Key, b.Key)) })
	return found
}

// appendOwn adds what one share shows by itself.
func appendOwn(found []Finding, s *assemble.SessionSummary, now int64) []Finding {
	add := func(kind string, e assemble.Finding, tokens int64, text string) {
		found = append(found, Finding{
			Kind: kind, Text: who(s) + " " + text, Run: s.Run, Agent: s.Agent, Session: s.Session, Since: report.Time(e.Start), Until: report.Time(e.End),
			Evidence: Evidence{Subject: e.Subject, Count: e.Count, Seconds: between(e.Start, cmp.Or(e.End, now)), Tokens: tokens, Cost: e.Cost},
			Key:      keyOf(kind, s.Session, e.Start),
		})
	}
	if f := s.Failure; f != nil {
		add(Failed, assemble.Finding{Start: f.At, End: f.At}, 0, "failed with "+f.String())
		found[len(found)-1].Evidence.ExitCode = f.Code
	}
	for _, e := range s.Loops {
		add(Loop, e, 0, fmt.Sprintf("made the same call %d times in %s%s%s", e.Count, between(e.Start, e.End), costing(", for ", e.Cost), after(": ", e.Subject)))
	}
	for _, e := range s.Stalls {
		add(Stall, e, 0, fmt.Sprintf("made no progress for %s%s", between(e.Start, e.End), after(", during ", e.Subject)))
	}
	if e := s.Quiet; e != nil && now-e.Start >= assemble.Stalled {
		add(Stall, *e, 0, fmt.Sprintf("has made no progress for %s%s", between(e.Start, now), after(", during ", e.Subject)))
	}
	for _, e := range s.RetryBursts {
		add(RetryStorm, e, 0, fmt.Sprintf("had %d requests fail in %s%s", e.Count, between(e.Start, e.End), after(": ", e.Subject)))
	}
	var misses assemble.Finding
	var tokens, longest int64
	for _, r := range s.CacheMisses {
		misses = assemble.Finding{Start: cmp.Or(misses.Start, r.At), End: r.At, Count: misses.Count + 1, Cost: misses.Cost + r.Extra}
		tokens += r.Tokens
		longest = max(longest, r.Gap)
	}
	if tokens >= missedTokens {
		cause := "with no pause long enough to expire it"
		if longest >= cacheLife {
			cause = "after a pause of up to " + between(0, longest).String()
		}
		add(CacheMiss, misses, tokens, fmt.Sprintf("lost its cache %s, %s: %s tokens were paid for again%s",
			times(misses.Count), cause, humanize.Comma(tokens), costing(", at an extra ", misses.Cost)))
	}
	return found
}

// keyOf takes the minute, since a second source may move a start a little.
func keyOf(kind, subject string, start int64) string {
	return fmt.Sprintf("%s %q %d", kind, subject, start/int64(time.Minute))
}

// who names an agent, or one of its subagents.
func who(s *assemble.SessionSummary) string {
	if len(s.Lineage) > 0 {
		return mask.Title(s.Agent + " ▸ " + cmp.Or(s.Title, s.Type, "subagent"))
	}
	return mask.Title(s.Agent)
}

func times(n int64) string {
	if n == 1 {
		return "once"
	}
	return format.Count(n, "time")
}

func after(lead, text string) string {
	if text == "" {
		return ""
	}
	return lead + text
}

func costing(lead string, cost model.Money) string {
	if cost == 0 {
		return ""
	}
	return lead + format.Dollars(&cost, false)
}
