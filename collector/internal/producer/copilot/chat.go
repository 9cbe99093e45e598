package copilot

import (
	"cmp"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producer/genai"
)

// chatWriter returns a writer for the chat that a span of Copilot Chat is part of.
//
// A subagent or a side request has an ID of its own, and names its parent's. The conversation ID of a
// request's span may be that of its turn. The resource's session is the window, which gets what no chat does.
func chatWriter(r *otlp.Record, w emit.Writer) emit.Writer {
	session := chatOf(r)
	isTurn := r.Text(genai.Operation) == "invoke_agent"
	switch {
	case session != "":
	case isTurn && r.Parent == "":
		session = r.Text(genai.Conversation)
	case r.Parent == "":
		session = r.Resource.Text("session.id")
	}

	origin := r.OriginIn(chatService)
	branch := r.Text("github.copilot.git.branch", "copilot_chat.repo.head_branch_name")
	origin.Labels.Branch = cmp.Or(origin.Labels.Branch, branch)
	if remote := r.Text("github.copilot.git.repository", "copilot_chat.repo.remote_url"); remote != "" && session != "" {
		w.SessionHint(emit.Session{ID: session, Remote: remote})
	}
	return w.From(origin).In(session)
}

func chatOf(r *otlp.Record) string {
	return r.Text("copilot_chat.parent_chat_session_id", "copilot_chat.chat_session_id")
}

// chatPurpose names the side request that a span stands for, if it is one.
func chatPurpose(r *otlp.Record) string {
	switch name := r.Text(genai.AgentName, "copilot_chat.debug_name"); {
	case name == "title":
		return "title"
	case name == "progressMessages":
		return "progress"
	case name == "promptCategorization":
		return "routing"
	case strings.HasPrefix(name, "summarizeConversationHistory"):
		return emit.PurposeCompaction
	case r.Parent == "" && chatOf(r) == "":
		return cmp.Or(name, "other")
	}
	return ""
}
