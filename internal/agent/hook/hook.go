// Package hook answers the CLIs' hooks. It delivers the messages of hmz send and hmz stop,
// and picks out the calls worth recording. It touches only a few small files to do so.
package hook

import (
	"encoding/json"
	"time"

	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/control/mailbox"
	"github.com/hmz/hmz/internal/control/presence"
	"github.com/hmz/hmz/internal/process"
)

// LabelsVariable holds, as JSON, the labels that hmz run gave. Claude Code keeps
// OpenTelemetry's variables from its hooks.
const LabelsVariable = "HMZ_LABELS"

const promptFile = "prompt" // The id of the turn's prompt.

// A Call is one call of a hook. Errors of the mailbox are ignored throughout: they only keep
// hmz send and hmz stop from the session.
type Call struct {
	CLI      *CLI
	Settings *config.Settings
	Payload
	// Caller, if set, finds the CLI's process.
	Caller func() process.Process

	inbox  *mailbox.Mailbox
	record []Payload
}

// Answer returns the reply, which is zero if there is nothing to say, and the payloads to
// record, which are none for most calls.
func (c Call) Answer() (reply Reply, record []Payload) {
	s := c.Settings
	_ = json.Unmarshal([]byte(s.Getenv(LabelsVariable)), &c.Added.Labels) // Only hmz run sets it.
	c.Added.Labels.Host = s.Host
	c.inbox = mailbox.At(s.Home, mailbox.Registration{
		Channel: mailbox.Hooks,
		Session: c.Session,
		Launch:  c.Added.Labels.Launch,
	})

	reply = c.handle()
	if c.CLI.listens {
		reply.Mailbox = c.inbox.Path("")
	}
	for _, p := range c.record {
		record = append(record, p.forRecord(s.KeepsText()))
	}
	return reply, record
}

func (c *Call) handle() (reply Reply) {
	switch c.Event {
	case sessionStart:
		c.register()
	case promptSubmitted:
		c.register()
		c.beginTurn()
		return c.deliver()
	case permissionAsked:
		_ = c.inbox.Open()
		question := presence.Question{At: c.Timestamp, Subagent: c.Subagent, Command: presence.MarkOf(c.text("command"))}
		_ = presence.Ask(c.inbox, c.callHash(), question)
		c.record = append(c.record, c.Payload)
	case permissionAnswered:
		c.endWait()
	case afterTool, afterFailedTool:
		c.endWait()
		return c.deliver()
	case beforeTool, answerEnded, mailArrived:
		return c.deliver()
	case sessionEnd:
		c.leave()
	}
	return reply
}

// register notes where the session runs, and records it if that is news.
func (c *Call) register() {
	if c.Subagent != "" {
		return
	}
	var caller process.Process
	if c.Caller != nil {
		caller = c.Caller()
	}
	before, wasKnown := presence.In(c.inbox)
	isResumed := wasKnown && before.Process != caller.ID && before.HasEnded()
	if isResumed { // Nobody has noticed its end, and its last turn may still be open.
		c.note(sessionEnd, c.Timestamp.Add(-time.Millisecond))
	}

	isNews := c.Event == sessionStart || c.inbox.Closed() || !wasKnown || before.Process != caller.ID
	entry := presence.Entry{
		Session: c.Session, CLI: c.CLI.Name, Launch: c.Added.Labels.Launch,
		Process: caller.ID, Prompted: c.Timestamp, Mailbox: c.inbox,
		Listens: c.CLI.listens, TellsSubagents: c.CLI.tellsSubagents,
	}
	if caller.HasTerminal { // A daemon that serves several terminals has the variables of just one.
		entry.Pane = presence.PaneOf(c.Settings.Getenv)
	}
	_ = c.inbox.Open()
	c.Added.Watched = entry.Save() == nil && caller.PID != 0
	if c.Source == "startup" && caller.PID != 0 {
		// An inner hmz run has named an agent of its own.
		if above, found := presence.Above(c.Settings.Home, caller.Parent); found && above.Launch == entry.Launch {
			c.Added.Parent = above.Session
		}
	}
	if isNews {
		c.record = append(c.record, c.Payload)
	}
}

// beginTurn drops what was meant for a turn that is over.
func (c *Call) beginTurn() {
	var running string
	c.inbox.Get(promptFile, &running)
	if c.Subagent != "" || running == c.Prompt && c.Prompt != "" {
		return
	}
	c.inbox.Take(mailbox.Stop)
	c.inbox.Remove(refusalsFile)
	presence.DropQuestions(c.inbox)
	_ = c.inbox.Put(promptFile, c.Prompt)
}

// endWait records the answer to the question about this call, if there was one. The person
// answered when the tool began, which may be long before it ended.
func (c *Call) endWait() {
	if question, found := presence.Answer(c.inbox, c.callHash()); found {
		began := c.Timestamp.Add(-time.Duration(c.Duration * float64(time.Millisecond)))
		c.note(permissionAnswered, began).Added.Asked = question.At
	}
}

// leave keeps the session's entry, so that a watcher records its end should this call fail to.
func (c *Call) leave() {
	if c.Subagent != "" {
		return
	}
	c.inbox.Leave()
	if entry, found := presence.In(c.inbox); found {
		entry.Exited = c.Timestamp
		_ = entry.Save()
	}
	c.note(sessionEnd, c.Timestamp)
}

// note records an event of this session, and returns its payload.
func (c *Call) note(event string, at time.Time) *Payload {
	c.record = append(c.record, Payload{Event: event, Session: c.Session, Subagent: c.Subagent, Timestamp: at})
	return &c.record[len(c.record)-1]
}
