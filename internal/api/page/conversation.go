package page

import (
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/model"
)

// A Conversation is a page of turns, with what its agents wrote parsed as Markdown.
type Conversation struct {
	*report.Conversation
	Markdown map[string][]Node `json:"markdown"` // By the text of a part.
}

// ConversationOf parses the answers and the reasoning in a conversation, and in its subagents'.
func ConversationOf(conversation *report.Conversation) *Conversation {
	c := &Conversation{Conversation: conversation, Markdown: map[string][]Node{}}
	c.addTurns(conversation.Turns)
	return c
}

func (c *Conversation) addTurns(turns []report.Turn) {
	for _, turn := range turns {
		for _, part := range turn.Parts {
			kind := model.PartKind(part.Kind)
			if kind == model.PartText || kind == model.PartReasoning {
				c.Markdown[part.Text] = Markdown(part.Text)
			}
			c.addSubagents(part.Subagents)
		}
		c.addSubagents(turn.Subagents)
	}
}

func (c *Conversation) addSubagents(subagents []report.Subagent) {
	for _, subagent := range subagents {
		c.addTurns(subagent.Turns)
	}
}
