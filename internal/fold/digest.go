package fold

import (
	"slices"

	"github.com/hmz/hmz/internal/fact"
)

// A Digest is what the readings need of a family, small enough to cache.
type Digest struct {
	Shares      []*Share
	First, Last int64
	RecentFrom  int64 // Recent lists every request that ended since.
}

// Forget drops from Recent the requests that ended before a moment.
func (d *Digest) Forget(before int64) {
	d.RecentFrom = max(d.RecentFrom, before)
	for _, s := range d.Shares {
		s.Recent = slices.Clone(slices.DeleteFunc(s.Recent, func(r Spend) bool { return r.At < before }))
	}
}

// Shrink gives back the room that the long lists have to spare.
func (d *Digest) Shrink() {
	for _, s := range d.Shares {
		s.Turns, s.Usage, s.Recent = slices.Clone(s.Turns), slices.Clone(s.Usage), slices.Clone(s.Recent)
		s.Writes, s.Rewrites = slices.Clone(s.Writes), slices.Clone(s.Rewrites)
	}
}

// A Share is the work of one session under one set of labels. The flows and
// programs of a run make a share that has no session.
type Share struct {
	fact.Labels
	Session     string   `json:",omitempty"`
	Lineage     []string `json:",omitempty"` // The sessions above a subagent, nearest first.
	Type, Title string   `json:",omitempty"`
	Workflow    string   `json:",omitempty"`
	Counted     bool     `json:",omitempty"` // It is a session or a subagent, for the totals.
	Advisor     bool     `json:",omitempty"`
	Person      bool     `json:",omitempty"`
	Metered     bool     `json:",omitempty"` // It holds only metrics that name no session.
	First, Last int64

	Turns    []TurnEntry    `json:",omitempty"`
	Usage    []Usage        `json:",omitempty"`
	Tools    []ToolTally    `json:",omitempty"`
	Outcomes []OutcomeTally `json:",omitempty"`
	Recent   []Spend        `json:",omitempty"`
	Handoffs []Note         `json:",omitempty"`
	Messages []Note         `json:",omitempty"`
	Flows    []Stretch      `json:",omitempty"`
	Now
	Signs

	Failure   *Failure `json:",omitempty"` // Of the command that the share stands for.
	Skew      int64    `json:",omitempty"` // How far the clocks that timed it are seen to disagree.
	Unread    int64    `json:",omitempty"` // Lines that could not be read.
	Exclusive int64    `json:",omitempty"` // Requests whose input left out the cache.

	Pool *Pool `json:"-"` // Set if the share stands for many, which a store has added up.
}

// A Pool is what a run counts of many shares.
type Pool struct {
	Turns    int64
	Sessions []string
}

// Now is where a session stands at the end of a digest.
type Now struct {
	Model, Effort, Tier string      `json:",omitempty"`
	Context, Window     int64       `json:",omitempty"`
	Doing               string      `json:",omitempty"`
	Wait                *Stretch    `json:",omitempty"`
	Calls               []Stretch   `json:",omitempty"` // The tools that are running.
	Todos               []fact.Todo `json:",omitempty"`
	Tasks               []Task      `json:",omitempty"`
}

// A TurnEntry indexes a turn. End is zero while it is open.
type TurnEntry struct {
	Start    int64
	End      int64    `json:",omitempty"`
	Standing Standing `json:",omitempty"`
	Status   string   `json:",omitempty"`
	Earlier  bool     `json:",omitempty"` // It began before the cut.
}

// Counts reports whether the entry adds to a count of turns.
func (t TurnEntry) Counts() bool { return t.Standing == Whole && !t.Earlier }

// TurnsBegun counts the share's turns.
func (s *Share) TurnsBegun() (n int64) {
	for _, t := range s.Turns {
		if t.Counts() {
			n++
		}
	}
	return n
}

// Sum is what some requests used and cost.
type Sum struct {
	Requests int64 `json:",omitempty"`
	Failed   int64 `json:",omitempty"` // Attempts, which are not in Requests.
	Unpriced int64 `json:",omitempty"` // Tokens that Cost leaves out.
	Tokens   fact.Tokens
	Cost     fact.Money `json:",omitempty"`
	Claimed  fact.Money `json:",omitempty"` // The producer's figure for the unpriced tokens.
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
	Quarter int64
	Model   string
	Purpose string `json:",omitempty"`
	Sum
}

// A ToolTally counts the calls to one tool.
type ToolTally struct {
	Name   string
	Calls  int64
	Errors int64 `json:",omitempty"`
}

// An OutcomeTally counts the side requests that ended in one way.
type OutcomeTally struct {
	Purpose, Outcome string
	Detail           string `json:",omitempty"`
	Count            int64
}

// A Spend is one request, for the rates.
type Spend struct {
	At                       int64
	Model                    string
	Requests, Tokens, Output int64
	Cost                     fact.Money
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
	At          int64
	From, To    string
	Text, Error string `json:",omitempty"`
}

// A Stretch is something with a name that lasts. End is zero until it is over.
type Stretch struct {
	Start, End          int64
	Name, Title, Detail string `json:",omitempty"`
}

// A Task is background work: a shell, a workflow, a cron job or a swarm.
type Task struct {
	Stretch
	ID, Status     string
	Runs           string `json:",omitempty"`
	Once           bool   `json:",omitempty"`
	Firings, Fired int64  `json:",omitempty"`
}
