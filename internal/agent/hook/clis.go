package hook

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"
)

// A CLI is what is particular to one program's hooks.
type CLI struct {
	Name string
	// Events are those that the hook is installed for, by the CLI's own names.
	Events []string

	// translate, if set, puts a payload in Claude Code's shape.
	translate func(p *Payload, input gjson.Result)
	// tell is the reply that gives the model a text. It is zero for an event that cannot.
	tell func(event, text string) Reply
	// stop is the reply that ends the turn. It is zero for an event that cannot.
	stop func(event, reason string) Reply
	// stopsByRefusing says that stop only refuses one call, and is to be repeated until the turn ends.
	stopsByRefusing bool
	// tellsSubagents says that a call names the subagent that it is from.
	tellsSubagents bool
	// listens says that it watches its mailbox, and calls the hook when that changes.
	listens bool
}

// Named is the CLI with a name, or nil.
func Named(name string) *CLI {
	all := []*CLI{Claude, Codex, Gemini, Copilot, Opencode}
	if i := slices.IndexFunc(all, func(c *CLI) bool { return c.Name == name }); i >= 0 {
		return all[i]
	}
	return nil
}

// Claude is Claude Code.
var Claude = &CLI{
	Name:   "claude",
	Events: []string{sessionStart, promptSubmitted, permissionAsked, afterTool, afterFailedTool, answerEnded, sessionEnd},
	tell:   tellInContext,
	stop:   stopAfterCall,

	tellsSubagents: true,
}

func tellInContext(event, text string) Reply {
	switch event {
	case promptSubmitted, afterTool, afterFailedTool:
		return Reply{Specific: &specific{Event: event, Context: text}}
	case answerEnded: // The turn goes on, so that the model reads it.
		return Reply{Decision: "block", Reason: text}
	}
	return Reply{}
}

func stopAfterCall(event, reason string) Reply {
	if event == promptSubmitted {
		return Reply{}
	}
	return Reply{Continue: new(false), StopReason: reason}
}

// Codex lets no hook end a turn.
var Codex = &CLI{
	Name:      "codex",
	Events:    []string{sessionStart, promptSubmitted, beforeTool, permissionAsked, afterTool, answerEnded, sessionEnd},
	translate: func(p *Payload, input gjson.Result) { p.Prompt = input.Get("turn_id").Str },
	tell:      tellInContext,
	stop: func(event, reason string) Reply {
		reason += ". Call no more tools, and end your turn now."
		switch event {
		case beforeTool:
			return Reply{Specific: &specific{Event: event, Decision: "deny", Reason: reason}}
		case afterTool:
			return tellInContext(event, reason)
		}
		return Reply{}
	},
	stopsByRefusing: true,
	tellsSubagents:  true,
}

var geminiEvents = map[string]string{"BeforeAgent": promptSubmitted, "AfterTool": afterTool, "AfterAgent": answerEnded}

// Gemini is Gemini CLI.
var Gemini = &CLI{
	Name:   "gemini",
	Events: []string{sessionStart, "BeforeAgent", "Notification", "AfterTool", "AfterAgent", sessionEnd},
	translate: func(p *Payload, input gjson.Result) {
		p.Event = cmp.Or(geminiEvents[p.Event], p.Event)
		if input.Get("notification_type").Str == "ToolPermission" {
			p.Event = permissionAsked
			p.Tool, p.Input = geminiCall(input.Get("details"))
		}
	},
	tell: func(event, text string) Reply {
		switch event {
		case promptSubmitted:
			return Reply{Specific: &specific{Event: "BeforeAgent", Context: text}}
		case afterTool:
			return Reply{Specific: &specific{Event: "AfterTool", Context: text}}
		}
		return Reply{Decision: "deny", Reason: text}
	},
	stop: stopAfterCall,
}

// geminiCall tells from the details of a confirmation which call it is about.
func geminiCall(details gjson.Result) (tool string, input map[string]any) {
	switch details.Get("type").Str {
	case "exec":
		return "run_shell_command", map[string]any{"command": details.Get("command").Str}
	case "edit":
		return "", map[string]any{"file_path": details.Get("filePath").Str}
	}
	subject := cmp.Or(details.Get("questions.0.question").Str, details.Get("toolDisplayName").Str, details.Get("title").Str)
	return "", map[string]any{"prompt": subject}
}

// Copilot is Copilot CLI. Its transcript tells when it waits. Its PermissionRequest comes before any
// call that is not a mere read, in a shape of its own, and is the only event that can end a turn.
var Copilot = &CLI{
	Name:   "copilot",
	Events: []string{sessionStart, promptSubmitted, permissionAsked, afterTool, answerEnded, sessionEnd},
	translate: func(p *Payload, input gjson.Result) {
		p.Session = cmp.Or(p.Session, input.Get("sessionId").Str)
		if p.Event == permissionAsked || input.Get("hookName").Str == "permissionRequest" {
			p.Event = beforeTool
		}
		if p.Source == "new" {
			p.Source = "startup"
		}
	},
	tell: func(event, text string) Reply {
		switch event {
		case afterTool:
			return Reply{Context: text}
		case answerEnded:
			return tellInContext(event, text)
		}
		return Reply{}
	},
	stop: func(event, reason string) Reply {
		if event != beforeTool {
			return Reply{}
		}
		return Reply{Behavior: "deny", Message: reason, Interrupt: true}
	},
}

// Opencode has no hooks but those of hmz's own plugin, which can act at any time.
var Opencode = &CLI{
	Name: "opencode",
	tell: func(event, text string) Reply {
		if event != mailArrived && event != afterTool {
			return Reply{}
		}
		return Reply{Message: text}
	},
	stop: func(event, _ string) Reply { return Reply{Interrupt: event == mailArrived} },

	tellsSubagents: true,
	listens:        true,
}
