package copilot

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producer/genai"
	"github.com/hmz/hmz/internal/lazy"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/schemas"
)

// The names under which the CLI and Copilot Chat report.
const (
	cliService  = "github-copilot"
	cliScope    = "github.copilot"
	chatService = "copilot-chat"
)

func isChat(r *otlp.Record) bool { return r.Service == chatService || r.Scope == chatService }

// isOurs also drops the logs and the metrics, which repeat the spans without their cached tokens.
func isOurs(r *otlp.Record, _ emit.Writer) bool {
	return isChat(r) || r.Service == cliService || r.Scope == cliScope
}

// span reads a span as an event, which leaves it below the CLI's files in rank.
func span(r *otlp.Record, w emit.Writer) bool {
	if !isOurs(r, w) || r.True(schemas.Launcher) {
		return false
	}
	if isChat(r) {
		w = chatWriter(r, w)
	} else {
		w = w.From(r.OriginIn(cli)).In(r.Text(genai.Conversation))
	}
	place := emit.Span{
		ID:      r.Span,
		Parent:  r.Parent,
		LocalID: true,
		Start:   r.Start,
		End:     r.End,
		Error:   cmp.Or(r.Error, r.Text("error.type")),
	}

	switch r.Text(genai.Operation) {
	case "invoke_agent":
		turnSpan(r, w, place)
	case "chat":
		requestSpan(r, w, place)
	case "embeddings":
		if r.Has(genai.Input) {
			place.Purpose = "embeddings"
			requestSpan(r, w, place)
		}
	case "execute_tool":
		w.AsEvent(place).ToolCall(emit.ToolCall{
			Name:   r.Text(genai.ToolName),
			Input:  r.Text(genai.ToolInput),
			Output: r.Text(genai.ToolOutput),
			Failed: r.Number("process.exit.code") != 0 || showsFailure(r.Text(genai.ToolName), r.Text(genai.ToolOutput)),
		})
	case "plan": // It holds requests and calls.
		w.AsEvent(place).Step(emit.Step{Name: r.Name})
	}
	return true
}

// turnSpan leaves out the span's usage, which is the sum of its requests'.
func turnSpan(r *otlp.Record, w emit.Writer, place emit.Span) {
	stated := genai.TurnOf(r)
	turn := emit.Turn{
		Prompt: cmp.Or(r.Text("copilot_chat.user_request"), typed(stated.Prompt)),
		Answer: stated.Answer,
		Status: stated.Status,
	}
	// The files know a subagent by a session of its own, so the two cannot be paired. If the files
	// take its requests, this turn is left empty, and is dropped.
	if r.Parent != "" && stated.Agent != "" {
		turn.Agent = stated.Agent
		turn.Provisional = true
		place.LocalID = false
	}
	w.AsEvent(place).Turn(turn)
}

// injected matches what the CLI puts around a prompt.
var injected = lazy.Regexp(`(?s)^<current_datetime>.*?</current_datetime>\s*|\s*<system_reminder>.*$`)

// typed is a prompt as the user wrote it.
func typed(prompt string) string { return injected().ReplaceAllString(prompt, "") }

func requestSpan(r *otlp.Record, w emit.Writer, place emit.Span) {
	request := genai.RequestOf(r)
	request.Alias = "" // In Copilot Chat, all requests of a turn have the same response ID.
	request.Agent = ""
	request.Cost = costOf(r.Number("github.copilot.nano_aiu", "copilot_chat.copilot_usage_nano_aiu"))
	request.Provider = providerInSpan(r, request.Cost)
	if isChat(r) {
		request.Purpose = chatPurpose(r)
		request.Window = r.Count("copilot_chat.request.max_prompt_tokens")
		request.FirstToken = cmp.Or(request.FirstToken, r.Duration(time.Millisecond, "copilot_chat.time_to_first_token"))
	} else {
		request.Purpose = purposeOf(r.Text("github.copilot.initiator"))
		// The files have no failed attempts, so one would keep its subagent's turn from being dropped.
		if place.Error != "" && !r.Has("github.copilot.interaction_id") {
			place.Parent = ""
		}
		if isSum(r) {
			writeSum(r, w, place, request)
			return
		}
	}
	w.AsEvent(place).Request(request)
}

// isSum reports whether a span adds up all the requests of a subagent, as it does in early versions.
func isSum(r *otlp.Record) bool {
	return r.Parent != "" && r.Has(genai.Input) && r.Has(genai.ResponseID) &&
		!r.Has("github.copilot.server_duration", "github.copilot.turn_id", "github.copilot.initiator")
}

// writeSum states such a span as a hint about the last of its requests, whose response it names.
// If the files have that request, their counts take its place.
func writeSum(r *otlp.Record, w emit.Writer, place emit.Span, request emit.Request) {
	request.Alias = responseName(w.SessionID(), r.Text(genai.ResponseID))
	// Of two counts of reasoning, the larger would hold.
	request.Usage = emit.InclusiveUsage(model.Tokens{
		Input:      r.Count(genai.Input),
		Output:     r.Count(genai.Output),
		CacheRead:  r.Count(genai.CacheRead),
		CacheWrite: r.Count(genai.CacheWrite, "gen_ai.usage.cache_creation.input_tokens"),
	})
	request.IsSum = true
	w.AsEvent(place).RequestHint(request)
}

// responseName is short, unlike the IDs that GitHub gives to responses.
func responseName(session, id string) string { return emit.UseID("response", session, id) }

// providerInSpan goes by the server, since a span may name GitHub for a provider of the user's own.
func providerInSpan(r *otlp.Record, cost model.Money) string {
	server := "." + r.Text("server.address")
	isGitHubs := slices.ContainsFunc([]string{".githubcopilot.com", ".github.com", ".ghe.com"}, func(domain string) bool {
		return strings.HasSuffix(server, domain)
	})
	named := r.Text(genai.Provider)
	if named != "github" && !isGitHubs && cost == 0 {
		return named
	}
	return sellerIf(isGitHubs || cost > 0 || server == ".")
}
