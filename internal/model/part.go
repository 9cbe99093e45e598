package model

import (
	"cmp"
	"math"
	"slices"
)

// A PartKind says what a Part is.
type PartKind string

// The kinds of part.
const (
	PartPrompt     PartKind = "prompt"
	PartText       PartKind = "text"
	PartReasoning  PartKind = "reasoning"
	PartToolCall   PartKind = "tool_call"
	PartToolResult PartKind = "tool_result"
)

// LaterPrompt is the Name of an event that is a prompt which joined a turn under way.
const LaterPrompt = "prompt"

// A Part is one piece of a conversation.
type Part struct {
	Kind PartKind
	Text string // Of a call, its input. Of a result, its output.
	Item *Item  // The request, the call or the event that it is of. Nil for a turn's own prompt and answer.
}

// Role says who wrote the part: user, assistant or tool.
func (p Part) Role() string {
	switch p.Kind {
	case PartPrompt:
		return "user"
	case PartToolResult:
		return "tool"
	}
	return "assistant"
}

// Parts lists the turn's conversation in order, without its side requests. The turn must have
// been read WithContent. Where no text is stored, only calls and their results are listed.
//
// A call stands where its response says, or else at its start. A result stands before the first
// request or call that began after it. A later prompt stands before the first response that ended
// after it, since transcripts seldom say when a request began.
func (t *Turn) Parts() []Part {
	c := conversation{called: map[*Item]bool{}}
	if t.Content.Input != "" {
		c.parts = append(c.parts, Part{Kind: PartPrompt, Text: t.Content.Input})
	}
	for _, it := range t.Items {
		if it.Kind == KindEvent && it.Name == LaterPrompt && it.Content.Input != "" {
			c.prompts = append(c.prompts, it)
		}
	}

	hasAnswer := false
	for _, it := range t.Items {
		if !it.IsWork() || it.Purpose != "" || c.called[it] {
			continue
		}
		if it.Kind == KindToolCall {
			c.addResults(it.Start)
			c.addCall(it)
			continue
		}
		c.addPrompts(max(it.Start, it.End-1))
		c.addResults(it.Start)
		for _, part := range it.Request.Parts {
			if part.Kind != PartToolCall {
				c.parts = append(c.parts, part)
			} else if part.Item.Turn == t && !c.called[part.Item] {
				c.addCall(part.Item)
			}
		}
		hasAnswer = it.Content.Output != "" && !it.Failed
	}
	c.addPrompts(math.MaxInt64)
	c.addResults(math.MaxInt64)

	// A turn's own answer repeats that of its last request, if that has one.
	if t.Content.Output != "" && !hasAnswer && !t.Failed {
		c.parts = append(c.parts, Part{Kind: PartText, Text: t.Content.Output})
	}
	return c.parts
}

// A conversation is the parts of a turn in the making.
type conversation struct {
	parts   []Part
	called  map[*Item]bool
	prompts []*Item // The later ones that are still to be added.
	running []*Item // The calls whose results are still to be added.
}

func (c *conversation) addCall(call *Item) {
	c.called[call] = true
	c.parts = append(c.parts, Part{Kind: PartToolCall, Text: call.Content.Input, Item: call})
	if call.End != 0 {
		c.running = append(c.running, call)
	}
}

// addPrompts adds the later prompts that had come by a given time.
func (c *conversation) addPrompts(until Time) {
	for len(c.prompts) > 0 && c.prompts[0].Start <= until {
		prompt := c.prompts[0]
		c.addResults(prompt.Start)
		c.parts = append(c.parts, Part{Kind: PartPrompt, Text: prompt.Content.Input, Item: prompt})
		c.prompts = c.prompts[1:]
	}
}

// addResults adds the results that had come by a given time.
func (c *conversation) addResults(until Time) {
	slices.SortStableFunc(c.running, func(a, b *Item) int { return cmp.Compare(a.End, b.End) })
	for len(c.running) > 0 && c.running[0].End <= until {
		call := c.running[0]
		c.parts = append(c.parts, Part{Kind: PartToolResult, Text: call.Content.Output, Item: call})
		c.running = c.running[1:]
	}
}
