package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/view"
)

// A Feed is the latest things that were done, oldest first.
type Feed struct {
	About
	Entries []Entry `json:"entries"`
}

// An Entry is one of them. It has no End while it goes on.
type Entry struct {
	At       time.Time   `json:"at"`
	End      time.Time   `json:"end,omitzero"`
	Kind     string      `json:"kind"` // prompt, answer, tool, message, handoff, task, wait or event.
	Agent    string      `json:"agent"`
	Session  string      `json:"session"`
	Subagent string      `json:"subagent,omitempty"`
	Name     string      `json:"name,omitempty"`
	Purpose  string      `json:"purpose,omitempty"`
	Text     string      `json:"text"`
	Input    string      `json:"input,omitempty"`
	Output   string      `json:"output,omitempty"`
	Failed   bool        `json:"failed,omitempty"`
	Tokens   int64       `json:"tokens,omitempty"`
	Cost     model.Money `json:"cost_usd,omitempty"`
}

// FeedOptions shape a feed.
type FeedOptions struct {
	Kind   string // If set, the only kind of entry.
	Bodies bool   // Entries have their Input and Output, which are dear to read.
}

const (
	feedLength = 500
	feedBody   = 2000 // Bytes. A trace has the rest.
)

// FeedOf reads the feed of a view, which is usually one agent's or one session's.
func FeedOf(v *view.Result, o FeedOptions) (*Feed, error) {
	depth := storage.MetadataOnly
	if o.Bodies {
		depth = storage.WithContent
	}
	feed := &Feed{Describe(v), []Entry{}}
	subagents := map[*assemble.Session]string{}
	add := func(t *assemble.Turn, f *fact.Fact, e Entry) {
		if o.Kind != "" && e.Kind != o.Kind {
			return
		}
		e.At = Time(f.Start)
		e.End = Time(v.Range.End(f.End))
		e.Agent = t.Agent
		e.Session = t.In.ID
		e.Failed = f.Is(fact.Failed) && v.Range.End(f.End) == f.End
		if t.In.Starter != nil {
			if subagents[t.In] == "" { // Several may be of one type.
				subagents[t.In] = cmp.Or(t.Blank().Title, t.In.Name, lastPart(t.In.ID))
			}
			e.Subagent = subagents[t.In]
		}
		if o.Bodies {
			e.takeBody(f)
		}
		feed.Entries = append(feed.Entries, e)
		if len(feed.Entries) >= 4*feedLength {
			feed.trim()
		}
	}
	titles := map[string]string{} // Of tasks, whose later changes do not repeat them.
	err := eachItem(v, depth, func(t *assemble.Turn) { add(t, t.Fact, Entry{Kind: "prompt", Text: t.Title}) }, func(it *assemble.Item) {
		if it.Kind == fact.Task {
			// What never began as a task is a subagent's end, which its own entries show.
			it.Title = cmp.Or(it.Title, titles[it.Series], it.Name)
			if it.Title == "" {
				return
			}
			titles[it.Series] = it.Title
		}
		if e := entryOf(it, v.Range); e.Kind != "" {
			add(it.Turn, it.Fact, e)
		}
	})
	feed.trim()
	return feed, err
}

// takeBody leaves out the input of a request, which is all that came before it,
// and the output of a turn, which is its last answer.
func (e *Entry) takeBody(f *fact.Fact) {
	if e.Kind != "answer" {
		e.Input = strings.Clone(mask.Truncate(f.Content.Input, feedBody))
	}
	if e.Kind != "prompt" && !e.End.IsZero() {
		e.Output = strings.Clone(mask.Truncate(f.Content.Output, feedBody))
	}
}

func (f *Feed) trim() {
	slices.SortStableFunc(f.Entries, func(a, b Entry) int { return a.At.Compare(b.At) })
	f.Entries = slices.Delete(f.Entries, 0, max(len(f.Entries)-feedLength, 0))
}

func entryOf(it *assemble.Item, cut assemble.TimeRange) Entry {
	e := Entry{Name: it.Name, Text: it.Title}
	switch it.Kind {
	case fact.Request:
		sum := cut.Sum(it)
		e.Kind = "answer"
		e.Name = it.Price.Model
		e.Purpose = it.Purpose
		e.Tokens = sum.Tokens.Total()
		e.Cost = sum.Cost
		if cut.End(it.End) != it.End {
			e.Text = ""
		}
	case fact.Tool:
		e.Kind = "tool"
	case fact.Message:
		e.Kind = "message"
		e.Name = it.To
	case fact.Handoff:
		e.Kind = "handoff"
		e.Name = it.To
	case fact.Task:
		e.Kind = "task"
		e.Text = joinPresent(": ", it.Title, it.Status)
	case fact.Wait:
		e.Kind = "wait"
	case fact.Event:
		e.Kind = "event"
	}
	return e
}
