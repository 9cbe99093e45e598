package assemble

import (
	"slices"

	"github.com/hmz/hmz/internal/model"
)

// A Summary is what the readings need of a family, small enough to cache.
type Summary struct {
	Sessions   []*SessionSummary `json:"Shares"`
	First      int64             `json:"First"`
	Last       int64             `json:"Last"`
	RecentFrom int64             `json:"RecentFrom"` // Recent lists every request that ended since.
}

// DropRecent drops from Recent the requests that ended before a moment.
func (d *Summary) DropRecent(before int64) {
	d.RecentFrom = max(d.RecentFrom, before)
	for _, s := range d.Sessions {
		s.Recent = slices.Clone(slices.DeleteFunc(s.Recent, func(r Spend) bool { return r.At < before }))
	}
}

// Shrink gives back the room that the long lists have to spare.
func (d *Summary) Shrink() {
	for _, s := range d.Sessions {
		s.Turns = slices.Clone(s.Turns)
		s.Usage = slices.Clone(s.Usage)
		s.Recent = slices.Clone(s.Recent)
		s.Writes = slices.Clone(s.Writes)
		s.CacheMisses = slices.Clone(s.CacheMisses)
	}
}

// A SessionSummary is the work of one session under one set of labels. The flows and
// programs of a run make a share that has no session.
type SessionSummary struct {
	model.Labels
	Session  string   `json:"Session,omitempty"`
	Lineage  []string `json:"Lineage,omitempty"` // The sessions above a subagent, nearest first.
	Type     string   `json:"Type,omitempty"`
	Title    string   `json:"Title,omitempty"`
	Workflow string   `json:"Workflow,omitempty"`
	Counted  bool     `json:"Counted,omitempty"` // It is a session or a subagent, for the totals.
	Advisor  bool     `json:"Advisor,omitempty"`
	Person   bool     `json:"Person,omitempty"`
	Metered  bool     `json:"Metered,omitempty"` // It holds only metrics that name no session.
	First    int64    `json:"First"`
	Last     int64    `json:"Last"`

	Turns    []TurnEntry    `json:"Turns,omitempty"`
	Usage    []Usage        `json:"Usage,omitempty"`
	Tools    []ToolTally    `json:"Tools,omitempty"`
	Outcomes []OutcomeTally `json:"Outcomes,omitempty"`
	Recent   []Spend        `json:"Recent,omitempty"`
	Handoffs []Note         `json:"Handoffs,omitempty"`
	Messages []Note         `json:"Messages,omitempty"`
	Flows    []Stretch      `json:"Flows,omitempty"`
	Now
	Findings

	Failure   *Failure `json:"Failure,omitempty"`   // Of the command that the share stands for.
	Skew      int64    `json:"Skew,omitempty"`      // How far the clocks that timed it are seen to disagree.
	Unread    int64    `json:"Unread,omitempty"`    // Lines that could not be read.
	Exclusive int64    `json:"Exclusive,omitempty"` // Requests whose input left out the cache.

	Pool *Pool `json:"-"` // Set if the share stands for many, which a store has added up.
}

// A Pool is what a run counts of many shares.
type Pool struct {
	Turns    int64
	Sessions []string
}

// Now is where a session stands at the end of a digest.
type Now struct {
	Model   string       `json:"Model,omitempty"`
	Effort  string       `json:"Effort,omitempty"`
	Tier    string       `json:"Tier,omitempty"`
	Context int64        `json:"Context,omitempty"`
	Window  int64        `json:"Window,omitempty"`
	Doing   string       `json:"Doing,omitempty"`
	Wait    *Stretch     `json:"Wait,omitempty"`
	Calls   []Stretch    `json:"Calls,omitempty"` // The tools that are running.
	Todos   []model.Todo `json:"Todos,omitempty"`
	Tasks   []Task       `json:"Tasks,omitempty"`
}

// A TurnEntry indexes a turn. End is zero while it is open.
type TurnEntry struct {
	Start    int64    `json:"Start"`
	End      int64    `json:"End,omitempty"`
	TurnKind TurnKind `json:"Standing,omitempty"`
	Status   string   `json:"Status,omitempty"`
	Earlier  bool     `json:"Earlier,omitempty"` // It began before the cut.
}

// Counts reports whether the entry adds to a count of turns.
func (t TurnEntry) Counts() bool { return t.TurnKind == Normal && !t.Earlier }

// TurnsBegun counts the share's turns.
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
	Requests int64        `json:"Requests,omitempty"`
	Failed   int64        `json:"Failed,omitempty"`   // Attempts, which are not in Requests.
	Unpriced int64        `json:"Unpriced,omitempty"` // Tokens that Cost leaves out.
	Tokens   model.Tokens `json:"Tokens"`
	Cost     model.Money  `json:"Cost,omitempty"`
	Claimed  model.Money  `json:"Claimed,omitempty"` // The producer's figure for the unpriced tokens.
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

// Usage rolls requests up by quarter of an hour, on which every time zone's day begins.
type Usage struct {
	Bucket  int64  `json:"Quarter"`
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
	At       int64       `json:"At"`
	Model    string      `json:"Model"`
	Requests int64       `json:"Requests"`
	Tokens   int64       `json:"Tokens"`
	Output   int64       `json:"Output"`
	Cost     model.Money `json:"Cost"`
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
	At    int64  `json:"At"`
	From  string `json:"From"`
	To    string `json:"To"`
	Text  string `json:"Text,omitempty"`
	Error string `json:"Error,omitempty"`
}

// A Stretch is something with a name that lasts. End is zero until it is over.
type Stretch struct {
	Start  int64  `json:"Start"`
	End    int64  `json:"End"`
	Name   string `json:"Name,omitempty"`
	Title  string `json:"Title,omitempty"`
	Detail string `json:"Detail,omitempty"`
}

// A Task is background work: a shell, a workflow, a cron job or a swarm.
type Task struct {
	Stretch
	ID      string `json:"ID"`
	Status  string `json:"Status"`
	Runs    string `json:"Runs,omitempty"`
	Once    bool   `json:"Once,omitempty"`
	Firings int64  `json:"Firings,omitempty"`
	Fired   int64  `json:"Fired,omitempty"`
}
