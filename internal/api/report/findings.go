package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// A Finding is something that went wrong, in a sentence and in figures.
type Finding struct {
	Kind     string    `json:"kind"` // One of the kinds of package analysis.
	Text     string    `json:"text"`
	Run      string    `json:"run,omitempty"`
	Agent    string    `json:"agent"`
	Session  string    `json:"session,omitempty"`
	Since    time.Time `json:"since"`
	Until    time.Time `json:"until,omitzero"` // Zero while a stall lasts.
	Evidence Evidence  `json:"evidence"`
	// Instances are the slices that show it, earliest first. Only an Explanation has them.
	Instances []Instance `json:"instances"`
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

// FindingsOf words the findings that have evidence from a moment on, earliest first.
func FindingsOf(work *model.Result, since model.Time) []Finding {
	return wordFindings(work, analysis.Findings(work, since))
}

func wordFindings(work *model.Result, all []analysis.Finding) []Finding {
	findings := []Finding{}
	names := sessionNames{}
	for _, found := range all {
		f := Finding{Kind: found.Kind, Since: found.Start.UTC(), Until: found.End.UTC(), Key: found.Key}
		if s := found.Session; s != nil {
			f.Run = s.Run
			f.Agent = s.Agent
			f.Session = s.Session
		}

		switch found.Kind {
		case analysis.Lopsided:
			f.describeImbalance(found.Imbalance)
		case analysis.Collision:
			f.describeCollision(&found, names)
		default:
			f.describeSession(&found, names.of(found.Session), work.Until)
		}
		findings = append(findings, f)
	}
	return findings
}

// describeSession words a finding that one session shows by itself.
func (f *Finding) describeSession(found *analysis.Finding, who string, now model.Time) {
	length := secondsBetween(found.Start, cmp.Or(found.End, now))
	f.Evidence = Evidence{Subject: found.Subject, Count: found.Count, Seconds: length, Cost: found.Cost}

	switch found.Kind {
	case analysis.Failed:
		f.Evidence.ExitCode = found.Failure.Code
		f.Text = fmt.Sprintf("%s failed with %s", who, found.Failure)
	case analysis.Loop:
		f.Text = fmt.Sprintf("%s made the same call %d times in %s%s%s",
			who, found.Count, length, costClause(", for ", found.Cost), clause(": ", found.Subject))
	case analysis.Stall:
		made := "made"
		if found.End == 0 {
			made = "has made"
		}
		f.Text = fmt.Sprintf("%s %s no progress for %s%s", who, made, length, clause(", during ", found.Subject))
	case analysis.RetryBurst:
		f.Text = fmt.Sprintf("%s had %d requests fail in %s%s", who, found.Count, length, clause(": ", found.Subject))
	case analysis.CacheMiss:
		lost := found.LostCache
		cause := "with no pause long enough to expire it"
		if lost.MayHaveExpired() {
			cause = "after a pause of up to " + secondsOf(lost.LongestPause).String()
		}
		f.Evidence.Tokens = lost.Tokens
		f.Text = fmt.Sprintf("%s lost its cache %s, %s: %s tokens were paid for again%s",
			who, howOften(found.Count), cause, humanize.Comma(lost.Tokens), costClause(", at an extra ", found.Cost))
	}
}

func (f *Finding) describeImbalance(team *analysis.Imbalance) {
	unit := "turns"
	if team.ByTokens {
		unit = "tokens"
	}
	f.Run = team.Run
	f.Agent = team.Busiest
	f.Evidence = Evidence{Count: team.Turns, Tokens: team.Tokens, Share: team.Fraction, Agents: team.Agents}
	f.Text = fmt.Sprintf("%s has %d%% of the %s of %d agents, in %d of %d turns",
		mask.Title(team.Busiest), int(team.Fraction*100), unit, len(team.Agents), team.Turns, team.TeamTurns)
}

func (f *Finding) describeCollision(found *analysis.Finding, names sessionNames) {
	agents := make([]string, len(found.Writers))
	for i, s := range found.Writers {
		agents[i] = names.of(s)
	}
	slices.Sort(agents)
	agents = slices.Compact(agents)

	var writers string
	switch len(agents) {
	case 1:
		writers = fmt.Sprintf("%d sessions of %s", len(found.Writers), agents[0])
	case 2, 3:
		writers = english.WordSeries(agents, "and")
	default:
		writers = fmt.Sprintf("%s, %s and %d others", agents[0], agents[1], len(agents)-2)
	}
	f.Evidence = Evidence{Subject: found.Subject, Count: int64(len(found.Writers)), Agents: agents}
	f.Text = fmt.Sprintf("%s wrote one file while at work together: %s", writers, mask.Title(found.Subject))
}

// sessionNames caches names, since masking is slow and a session may be in many findings.
type sessionNames map[*model.SessionSummary]string

// of names an agent, or one of its subagents.
func (names sessionNames) of(s *model.SessionSummary) string {
	name, known := names[s]
	if !known {
		name = s.Agent
		if len(s.Lineage) > 0 {
			name += " ▸ " + cmp.Or(s.Title, s.Type, "subagent")
		}
		name = mask.Title(name)
		names[s] = name
	}
	return name
}

func howOften(n int64) string {
	if n == 1 {
		return "once"
	}
	return format.Count(n, "time")
}

// clause is some text after its lead, or nothing if the text is empty.
func clause(lead, text string) string {
	if text == "" {
		return ""
	}
	return lead + text
}

// costClause is a cost after its lead, or nothing if the cost is zero.
func costClause(lead string, cost model.Money) string {
	if cost == 0 {
		return ""
	}
	return lead + format.Dollars(&cost, false)
}
