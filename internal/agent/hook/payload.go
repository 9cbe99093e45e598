package hook

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/control/mailbox"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// The events, by Claude Code's names for them where it has any.
const (
	sessionStart       = "SessionStart"
	promptSubmitted    = "UserPromptSubmit"
	beforeTool         = "PreToolUse"
	permissionAsked    = "PermissionRequest"
	permissionAnswered = "PermissionAnswered"
	afterTool          = "PostToolUse"
	afterFailedTool    = "PostToolUseFailure"
	answerEnded        = "Stop"
	sessionEnd         = "SessionEnd"
	mailArrived        = "Mail" // A plugin has seen its mailbox change.
)

// A Payload is what hmz needs of a hook's input, in Claude Code's shape, and what it adds for the collector.
type Payload struct {
	Event    string         `json:"hook_event_name"`
	Session  string         `json:"session_id"`
	Subagent string         `json:"agent_id,omitempty"`
	Prompt   string         `json:"prompt_id,omitempty"`
	Source   string         `json:"source,omitempty"`
	Cwd      string         `json:"cwd,omitempty"`
	Tool     string         `json:"tool_name,omitempty"`
	Input    map[string]any `json:"tool_input,omitempty"`
	Duration float64        `json:"duration_ms,omitempty"`
	Request  string         `json:"request_id,omitempty"` // Of a question, where the CLI gives it one.

	Timestamp time.Time `json:"timestamp"`
	Added     struct {
		Labels    model.Labels      `json:"labels"`
		Watched   bool              `json:"watched,omitempty"`
		Parent    string            `json:"parent,omitempty"` // The session from whose shell it was started.
		Asked     time.Time         `json:"asked,omitzero"`   // When the question that it answers was.
		Delivered []mailbox.Message `json:"delivered,omitempty"`
	} `json:"hmz"`
}

func (p *Payload) text(argument string) string {
	text, _ := p.Input[argument].(string)
	return text
}

// callHash is a hash that the question about a tool call and its answer share.
func (p *Payload) callHash() string {
	var subject any = p.Request
	switch {
	case p.Request != "":
	case p.text("command")+p.text("file_path") != "":
		subject = p.text("command") + p.text("file_path")
	default:
		subject = []any{p.Tool, p.Input}
	}
	encoded, _ := json.Marshal([]any{p.Subagent, subject}) // It was decoded from JSON.
	return fmt.Sprintf("%x", sha256.Sum256(encoded))[:32]
}

// forRecord is the payload with only the masked start of its call's texts, which is all that a title needs.
func (p Payload) forRecord(keepsText bool) Payload {
	kept := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(p.Input)) {
		if text, ok := p.Input[key].(string); ok && keepsText && len(kept) < 32 {
			kept[key] = mask.Truncate(mask.Member(key, text), 512)
		}
	}
	p.Input = kept

	p.Added.Delivered = slices.Clone(p.Added.Delivered)
	for i := range p.Added.Delivered {
		message := &p.Added.Delivered[i]
		message.Text = mask.Text(message.Text)
		if !keepsText {
			message.Text = ""
		}
	}
	return p
}

// A Reply is what a hook prints. Each CLI knows only some of its keys.
type Reply struct {
	Continue   *bool     `json:"continue,omitempty"`
	StopReason string    `json:"stopReason,omitempty"`
	Decision   string    `json:"decision,omitempty"`
	Reason     string    `json:"reason,omitempty"`
	Specific   *specific `json:"hookSpecificOutput,omitempty"`
	Context    string    `json:"additionalContext,omitempty"`
	Behavior   string    `json:"behavior,omitempty"`
	Message    string    `json:"message,omitempty"`
	Interrupt  bool      `json:"interrupt,omitempty"`
	Mailbox    string    `json:"mailbox,omitempty"` // The folder that a plugin is to watch.
}

type specific struct {
	Event    string `json:"hookEventName"`
	Context  string `json:"additionalContext,omitempty"`
	Decision string `json:"permissionDecision,omitempty"`
	Reason   string `json:"permissionDecisionReason,omitempty"`
}
