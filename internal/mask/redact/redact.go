// Package redact says what of an OpenTelemetry attribute may leave this machine.
package redact

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/lazy"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/schemas"
)

// The keys of texts that are not attributes.
const (
	BodyKey   = "(body)" // A log record's body, or an event's name.
	StatusKey = "(status)"
)

// Secrets gives an attribute's text with its secrets masked.
func Secrets(key, text string) string {
	if plainKeys[key] {
		return text // Ids must stay as they are.
	}
	return mask.Member(key, text)
}

// Text gives what is left of an attribute without anything that a person, a model or a tool
// wrote. Only those that are known to hold none keep their text. A list or a map is JSON.
func Text(key, text string) string {
	switch {
	case text == "" || plainKeys[key] || sessionKey().MatchString(key):
		return text
	case key == BodyKey && eventName().MatchString(text):
		return text
	case key == "error" || key == "error.message" || key == schemas.MessageError || key == schemas.ActionError:
		return "error" // Only the fact that there was an error is kept.
	case key == schemas.ProgramUsage:
		return numbersOnly(text)
	case key == schemas.TodoItems:
		return numbersOnly(text, "status")
	case key == "metadata" || key == "ai.response.providerMetadata" || key == "llm.invocation_parameters":
		return numbersOnly(text, "agentId", "serviceTier", "service_tier", "model", "reasoning_effort")
	case countKey().MatchString(key) && numberOrBool().MatchString(text):
		return text
	}
	return markerIn(key, text)
}

var (
	eventName = lazy.Regexp(`^(?:claude_code|codex|gemini_cli|qwen-code|gen_ai|hmz)\.[a-z_.]+$`)
	// Some producers send counts and booleans as strings. A prompt may be a number too, so the key must agree.
	countKey = lazy.Regexp(`(?i)tokens|token_count|usage|cost|_ms$|status_code|time_to_first|` +
		`context_window|nano_aiu|exit\.code|^success$|^aborted$|^attempt$|sequence$`)
	// An app names its conversation under a key of its own choice.
	sessionKey   = lazy.Regexp(`\.(?:session|conversation|thread|chat)(?:Id|_id)$`)
	numberOrBool = lazy.Regexp(`^(?:-?[0-9][0-9.e+-]*|(?i:true|false))$`)
)

// numbersOnly returns JSON with every string emptied, except those under the given keys.
// It drops members whose names are not plain words. Invalid JSON gives the empty text.
func numbersOnly(text string, keys ...string) string {
	var keep func(key string, value any) any
	keep = func(key string, value any) any {
		switch value := value.(type) {
		case string:
			if !slices.Contains(keys, key) {
				return ""
			}
		case []any:
			for i := range value {
				value[i] = keep(key, value[i])
			}
		case map[string]any:
			for name := range value {
				if !plainName().MatchString(name) && !slices.Contains(keys, name) {
					delete(value, name)
					continue
				}
				value[name] = keep(name, value[name])
			}
		}
		return value
	}

	var parsed any
	if err := json.Unmarshal([]byte(text), &parsed); err != nil {
		return ""
	}
	encoded, _ := json.Marshal(keep("", parsed)) // It was decoded from JSON.
	return string(encoded)
}

var plainName = lazy.Regexp(`^\w+$`)

// plainKeys are the attributes that a dialect reads and that hold names, ids and labels.
var plainKeys = func() map[string]bool {
	keys := map[string]bool{}
	for key := range strings.FieldsSeq(`
		service.name service.version host.name telemetry.sdk.language session.id event.name event.timestamp error.type model

		hmz.run.id hmz.agent hmz.role hmz.workspace hmz.branch hmz.account hmz.person hmz.launch.id hmz.launcher hmz.action.by process.pid
		hmz.advisor hmz.effort hmz.service_tier hmz.purpose hmz.outcome hmz.outcome.detail hmz.span.name
		hmz.span.parent_id hmz.handoff.to hmz.handoff.from hmz.message.to hmz.message.from hmz.task.id hmz.task.type
		hmz.task.status hmz.task.schedule hmz.action.name hmz.action.result

		gen_ai.operation.name gen_ai.span.kind gen_ai.conversation.id gen_ai.agent.name gen_ai.workflow.name
		gen_ai.provider.name gen_ai.system gen_ai.request.model gen_ai.response.model gen_ai.response.id
		gen_ai.tool.name gen_ai.tool.call.id gen_ai.token.type gen_ai.request.reasoning.level
		gen_ai.handoff.to_agent gen_ai.handoff.from_agent openai.response.service_tier
		gen_ai.openai.response.service_tier openai.request.service_tier gen_ai.openai.request.service_tier

		agent_id agent.name agent_type parent_agent_id workflow.run_id query_source query_source_safe stop_reason
		tool_name tool_use_id request_id effort speed delivery.mode message.uuid command_name decision type

		conversation.id communication_id turn.id thread.id call_id tool_source tool_namespace code.module.name
		endpoint model_reasoning_effort service_tier sender_thread_id receiver_thread_id kind

		prompt_id agent_name function_name role terminate_reason

		ai.operationId ai.telemetry.functionId ai.model.id ai.model.provider ai.response.id ai.response.model
		ai.response.finishReason ai.toolCall.name ai.toolCall.id ai.request.headers.x-opencode-parent-session-id
		tool.name

		pi.gen_ai.oneshot.kind pi.gen_ai.tool.status pi.gen_ai.request.reasoning.effort

		openinference.span.kind llm.model_name llm.provider llm.system embedding.model_name graph.node.id
		graph.node.name

		traceloop.span.kind llm.request.type traceloop.entity.name traceloop.workflow.name

		server.address github.copilot.turn_id github.copilot.initiator github.copilot.interaction_id
		copilot_chat.debug_name copilot_chat.chat_session_id copilot_chat.parent_chat_session_id

		qwen-code.prompt_id qwen-code.turn_status qwen-code.subagent.id qwen-code.subagent.status subagent_name
		response_id`) {
		keys[key] = true
	}
	return keys
}()
