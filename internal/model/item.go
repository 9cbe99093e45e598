package model

import (
	"cmp"
	"time"
)

// An ItemKind says what an Item is.
type ItemKind uint8

// The kinds of item. The values are part of the references to slices that the API gives out.
const (
	KindFlow        ItemKind = iota + 2 // A named stretch of a run. It has Labels.
	KindTurn                            // The span of a turn. It occurs only as another item's Parent.
	KindRequest                         // A model call, or an attempt at one. It has a Request.
	KindToolCall                        // It has a ToolCall.
	KindStep                            // A span with no further meaning.
	KindEvent                           // A moment worth drawing.
	KindOutcome                         // How a side request ended.
	KindHandoff                         // Control passed to another agent. It has a Message.
	KindMessage                         // It has a Message.
	KindTodos                           // It has a TodoChange.
	KindTask                            // It has a TaskChange.
	KindWait                            // Waiting on a person.
	KindMetricPoint                     // Usage that a metric reported. It has a Request.
	KindProgram                         // An OS process or one of its threads. It has Labels and a Program.
	KindUnreadLine                      // A line of a transcript that could not be read.
	KindQuota                           // A reading of a plan's allowance. It has Labels and a Quota.
)

// An Item is one thing that was done, as all its sources together tell it.
type Item struct {
	Kind    ItemKind
	Failed  bool
	Sources Sources

	Key     string // Identifies it within its session tree. It may be empty.
	Name    string // What it is one of, such as the tool or the type of task. A wait has its tool's.
	Title   string // One line about this one.
	Detail  string // More text about it, for people.
	Status  string
	Purpose string // Of the side request that it is or belongs to. Empty for a turn's own work.
	Model   string // The model that it is about, as the producer spells it.
	Content Content

	Start Time
	End   Time // Zero if it has not ended.
	When  Time // Places it in a day or a range of time: when it was billed, or else its start.
	Seen  Time // Its latest heartbeat.

	Turn   *Turn // Nil for a flow or a program.
	Parent *Item // What it sits in, if that has arrived.

	// Each of these is set for the kinds that name it, and is nil for all others.
	Labels     *Labels
	Request    *Request
	ToolCall   *ToolCall
	Message    *Message
	TodoChange *TodoChange
	TaskChange *TaskChange
	Program    *Program
	Quota      *QuotaReading
}

// Content is the long text of something. It is empty unless it was read WithContent.
type Content struct {
	Input     string
	Output    string
	Reasoning string
}

// A Request is the usage and the price of a model call, or of a metric point that stands in for some.
type Request struct {
	ID       string // The provider's id for it, or else the item's key.
	Provider string
	Effort   string
	Tier     string // The service tier, as the producer spells it.
	Parts    []Part // The response, if it was read WithContent. The item's Content has its texts joined.

	Tokens       Tokens
	WebSearches  int64 // Those that the provider made, and bills.
	Price        Price
	ProducerCost Money         // The producer's own figure.
	FirstToken   time.Duration // Until the first token. Zero if it is not known.

	USOnly      bool // Its inference had to stay in the United States.
	IsSum       bool // Its usage is that of several requests.
	CostIsGuess bool // The producer does not know the model, so ProducerCost is a default.
	Billed      bool // It has usage, which nothing else in the tree repeats.
	Final       bool // It ends its turn, unless a tool call follows.
	Exclusive   bool // The producer left cached tokens out of its input count, against its convention.
	Sessionless bool // It is a metric point that names no session, only a service.
}

// A Price is what one request cost, and where that figure came from.
type Price struct {
	Model      string // One name for all the spellings of the model.
	Row        string // The row of the catalog, such as "anthropic/claude-opus-5-5".
	Tier       string // Such as "priority" or "over 200000 tokens".
	Cost       Money
	Window     int64 // Tokens that the model's context can hold.
	Priced     bool
	ByProducer bool     // The catalog has no price, so Cost is the producer's figure.
	Fees       Money    // The part of Cost that is not for tokens.
	Gap        PriceGap // Why it is not Priced.
}

// A PriceGap says which part of a request has no price. It is zero if the model has none anywhere.
type PriceGap struct {
	Seller      string // The seller, which does not list the model.
	Tier        string
	WebSearches bool
}

// A ToolCall is what analysis needs of a call's input and output, and is there without the Content.
type ToolCall struct {
	Server string // The MCP server that it went to, where the producer says so apart from the tool's name.

	Command    string   // The shell command or the file that it is about.
	InputHash  string   // Empty if the input is not known.
	OutputHash string   // Empty if the output is not known.
	Writes     []string // The files that it writes, as it names them.
	// OutputBytes is the size of the whole output, however much of it is stored. Zero if it is not known.
	OutputBytes int64
	Deliveries  []Delivery // What it made, without times.
}

// A Message says between whom a message or a handoff went.
type Message struct {
	From string // Empty if the producer does not say: see Item.Sender.
	To   string
}

// A TodoChange replaces or patches an agent's list.
type TodoChange struct {
	Todos      []Todo
	Patch      bool // Todos has only the changed items, with only their changed fields.
	Unreadable bool // The list could not be decoded, so it changes nothing.
}

// A TaskChange is a change in background work.
type TaskChange struct {
	ID   string // Empty if it is about every task of the session.
	Runs string // The id of the session or workflow that the task runs.
	Once bool   // The cron job fires only once.
}

// A Program is an OS process, or one of its threads.
type Program struct {
	PID    string
	Thread string // Empty for the process itself.

	// These are known only WithContent.
	ParentPID int64
	CPU       float64 // Seconds.
	Samples   []ProgramSample
}

// A ProgramSample is what a program had used by some moment.
type ProgramSample struct {
	At     Time
	CPU    time.Duration // Since it began.
	Memory int64         // Resident bytes.
}

// IsWork reports whether the item is a turn's own request or tool call.
func (it *Item) IsWork() bool {
	return it.Kind == KindToolCall || it.Kind == KindRequest && it.Purpose == ""
}

// IsBilled reports whether the item is a request or a metric point that adds to the totals.
func (it *Item) IsBilled() bool { return it.Request != nil && it.Request.Billed }

// Sender names who sent a message or a handoff.
func (it *Item) Sender() string {
	if s := it.Turn.Session; s.Parent != nil {
		return cmp.Or(it.Message.From, s.Title, s.Type, it.Turn.Agent)
	}
	return cmp.Or(it.Message.From, it.Turn.Agent)
}

// Outcome says how a side request ended, with a Count of zero. It reports false for
// any other item, and for one inside a side request, which is part of that.
func (it *Item) Outcome() (OutcomeTally, bool) {
	if it.Purpose == "" || it.Kind != KindOutcome && it.Kind != KindRequest {
		return OutcomeTally{}, false
	}
	if it.Parent != nil && it.Parent.Purpose == it.Purpose {
		return OutcomeTally{}, false
	}

	otherwise := "accepted"
	if it.Failed {
		otherwise = "failed"
	}
	return OutcomeTally{Purpose: it.Purpose, Outcome: cmp.Or(it.Status, otherwise), Detail: it.Detail}, true
}

// Sources is a set of the ways in which something was reported.
type Sources uint8

// The sources.
const (
	FromTranscript Sources = 1 << iota
	FromSpan
	FromLog
	FromMetric
	FromHook
)

// Names lists the sources in the set. It is never nil.
func (s Sources) Names() []string {
	names := []string{}
	for i, name := range [...]string{"transcript", "span", "log", "metric", "hook"} {
		if s&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}
