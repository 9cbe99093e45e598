package emit

import (
	"cmp"

	"github.com/hmz/hmz/internal/fact"
)

// A Response is the blocks that a model sent, in order. Empty ones are left out.
//
// The zero Response is for a source that gives all the blocks so far each time. For one that
// gives them a few at a time there are ResponseFrom and ResponseInLine.
type Response struct {
	parts    []fact.ResponsePart
	place    uint64 // Of the next block, or zero if the response is whole.
	numbered bool
}

// ResponseFrom begins a piece of a response at the block with an index, counted from zero.
func ResponseFrom(index int64) Response {
	return Response{place: uint64(max(index, 0)) + 1, numbered: true}
}

// ResponseInLine begins a piece of a response whose blocks have no index. The number of its
// line orders it, and its text tells whether it repeats or continues an earlier piece.
func ResponseInLine(line int64) Response {
	const blocksInLine = 1 << 10
	return Response{place: uint64(line)*blocksInLine + 1}
}

// AddText adds a block of the answer.
func (r *Response) AddText(text string) { r.add(fact.TextPart, text) }

// AddReasoning adds a block of reasoning.
func (r *Response) AddReasoning(text string) { r.add(fact.ReasoningPart, text) }

// AddCall marks the place of the tool call with an ID.
func (r *Response) AddCall(id string) { r.add(fact.CallPart, id) }

func (r *Response) add(kind fact.PartKind, text string) {
	if text != "" {
		r.parts = append(r.parts, fact.ResponsePart{Kind: kind, Place: r.place, Numbered: r.numbered, Text: text})
	}
	if r.place != 0 {
		r.place++
	}
}

// HasText reports whether the response says anything, apart from reasoning and calls.
func (r *Response) HasText() bool { return r.first(fact.TextPart) != "" }

// HasReasoning reports whether the response has any reasoning.
func (r *Response) HasReasoning() bool { return r.first(fact.ReasoningPart) != "" }

// title is the first text, or else the first reasoning.
func (r *Response) title() string { return cmp.Or(r.first(fact.TextPart), r.first(fact.ReasoningPart)) }

func (r *Response) first(kind fact.PartKind) string {
	for _, p := range r.parts {
		if p.Kind == kind {
			return p.Text
		}
	}
	return ""
}
