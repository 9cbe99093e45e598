// Package hook answers Claude Code's hooks. It hands over the owner's letters and
// picks out what is worth recording, and touches only a few small files to do so.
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
var Events = []string{"SessionStart", "UserPromptSubmit", "PermissionRequest", "PostToolUse", "PostToolUseFailure", "Stop", "SessionEnd"}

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
	Continue   *bool     `json:"continue,omitempty"`
	StopReason string    `json:"stopReason,omitempty"`
	Decision   string    `json:"decision,omitempty"`
	Reason     string    `json:"reason,omitempty"`
	Specific   *addition `json:"hookSpecificOutput,omitempty"`
}

type addition struct {
	Event string `json:"hookEventName"`
	Text  string `json:"additionalContext"`
}

const (
	askedFile  = "asked"  // The requests for permission that are open.
	promptFile = "prompt" // The id of the turn's prompt.
	maxAsked   = 16
	maxReply   = 10_000 // Characters. Claude Code moves anything longer to a file.
)

// Answer handles one call. It returns the reply, which is zero if there is nothing
// to say, and the payloads to record, which are none for most calls.
func Answer(s *config.Settings, p Payload) (reply Reply, record []Payload) {
	_ = json.Unmarshal([]byte(s.Getenv(LabelsVariable)), &p.Added.Labels) // Only hmz run sets it.
	p.Added.Labels.Host = s.Host
	p.Input = telling(p.Input, s.Content != "none")
	box := mailbox.At(s.Home, mailbox.Registration{Channel: mailbox.Hooks, Session: p.Session, Launch: p.Added.Labels.Launch})
	var asked []question
	box.Get(askedFile, &asked)
	// A box that cannot be written leaves the session out of reach, and no more.
	switch p.Event {
	case "SessionStart":
		_ = box.Open()
		return reply, []Payload{p}
	case "UserPromptSubmit":
		var running string
		box.Get(promptFile, &running)
		if running != p.Prompt || p.Prompt == "" {
			box.Take(mailbox.Stop) // It was meant for a turn that is over.
			box.Remove(askedFile)
		}
		if box.Closed() { // The hooks came after the session began.
			record = []Payload{p}
		}
		_ = box.Open()
		_ = box.Put(promptFile, p.Prompt)
	case "PermissionRequest":
		_ = box.Open()
		_ = box.Put(askedFile, append(asked[max(len(asked)-maxAsked, 0):], question{p.call(), p.Timestamp}))
		return reply, []Payload{p}
	case "PostToolUse", "PostToolUseFailure":
		call := p.call()
		if i := slices.IndexFunc(asked, func(q question) bool { return q.Call == call }); i >= 0 {
			record = []Payload{p.asking(asked[i]), p}
			_ = box.Put(askedFile, slices.Delete(asked, i, i+1))
		}
	case "Stop":
	case "SessionEnd":
		box.Close()
		return reply, nil
	default:
		return reply, nil
	}
	reply = p.deliver(box)
	for i := range p.Added.Delivered {
		letter := &p.Added.Delivered[i]
		letter.Text = mask.Text(letter.Text)
		if s.Content == "none" {
			letter.Text = ""
		}
	}
	if len(p.Added.Delivered) > 0 {
		record = append(record[:max(len(record)-1, 0)], p)
	}
	return reply, record
}

// A question is a request for permission that is open. It holds no text, since it stays on the disk.
type question struct {
	Call string    `json:"call"`
	At   time.Time `json:"timestamp"`
}

// call is a hash that the request for a tool call and its result share.
func (p *Payload) call() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", p.Subagent, p.Tool, p.Input)))
}

// asking is the payload of the question that p answers, by which the collector pairs the two.
func (p *Payload) asking(q question) Payload {
	asked := *p
	asked.Event = "PermissionRequest"
	asked.Timestamp = q.At
	asked.Duration = 0
	return asked
}

// telling keeps the masked start of a call's texts, which is all that its title needs.
func telling(input map[string]any, content bool) map[string]any {
	kept := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(input)) {
		if text, ok := input[key].(string); ok && content && len(kept) < 32 {
			kept[key] = mask.Truncate(mask.Member(key, text), 512)
		}
	}
	return kept
}

// deliver takes the letters that this call can act on.
func (p *Payload) deliver(box *mailbox.Mailbox) (reply Reply) {
	stop := func(l mailbox.Message) Reply {
		return Reply{Continue: new(false), StopReason: "Stopped by hmz: " + l.Text}
	}
	if p.Subagent != "" {
		// A subagent stops too, but leaves the letter for the turn that started it.
		if stops := box.Peek(mailbox.Stop); len(stops) > 0 {
			return stop(stops[0])
		}
		return reply
	}
	defer func() {
		for _, l := range p.Added.Delivered {
			box.Reply(l, nil)
		}
	}()
	if p.Event != "UserPromptSubmit" {
		p.Added.Delivered = box.Take(mailbox.Stop)
		if len(p.Added.Delivered) > 0 {
			return stop(p.Added.Delivered[0])
		}
	}
	var text strings.Builder
	for _, l := range box.Peek(mailbox.Send) {
		const preface = "A message from the user, sent with hmz send:\n"
		if text.Len() > 0 && text.Len()+len(preface)+len(l.Text) >= maxReply {
			break // The rest goes with the next call.
		}
		if box.Withdraw(l) {
			text.WriteString(preface + l.Text + "\n")
			p.Added.Delivered = append(p.Added.Delivered, l)
		}
	}
	switch {
	case text.Len() == 0:
	case p.Event == "Stop": // The turn goes on, so that the model reads it.
		reply.Decision = "block"
		reply.Reason = text.String()
	default:
		reply.Specific = &addition{p.Event, text.String()}
	}
	return reply
}
