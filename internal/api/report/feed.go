package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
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
	Kind    string // If set, the only kind of entry.
	Content bool   // Entries have their Input and Output, which are slow to read.
}

const (
	feedLength      = 500
	maxFeedToolText = 2000 // Bytes of a tool's input or output. A trace has the rest.
)

// FeedOf lists the latest of some work, which is usually one agent's or one session's.
func FeedOf(work *model.Result, o FeedOptions) (*Feed, error) {
	depth := model.MetadataOnly
	if o.Content {
		depth = model.WithContent
	}

	b := feedBuilder{FeedOptions: o, within: work.Range, entries: []Entry{}, taskTitles: map[string]string{}}
	err := eachItem(work, depth, b.addPrompt, b.addItem)
	b.trim()
	return &Feed{About: Describe(work), Entries: b.entries}, err
}

type feedBuilder struct {
	FeedOptions
	within     model.TimeRange
	entries    []Entry
	taskTitles map[string]string // By id, since a task's later changes do not repeat its title.
}

// addPrompt leaves out a turn's output, which is its last answer.
func (b *feedBuilder) addPrompt(t *model.Turn) {
	end := b.within.End(t.End)
	e := Entry{At: t.Start.UTC(), End: end.UTC(), Kind: "prompt", Text: t.Title, Failed: t.Failed && end == t.End}
	b.add(t, e, t.Content.Input, "")
}

func (b *feedBuilder) addItem(it *model.Item) {
	e := entryOf(it, b.within)
	if e.Kind == "" {
		return
	}
	if it.Kind == model.KindTask {
		title := cmp.Or(it.Title, b.taskTitles[it.TaskChange.ID], it.Name)
		if title == "" {
			return // What never began as a task is a subagent's end, which its own entries show.
		}
		b.taskTitles[it.TaskChange.ID] = title
		e.Text = format.Join(": ", title, it.Status)
	}

	end := b.within.End(it.End)
	e.At = it.Start.UTC()
	e.End = end.UTC()
	e.Failed = it.Failed && end == it.End

	content := it.Content
	if it.Kind == model.KindRequest {
		content.Input = "" // It is all that came before.
	}
	if end == 0 {
		content.Output = ""
	}
	b.add(it.Turn, e, content.Input, content.Output)
}

// add completes an entry with whose it is, and keeps it if it is of the wanted kind.
func (b *feedBuilder) add(t *model.Turn, e Entry, input, output string) {
	if b.Kind != "" && e.Kind != b.Kind {
		return
	}

	s := t.Session
	e.Agent = t.Agent
	e.Session = s.ID
	if s.Parent != nil {
		e.Subagent = cmp.Or(s.Task(), s.Type, lastPart(s.ID)) // Several may be of one type.
	}
	if b.Content {
		size := mask.MaxProse
		if e.Kind == "tool" {
			size = maxFeedToolText
		}
		e.Input = strings.Clone(mask.Clip(input, size))
		e.Output = strings.Clone(mask.Clip(output, size))
	}

	b.entries = append(b.entries, e)
	if len(b.entries) >= 4*feedLength {
		b.trim()
	}
}

// trim sorts the entries, and keeps the latest.
func (b *feedBuilder) trim() {
	slices.SortStableFunc(b.entries, func(x, y Entry) int { return x.At.Compare(y.At) })
	b.entries = slices.Delete(b.entries, 0, max(len(b.entries)-feedLength, 0))
}

// entryOf has no Kind for an item that a feed does not show.
func entryOf(it *model.Item, within model.TimeRange) Entry {
	e := Entry{Name: it.Name, Text: it.Title}
	switch it.Kind {
	case model.KindRequest:
		sum := within.Sum(it)
		e.Kind = "answer"
		e.Name = it.Request.Price.Model
		e.Purpose = it.Purpose
		e.Tokens = sum.Tokens.Total()
		e.Cost = sum.Cost
		if within.End(it.End) != it.End {
			e.Text = ""
		}
	case model.KindToolCall:
		e.Kind = "tool"
	case model.KindMessage:
		e.Kind = "message"
		e.Name = it.Message.To
	case model.KindHandoff:
		e.Kind = "handoff"
		e.Name = it.Message.To
	case model.KindTask:
		e.Kind = "task"
	case model.KindWait:
		e.Kind = "wait"
	case model.KindEvent:
		e.Kind = "event"
		if it.Name == model.LaterPrompt {
			e.Kind = "prompt"
			e.Name = ""
		}
	}
	return e
}
