// Package assembletest builds facts for table tests, and compares text rendered from what they are
// assembled into. It is meant to be imported with a dot.
package assembletest

import (
	"fmt"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/pricing"
)

// Times are seconds since the epoch, which is on the hour.
const (
	Open   = -1 // No time: an end that is yet to come, or a start that is not known.
	Minute = 60
	Hour   = 60 * Minute
)

var epoch = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC).UnixNano()

// Nanos is a second as a fact holds it.
func Nanos(second int) int64 {
	if second == Open {
		return 0
	}
	return epoch + int64(second)*int64(time.Second)
}

// Prices knows the model "m". A token costs $1 in, $2 out, $0.10 from the cache and $1.50 into it.
var Prices = pricing.NewCatalog(map[string]pricing.UserPrice{
	"m": {Input: new(1e6), Output: new(2e6), CacheRead: new(0.1e6), CacheWrite: new(1.5e6), Window: 9000},
}, nil)

// A Builder is a fact being built. Unless changed, the transcript of the session "s" states it.
type Builder struct{ Fact fact.Fact }

// Facts are the facts of one session tree.
type Facts []Builder

// Thing begins a fact of any kind.
func Thing(kind fact.Kind, key string, start, end int) Builder {
	return Builder{fact.Fact{
		Kind: kind, Source: fact.FromTranscript, Confidence: fact.Stated,
		Key: key, Session: "s", Start: Nanos(start), End: Nanos(end),
	}}
}

// Session begins a fact about a session.
func Session(id string, start int) Builder { return Thing(fact.Session, "", start, Open).Of(id) }

// Turn begins a turn.
func Turn(key string, start, end int) Builder { return Thing(fact.Turn, key, start, end) }

// Step begins a span with no further meaning.
func Step(key string, start, end int) Builder { return Thing(fact.Step, key, start, end) }

// Wait begins a wait on a person.
func Wait(key string, start, end int) Builder { return Thing(fact.Wait, key, start, end) }

// Call begins a call of the tool Bash.
func Call(key string, start, end int) Builder { return Thing(fact.Tool, key, start, end).Named("Bash") }

// Request begins a request to the model "m".
func Request(key string, start, end int) Builder {
	return Thing(fact.Request, key, start, end).Model("m")
}

// Moment is a thing that takes no time, and whose key does not matter.
func Moment(kind fact.Kind, at int) Builder { return Thing(kind, fmt.Sprint(kind, "@", at), at, at) }

// Point begins a metric point of the model "m".
func Point(series string, at int) Builder {
	return Thing(fact.MetricPoint, fmt.Sprint(series, at), at, at).
		From(fact.FromMetric).Series(series).Model("m").Is(fact.HasUsage)
}

// Command stands for a launched command.
func Command(start, end int) Builder {
	return Turn("command", start, end).Of("launcher").Is(fact.Launcher).Launched()
}

// Series makes count facts, a number of seconds apart.
func Series(count, first, apart int, build func(key string, at int) Builder) Facts {
	var all Facts
	for i := range count {
		at := first + i*apart
		all = append(all, build(fmt.Sprint("at", at), at))
	}
	return all
}

// And returns the facts with some more.
func (all Facts) And(more ...Builder) Facts { return slices.Concat(all, more) }

// Of sets the session.
func (b Builder) Of(session string) Builder {
	b.Fact.Session = session
	return b
}

// In sets the key of the parent.
func (b Builder) In(parent string) Builder {
	b.Fact.ParentKey = parent
	return b
}

// Alias sets a second key.
func (b Builder) Alias(key string) Builder {
	b.Fact.Alias = key
	return b
}

// StartedBy sets the parent session.
func (b Builder) StartedBy(session string) Builder {
	b.Fact.ParentSession = session
	return b
}

// ForkOf sets the session that this one was forked from.
func (b Builder) ForkOf(session string) Builder {
	b.Fact.ForkedFrom = session
	return b
}

// Trace sets the trace's id.
func (b Builder) Trace(id string) Builder {
	b.Fact.Trace = id
	return b
}

// From sets the source.
func (b Builder) From(source fact.Source) Builder {
	b.Fact.Source = source
	return b
}

// Rank sets the confidence.
func (b Builder) Rank(rank uint8) Builder {
	b.Fact.Confidence = rank
	return b
}

// Version sets the reader's version.
func (b Builder) Version(reader uint8) Builder {
	b.Fact.Reader = "reader"
	b.Fact.Version = reader
	return b
}

// Is adds flags.
func (b Builder) Is(flags fact.Flags) Builder {
	b.Fact.Flags |= flags
	return b
}

// Named sets the name.
func (b Builder) Named(name string) Builder {
	b.Fact.Name = name
	return b
}

// Titled sets the title.
func (b Builder) Titled(title string) Builder {
	b.Fact.Title = title
	return b
}

// Status sets the status.
func (b Builder) Status(status string) Builder {
	b.Fact.Status = status
	return b
}

// Detail sets the detail.
func (b Builder) Detail(detail string) Builder {
	b.Fact.Detail = detail
	return b
}

// Series sets the series.
func (b Builder) Series(id string) Builder {
	b.Fact.Series = id
	return b
}

// To sets the target.
func (b Builder) To(target string) Builder {
	b.Fact.To = target
	return b
}

// Model sets the model.
func (b Builder) Model(name string) Builder {
	b.Fact.Model = name
	return b
}

// Effort sets the effort.
func (b Builder) Effort(effort string) Builder {
	b.Fact.Effort = effort
	return b
}

// Purpose makes it a side request.
func (b Builder) Purpose(purpose string) Builder {
	b.Fact.Purpose = purpose
	return b
}

// Labels sets all labels.
func (b Builder) Labels(labels model.Labels) Builder {
	b.Fact.Labels = labels
	return b
}

// Agent sets the agent.
func (b Builder) Agent(name string) Builder {
	b.Fact.Agent = name
	return b
}

// Launched makes it part of the Command.
func (b Builder) Launched() Builder {
	b.Fact.Launch = "launch"
	return b
}

// Seen sets the latest heartbeat.
func (b Builder) Seen(at int) Builder {
	b.Fact.Seen = Nanos(at)
	return b
}

// BilledAt sets when it is billed.
func (b Builder) BilledAt(at int) Builder {
	b.Fact.At = Nanos(at)
	return b
}

// Claims sets the producer's own figure for the cost.
func (b Builder) Claims(dollars float64) Builder {
	b.Fact.Cost = model.Dollars(dollars)
	return b
}

// Uses sets the usage.
func (b Builder) Uses(tokens model.Tokens) Builder {
	b.Fact.SetUsage(tokens)
	return b
}

// Hashes sets the hashes of a call's input and output.
func (b Builder) Hashes(input, output string) Builder {
	b.Fact.Series = input
	b.Fact.From = output
	return b
}

// Tokens sets a usage with no cache.
func (b Builder) Tokens(input, output int64) Builder {
	return b.Uses(model.Tokens{Input: input, Output: output})
}

// Failed marks it as failed.
func (b Builder) Failed() Builder { return b.Is(fact.Failed) }

// Span moves the fact to a source that does not know the transcript's keys.
func (b Builder) Span() Builder { return b.From(fact.FromSpan).Is(fact.NoStableID) }

// Logged is Span for a log.
func (b Builder) Logged() Builder { return b.From(fact.FromLog).Is(fact.NoStableID) }
