package model

import (
	"slices"
	"time"
)

// A Summary is what most reports need of a session tree, small enough to keep in the store.
// The JSON tags of the types in this file are a stored format.
type Summary struct {
	Sessions   []*SessionSummary `json:"Shares"`
	First      Time              `json:"First"`
	Last       Time              `json:"Last"`
	RecentFrom Time              `json:"RecentFrom"` // Recent lists every request that ended since.
}

// DropRecent drops from Recent the requests that ended before a moment.
func (summary *Summary) DropRecent(before Time) {
	summary.RecentFrom = max(summary.RecentFrom, before)
	for _, s := range summary.Sessions {
		s.Recent = slices.Clone(slices.DeleteFunc(s.Recent, func(r Spend) bool { return r.At < before }))
	}
}

// Shrink frees the spare capacity of the long lists.
func (summary *Summary) Shrink() {
	for _, s := range summary.Sessions {
		s.Turns = slices.Clone(s.Turns)
		s.Usage = slices.Clone(s.Usage)
		s.Recent = slices.Clone(s.Recent)
		s.Writes = slices.Clone(s.Writes)
		s.CacheMisses = slices.Clone(s.CacheMisses)
	}
}

// A SessionSummary is the work of one session under one set of labels. The flows and
// programs of a run have a summary with no Session.
type SessionSummary struct {
	Labels
	Session  string   `json:"Session,omitempty"`
	Lineage  []string `json:"Lineage,omitempty"` // The sessions above a subagent, nearest first.
	Type     string   `json:"Type,omitempty"`
	Title    string   `json:"Title,omitempty"`
	Workflow string   `json:"Workflow,omitempty"`
	Counted  bool     `json:"Counted,omitempty"` // It is a session or a subagent, for the totals.
	Advisor  bool     `json:"Advisor,omitempty"`
	Person   bool     `json:"Person,omitempty"`
	Metered  bool     `json:"Metered,omitempty"` // It holds only metrics that name no session.
	First    Time     `json:"First"`
	Last     Time     `json:"Last"`

	Turns    []TurnEntry    `json:"Turns,omitempty"`
	Usage    []Usage        `json:"Usage,omitempty"`
	Tools    []ToolTally    `json:"Tools,omitempty"`
	Outcomes []OutcomeTally `json:"Outcomes,omitempty"`
	Recent   []Spend        `json:"Recent,omitempty"`
	Handoffs []Note         `json:"Handoffs,omitempty"`
	Messages []Note         `json:"Messages,omitempty"`
	Flows    []Interval     `json:"Flows,omitempty"`
	SessionState
	Findings

	Failure   *Failure      `json:"Failure,omitempty"`   // Of the command that the summary stands for.
	Skew      time.Duration `json:"Skew,omitempty"`      // How far the clocks that timed it are seen to disagree.
	Unread    int64         `json:"Unread,omitempty"`    // Lines that could not be read.
	Exclusive int64         `json:"Exclusive,omitempty"` // Requests whose input left out the cache.

	Aggregate *Aggregate `json:"-"` // Set if the summary stands for many, which a store has added up.
}

// An Aggregate is what a run counts of many summaries.
type Aggregate struct {
	Turns    int64
	Sessions []string
}

// SessionState is where a session stands at the end of a summary's range of time.
type SessionState struct {
	Model   string     `json:"Model,omitempty"`
	Effort  string     `json:"Effort,omitempty"`
	Tier    string     `json:"Tier,omitempty"`
	Context int64      `json:"Context,omitempty"` // Tokens in the latest prompt.
	Window  int64      `json:"Window,omitempty"`  // Tokens that the context can hold.
	Doing   string     `json:"Doing,omitempty"`
	Wait    *Interval  `json:"Wait,omitempty"`
	Calls   []Interval `json:"Calls,omitempty"` // The tools that are running.
	Todos   []Todo     `json:"Todos,omitempty"`
	Tasks   []Task     `json:"Tasks,omitempty"`
}

// A TurnEntry indexes a turn. End is zero while it is open.
type TurnEntry struct {
	Start   Time     `json:"Start"`
	End     Time     `json:"End,omitempty"`
	Kind    TurnKind `json:"Standing,omitempty"`
	Status  string   `json:"Status,omitempty"`
	Earlier bool     `json:"Earlier,omitempty"` // It began before the range of time.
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
	Requests int64  `json:"Requests,omitempty"`
	Failed   int64  `json:"Failed,omitempty"`   // Attempts, which are not in Requests.
	Unpriced int64  `json:"Unpriced,omitempty"` // Tokens that Cost leaves out.
	Tokens   Tokens `json:"Tokens"`
	Cost     Money  `json:"Cost,omitempty"`
	Claimed  Money  `json:"Claimed,omitempty"` // The producer's figure for the unpriced tokens.
}

// Add adds other to s.
func (s *Sum) Add(other *Sum) {
	s.Requests += other.Requests
	s.Failed += other.Failed
	s.Unpriced += other.Unpriced
	s.Tokens.Add(other.Tokens)
	s.Cost += other.Cost
	s.Claimed += other.Claimed
}

// UsageBucket is the grain of Usage. Every time zone's day begins on a multiple of it.
const UsageBucket = 15 * time.Minute

// Usage adds up the requests of one UsageBucket, model and purpose.
type Usage struct {
	Bucket  Time   `json:"Quarter"` // Its start.
	Model   string `json:"Model"`
	Purpose string `json:"Purpose,omitempty"`
	Sum
}

// A ToolTally counts the calls to one tool.
type ToolTally struct {
	Name   string `json:"Name"`
	Calls  int64  `json:"Calls"`
	Errors int64  `json:"Errors,omitempty"`
}

// An OutcomeTally counts the side requests that ended in one way.
type OutcomeTally struct {
	Purpose string `json:"Purpose"`
	Outcome string `json:"Outcome"`
	Detail  string `json:"Detail,omitempty"`
	Count   int64  `json:"Count"`
}

// A Spend is one request, for the rates.
type Spend struct {
	At       Time   `json:"At"`
	Model    string `json:"Model"`
	Requests int64  `json:"Requests"`
	Tokens   int64  `json:"Tokens"`
	Output   int64  `json:"Output"`
	Cost     Money  `json:"Cost"`
}

// Add adds the amounts of other to s.
func (s *Spend) Add(other Spend) {
	s.Requests += other.Requests
	s.Tokens += other.Tokens
	s.Output += other.Output
	s.Cost += other.Cost
}

// A Note is a handoff or a message.
type Note struct {
	At    Time   `json:"At"`
	From  string `json:"From"`
	To    string `json:"To"`
	Text  string `json:"Text,omitempty"`
	Error string `json:"Error,omitempty"`
}

// An Interval is something with a name that lasts. End is zero until it is over.
type Interval struct {
	Start  Time   `json:"Start"`
	End    Time   `json:"End"`
	Name   string `json:"Name,omitempty"`
	Title  string `json:"Title,omitempty"`
	Detail string `json:"Detail,omitempty"`
}

// A Task is background work: a shell, a workflow, a cron job or a swarm.
type Task struct {
	Interval
	ID      string `json:"ID"`
	Status  string `json:"Status"`
	Runs    string `json:"Runs,omitempty"` // The id of its session or workflow.
	Once    bool   `json:"Once,omitempty"`
	Firings int64  `json:"Firings,omitempty"`
	Fired   Time   `json:"Fired,omitempty"` // The latest firing.
}

// HasOpenTurn reports whether any of the session's turns has not ended.
func (s *SessionSummary) HasOpenTurn() bool {
	return slices.ContainsFunc(s.Turns, func(t TurnEntry) bool { return t.End == 0 })
}
