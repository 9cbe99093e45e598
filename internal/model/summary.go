package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Summary is what most reports need of a session tree, small enough to keep in the store.
type Summary struct {
	Sessions   []*SessionSummary
	First      Time
	Last       Time
	RecentFrom Time // Recent lists every request that ended since.
}

// Finish ends the adding of turns. It drops the sessions that did nothing in the summary's
// range of time, and gives the rest an order that does not depend on how they were added.
func (summary *Summary) Finish() {
	summary.Sessions = slices.DeleteFunc(summary.Sessions, func(s *SessionSummary) bool { return s.First == 0 })
	for _, s := range summary.Sessions {
		s.Progress = Progress{}
		summary.First = min(cmp.Or(summary.First, s.First), s.First)
		summary.Last = max(summary.Last, s.Last)
	}
	slices.SortFunc(summary.Sessions, compareSummaries)
	summary.settleCompactions()
}

func compareSummaries(a, b *SessionSummary) int {
	order := cmp.Or(
		cmp.Compare(len(a.Lineage), len(b.Lineage)),
		strings.Compare(a.Session, b.Session),
		cmp.Compare(a.First, b.First),
	)
	if order != 0 {
		return order
	}
	return strings.Compare(fmt.Sprint(a.Labels, a.Person), fmt.Sprint(b.Labels, b.Person))
}

// DropRecent drops from Recent the requests that ended before a moment.
func (summary *Summary) DropRecent(before Time) {
	summary.RecentFrom = max(summary.RecentFrom, before)
	for _, s := range summary.Sessions {
		s.Recent = slices.DeleteFunc(s.Recent, func(r Spend) bool { return r.At < before })
	}
}

// A SessionSummary is the work of one session under one set of labels. The flows and
// programs of a run have a summary with no Session.
type SessionSummary struct {
	Labels
	Session  string
	Lineage  []string // The sessions above a subagent, nearest first.
	Type     string
	Title    string
	Workflow string
	Counted  bool // It is a session or a subagent, for the totals.
	Advisor  bool
	Person   bool
	Metered  bool // It holds only metrics that name no session.
	First    Time
	Last     Time
	Opened   Time // When the session was, if its producer says. It may be before the range of time.
	Life          // Only of the summary with the session's latest turn.

	Turns      []TurnEntry
	Usage      []Usage
	Tools      []ToolTally
	Outcomes   []OutcomeTally
	Recent     []Spend
	Handoffs   []Note
	Messages   []Note         // The latest.
	Sent       int64          // How many messages there are in all.
	Quotas     []QuotaReading // Only a summary that holds nothing else has any.
	Flows      []Interval
	Deliveries []Delivery // By time.
	SessionState
	Findings

	Failure   *Failure      // Of the command that the summary stands for.
	Skew      time.Duration // How far the clocks that timed it are seen to disagree.
	Unread    int64         // Lines that could not be read, and all else in Skipped.
	Skipped   []Skipped
	Exclusive int64 // Requests whose input left out the cache.

	Progress Progress // Zero once the summary is finished.
}

// Root is the top-level session that the summary's work belongs to.
func (s *SessionSummary) Root() string {
	if len(s.Lineage) > 0 {
		return s.Lineage[len(s.Lineage)-1]
	}
	return s.Session
}

// AbandonedAfter is when nobody is taken to be coming back to answer a wait, unless its process is known to run.
const AbandonedAfter = 24 * time.Hour

// Progress is what a summary must remember while more turns may be added to it.
type Progress struct {
	FirstPrompt  string
	IsLatest     bool // It has its session's latest turn, and so its state.
	LastRequests []LastRequest
}

// A LastRequest is the latest request to one model, by which the next one's use of the cache is judged.
type LastRequest struct {
	Model      string
	Start, End Time
	Tokens     Tokens
}

// SessionState is where a session stands at the end of a summary's range of time.
type SessionState struct {
	Model   string
	Effort  string
	Tier    string
	Context int64 // Tokens in the latest prompt.
	Window  int64 // Tokens that the context can hold.
	Doing   string
	Wait    *Interval
	Calls   []Interval // The tools that are running.
	Todos   []Todo
	Tasks   []Task

	// BusyUntil is set only when looking back. It is when the calls that were under way are known to have ended.
	BusyUntil Time
}

// A TurnEntry indexes a turn. End is zero while it is open.
type TurnEntry struct {
	Start   Time
	End     Time
	Kind    TurnKind
	Status  string
	Title   string // Only of a summary's first turn, and of one after an idle gap.
	Earlier bool   // It began before the range of time.
}

// Counts reports whether the entry adds to a count of turns.
func (t TurnEntry) Counts() bool { return t.Kind == Normal && !t.Earlier }

// TurnsBegun counts the turns that began within the summary's range of time.
func (s *SessionSummary) TurnsBegun() (n int64) {
	for _, t := range s.Turns {
		if t.Counts() {
			n++
		}
	}
	return n
}

// Sum is what some requests used and cost.
type Sum struct {
	Requests int64
	Failed   int64 // Attempts, which are not in Requests.
	Unpriced int64 // Tokens that Cost leaves out.
	Tokens   Tokens
	Cost     Money
	Claimed  Money // The producer's figure for the unpriced tokens.
}

// Add adds other to s.
func (s *Sum) Add(other *Sum) {
	s.Requests += other.Requests
	s.Failed += other.Failed
	s.Unpriced += other.Unpriced
	s.Tokens.Add(other.Tokens)
	s.Cost = s.Cost.Plus(other.Cost)
	s.Claimed = s.Claimed.Plus(other.Claimed)
}

// UsageBucket is the grain of Usage. Every time zone's day begins on a multiple of it.
const UsageBucket = 15 * time.Minute

// Usage adds up the requests of one UsageBucket, model, purpose and price.
type Usage struct {
	Bucket   Time // Its start.
	First    Time // When the first of them was billed. No row goes on past the Until of a pull request.
	Model    string
	Purpose  string
	PriceRow string // Empty if they have no price.
	Gap      PriceGap
	Check    CostCheck
	Sum
}

// A CostCheck is the cost of the requests that both hmz and their producer have priced.
type CostCheck struct {
	Own      Money
	Producer Money
}

// Add adds other to c.
func (c *CostCheck) Add(other CostCheck) {
	c.Own += other.Own
	c.Producer += other.Producer
}

// A ToolTally counts the calls to one tool.
type ToolTally struct {
	Name   string
	Calls  int64
	Errors int64
}

// An OutcomeTally counts the side requests that ended in one way.
type OutcomeTally struct {
	Purpose string
	Outcome string
	Detail  string
	Count   int64
}

// A Spend is one request, for the rates.
type Spend struct {
	At       Time
	Model    string
	Requests int64
	Tokens   int64
	Output   int64
	Cost     Money
}

// Add adds the amounts of other to s.
func (s *Spend) Add(other Spend) {
	s.Requests += other.Requests
	s.Tokens += other.Tokens
	s.Output += other.Output
	s.Cost = s.Cost.Plus(other.Cost)
}

// A Note is a handoff or a message.
type Note struct {
	At    Time
	From  string
	To    string
	Text  string
	Error string
}

// An Interval is something with a name that lasts. End is zero until it is over.
type Interval struct {
	Start  Time
	End    Time
	Name   string
	Title  string
	Detail string
}

// Asks is what a wait is for: the very command, if it is about one.
func (wait *Interval) Asks() string {
	subject := cmp.Or(wait.Detail, wait.Title)
	if wait.Name == "" || subject == "" {
		return wait.Name + subject
	}
	return wait.Name + ": " + subject
}

// A Task is background work: a shell, a workflow, a cron job or a swarm.
type Task struct {
	Interval
	ID      string
	Status  string
	Runs    string // The id of its session or workflow.
	Once    bool
	Firings int64
	Fired   Time // The latest firing.
}

// HasOpenTurn reports whether any of the session's turns has not ended.
func (s *SessionSummary) HasOpenTurn() bool {
	return slices.ContainsFunc(s.Turns, func(t TurnEntry) bool { return t.End == 0 })
}
