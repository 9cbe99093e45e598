// Package frameworks translates the spans of agent frameworks into the GenAI
// conventions, which the dialect after it then reads.
package frameworks

import (
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/producer/genai"
)

// Producer is Vercel's AI SDK up to version 6, OpenInference and OpenLLMetry.
var Producer = producer.Producer{Name: "frameworks", Dialect: otlp.Dialect{Span: translateSpan}}

func translateSpan(r *otlp.Record, w emit.Writer) bool {
	if operation := r.Text("ai.operationId"); operation != "" {
		vercel(r, operation)
	} else if kind := r.Text("openinference.span.kind"); kind != "" {
		openInference(r, strings.ToUpper(kind), w)
	} else if kind := r.Text("traceloop.span.kind", "llm.request.type"); kind != "" {
		openLLMetry(r, kind)
	}
	return false
}

// putDefault sets a key that the span lacks, unless there is nothing to set it to.
func putDefault(r *otlp.Record, key, text string) {
	if text != "" && !r.Has(key) {
		r.Put(key, text)
	}
}

// findSession takes the conversation from metadata, whose keys the app chooses.
func findSession(r *otlp.Record, prefix string) {
	names := [...]string{
		"sessionId", "session_id", "conversationId", "conversation_id", "threadId", "thread_id", "chatId", "chat_id",
	}
	for _, name := range names {
		putDefault(r, genai.Conversation, r.Text(prefix+name))
	}
}
