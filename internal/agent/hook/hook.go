// Package hook answers Claude Code's hooks. It delivers the messages of hmz send and hmz stop,
// and picks out the calls worth recording. It touches only a few small files to do so.
package hook

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/control/mailbox"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// Events are those that the hook is installed for.
var Events = []string{
	"SessionStart", "UserPromptSubmit", "PermissionRequest", "PostToolUse", "PostToolUseFailure", "Stop", "SessionEnd",
}

// LabelsVariable holds, as JSON, the labels that hmz run gave. Claude Code keeps
// OpenTelemetry's variables from its hooks.
const LabelsVariable = "HMZ_LABELS"

// A Payload is what hmz needs of a hook's input, and what it adds for the collector.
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

	Timestamp time.Time `json:"timestamp"`
	Added     struct {
		Labels    model.Labels      `json:"labels"`
		Delivered []mailbox.Message `json:"delivered,omitempty"`
	} `json:"hmz"`
}

// A Reply is what a hook prints.
type Reply struct {
	Continue   *bool              `json:"continue,omitempty"`
	StopReason string             `json:"stopReason,omitempty"`
	Decision   string             `json:"decision,omitempty"`
	Reason     string             `json:"reason,omitempty"`
	Specific   *additionalContext `json:"hookSpecificOutput,omitempty"`
}

type additionalContext struct {
	Event string `json:"hookEventName"`
	Text  string `json:"additionalContext"`
}

const (
	pendingFile = "asked"  // The requests for permission that are open.
	promptFile  = "prompt" // The id of the turn's prompt.
	maxPending  = 16
	maxReply    = 10_000 // Characters. Claude Code moves anything longer to a file.
)

// Answer handles one call. It returns the reply, which is zero if there is nothing
// to say, and the payloads to record, which are none for most calls.
func Answer(s *config.Settings, p Payload) (reply Reply, record []Payload) {
	_ = json.Unmarshal([]byte(s.Getenv(LabelsVariable)), &p.Added.Labels) // Only hmz run sets it.
	p.Added.Labels.Host = s.Host
	p.Input = inputForTitle(p.Input, s.Content != "none")
	inbox := mailbox.At(s.Home, mailbox.Registration{
		Channel: mailbox.Hooks,
		Session: p.Session,
		Launch:  p.Added.Labels.Launch,
	})
	var pending []permissionRequest
	inbox.Get(pendingFile, &pending)

	// Errors of the mailbox are ignored: they only keep hmz send and hmz stop from the session.
	switch p.Event {
	case "SessionStart":
		_ = inbox.Open()
		return reply, []Payload{p}
	case "UserPromptSubmit":
		var running string
		inbox.Get(promptFile, &running)
		if running != p.Prompt || p.Prompt == "" {
			inbox.Take(mailbox.Stop) // It was meant for a turn that is over.
			inbox.Remove(pendingFile)
		}
		if inbox.Closed() { // The hooks came after the session began.
			record = []Payload{p}
		}
		_ = inbox.Open()
		_ = inbox.Put(promptFile, p.Prompt)
	case "PermissionRequest":
		_ = inbox.Open()
		pending = pending[max(len(pending)-maxPending, 0):]
		pending = append(pending, permissionRequest{Call: p.callHash(), At: p.Timestamp})
		_ = inbox.Put(pendingFile, pending)
		return reply, []Payload{p}
	case "PostToolUse", "PostToolUseFailure":
		call := p.callHash()
		i := slices.IndexFunc(pending, func(request permissionRequest) bool { return request.Call == call })
		if i >= 0 {
			record = []Payload{p.asRequest(pending[i]), p}
			_ = inbox.Put(pendingFile, slices.Delete(pending, i, i+1))
		}
	case "Stop":
	case "SessionEnd":
		inbox.Close()
		return reply, nil
	default:
		return reply, nil
	}

	reply = p.deliver(inbox)
	for i := range p.Added.Delivered {
		message := &p.Added.Delivered[i]
		message.Text = mask.Text(message.Text)
		if s.Content == "none" {
			message.Text = ""
		}
	}

	if len(p.Added.Delivered) > 0 {
		// If p is to be recorded already, it is the last payload, and lacks what was delivered.
		record = append(record[:max(len(record)-1, 0)], p)
	}
	return reply, record
}

// A permissionRequest is one that has not been answered. It holds no text, since it stays on the disk.
type permissionRequest struct {
	Call string    `json:"call"`
	At   time.Time `json:"timestamp"`
}

// callHash is a hash that the request for a tool call and its result share.
func (p *Payload) callHash() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", p.Subagent, p.Tool, p.Input)))
}

// asRequest rebuilds the payload of the permission request that p answers. The collector pairs the two.
func (p *Payload) asRequest(request permissionRequest) Payload {
	pending := *p
	pending.Event = "PermissionRequest"
	pending.Timestamp = request.At
	pending.Duration = 0
	return pending
}

// inputForTitle keeps the masked start of a call's texts, which is all that its title needs.
func inputForTitle(input map[string]any, keepText bool) map[string]any {
	kept := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(input)) {
		if text, ok := input[key].(string); ok && keepText && len(kept) < 32 {
			kept[key] = mask.Truncate(mask.Member(key, text), 512)
		}
	}
	return kept
}

// deliver takes from the mailbox the messages that this call can act on, and adds them to p.
func (p *Payload) deliver(inbox *mailbox.Mailbox) (reply Reply) {
	stop := func(message mailbox.Message) Reply {
		return Reply{Continue: new(false), StopReason: "Stopped by hmz: " + message.Text}
	}
	if p.Subagent != "" {
		// A subagent stops too, but leaves the message for the turn that started it.
		if stops := inbox.Peek(mailbox.Stop); len(stops) > 0 {
			return stop(stops[0])
		}
		return reply
	}
	defer func() {
		for _, message := range p.Added.Delivered {
			inbox.Reply(message, nil)
		}
	}()

	if p.Event != "UserPromptSubmit" {
		p.Added.Delivered = inbox.Take(mailbox.Stop)
		if len(p.Added.Delivered) > 0 {
			return stop(p.Added.Delivered[0])
		}
	}

	var text strings.Builder
	for _, message := range inbox.Peek(mailbox.Send) {
		const preface = "A message from the user, sent with hmz send:\n"
		if text.Len() > 0 && text.Len()+len(preface)+len(message.Text) >= maxReply {
			break // The rest goes with the next call.
		}
		taken := inbox.Withdraw(message)
		if taken {
			text.WriteString(preface + message.Text + "\n")
			p.Added.Delivered = append(p.Added.Delivered, message)
		}
	}

	switch {
	case text.Len() == 0:
	case p.Event == "Stop": // The turn goes on, so that the model reads it.
		reply.Decision = "block"
		reply.Reason = text.String()
	default:
		reply.Specific = &additionalContext{p.Event, text.String()}
	}
	return reply
}
