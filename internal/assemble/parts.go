package assemble

import (
	"strings"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

func contentOf(f *fact.Fact) model.Content {
	return model.Content{Input: f.Content.Input, Output: f.Content.Output, Reasoning: f.Content.Reasoning}
}

// exportResponse gives an exported request its parts, and their joined texts as its Content.
func (a *assembler) exportResponse(it *item) {
	if it.Kind != fact.Request || it.Content == (fact.Content{}) {
		return
	}

	out := it.exported
	var texts, thoughts []string
	for _, stored := range it.Response() {
		part := model.Part{Text: stored.Text, Item: out}
		switch stored.Kind {
		case fact.TextPart:
			part.Kind = model.PartText
			texts = append(texts, stored.Text)
		case fact.ReasoningPart:
			part.Kind = model.PartReasoning
			thoughts = append(thoughts, stored.Text)
		default:
			call := a.byKey(stored.Text)
			if call == nil || call.Kind != fact.Tool || call.exported == nil {
				continue
			}
			part = model.Part{Kind: model.PartToolCall, Text: call.Content.Input, Item: call.exported}
		}
		out.Request.Parts = append(out.Request.Parts, part)
	}

	if failure := it.Content.Output; it.Is(fact.Failed) && failure != "" {
		texts = append(texts, failure)
	}
	out.Content.Output = strings.Join(texts, "\n\n")
	out.Content.Reasoning = strings.Join(thoughts, "\n\n")
}
