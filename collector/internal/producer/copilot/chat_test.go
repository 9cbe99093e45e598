package copilot_test

import (
	"testing"

	"github.com/hmz/hmz/collector/internal/producer/copilot"
	"github.com/hmz/hmz/collector/internal/producertest"
	"github.com/hmz/hmz/internal/model"
)

func TestAChatInVSCode(t *testing.T) {
	e := producertest.Emitter{
		Dialect:  copilot.Producer.Dialect,
		Resource: []string{"service.name=copilot-chat", "session.id=window"},
	}
	const (
		chat     = "copilot_chat.chat_session_id=chat"
		subagent = "copilot_chat.chat_session_id=call"
		ofChat   = "copilot_chat.parent_chat_session_id=chat"
		in       = "gen_ai.usage.input_tokens="
		out      = "gen_ai.usage.output_tokens="
	)
	span := func(operation string, start, end float64, id, parent int, pairs ...string) {
		pairs = append(pairs, "gen_ai.operation.name="+operation, "gen_ai.request.model=m", "gen_ai.provider.name=github",
			"gen_ai.conversation.id=the-turn", "gen_ai.response.id=the-turn")
		e.Span(t, operation, start, end, id, parent, pairs...)
	}
	span("invoke_agent", 1, 9, 1, 0, chat, in+"400", out+"20", "gen_ai.agent.name=GitHub Copilot Chat",
		"copilot_chat.user_request=Go.", "copilot_chat.repo.remote_url=https://github.com/acme/shop.git")
	span("chat", 1, 2, 2, 1, chat, in+"100", out+"10", "gen_ai.usage.cache_read.input_tokens=60",
		"gen_ai.usage.cache_creation.input_tokens=30", "copilot_chat.copilot_usage_nano_aiu=3000000000")
	span("execute_hook", 2, 2.1, 3, 1, chat)
	span("execute_tool", 3, 7, 4, 1, chat, "gen_ai.tool.name=runSubagent")
	span("invoke_agent", 4, 6, 5, 4, subagent, ofChat, in+"200", out+"10", "gen_ai.agent.name=Explore")
	span("chat", 4, 5, 6, 5, subagent, ofChat, in+"200", out+"10")
	span("chat", 8, 9, 7, 1, chat, in+"300", out+"10")
	span("chat", 1.5, 2.5, 8, 0, "copilot_chat.chat_session_id=own", ofChat, in+"40", out+"4", "gen_ai.agent.name=title")
	span("chat", 1.6, 2.6, 9, 0, in+"50", out+"5", "gen_ai.agent.name=progressMessages")
	e.Log(t, 2, 1, nil, "event.name=gen_ai.client.inference.operation.details", in+"100", out+"10")

	tree := producertest.Assemble(t, e.Facts)
	producertest.Outline(t, tree, `
		session chat
		  turn 1..9 Go.
		    request 1..2 m 10/60/30/10
		    request 1.5..2.5 m 40/0/0/4 title
		    tool 3..7 runSubagent
		    request 8..9 m 300/0/0/10
		session window
		  no turn 1.6..2.6
		    request 1.6..2.6 m 50/0/0/5 progress
		subagent `+tree.Sessions[len(tree.Sessions)-1].ID+` Explore of chat by call
		  turn 4..6
		    request 4..5 m 200/0/0/10`)

	turn := tree.Sessions[0].Turns[0]
	request := turn.Items[0].Request
	if turn.Project != "github.com/acme/shop" || request.ProducerCost != model.Dollars(0.03) || e.Declined > 0 {
		t.Errorf("the project is %q, the request is %+v, and %d records were declined", turn.Project, request, e.Declined)
	}
}
