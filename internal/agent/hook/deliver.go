package hook

import (
	"fmt"
	"strings"

	"github.com/hmz/hmz/internal/control/mailbox"
)

const (
	refusalsFile = "refusals" // Who is being stopped by refusals: see CLI.stopsByRefusing.
	maxReply     = 10_000     // Characters. Claude Code moves anything longer to a file.
)

// deliver takes from the mailbox the messages that this call can act on.
func (c *Call) deliver() Reply {
	reply, isStopped := c.stop()
	if isStopped || c.CLI.tell(c.Event, "text") == (Reply{}) {
		return reply
	}

	text := c.collisions()
	if c.Subagent == "" {
		text += c.takeMessages(maxReply - len(text))
	}
	if text == "" {
		return Reply{}
	}
	return c.CLI.tell(c.Event, text)
}

// stop acts on a stop of the session, or of the subagent that is calling.
func (c *Call) stop() (reply Reply, isStopped bool) {
	endsAnyway := c.Event == answerEnded
	if c.CLI.stop(c.Event, "") == (Reply{}) && !endsAnyway {
		return reply, false
	}
	stops := c.inbox.TakeFor(mailbox.Stop, c.Subagent)
	c.delivered(stops)
	if c.Subagent != "" { // It stops with its session too, but leaves that message for the turn that started it.
		for _, message := range c.inbox.Peek(mailbox.Stop) {
			if message.Part == "" {
				stops = append(stops, message)
			}
		}
	}

	refusals := map[string]bool{}
	if c.CLI.stopsByRefusing {
		c.inbox.Get(refusalsFile, &refusals)
	}
	switch {
	case len(stops) > 0 && c.CLI.stopsByRefusing:
		refusals[c.Subagent] = true
		_ = c.inbox.Put(refusalsFile, refusals)
		fallthrough
	case len(stops) > 0:
		return c.CLI.stop(c.Event, reasonOf(stops[0])), true
	case refusals[c.Subagent] || refusals[""]:
		return c.CLI.stop(c.Event, "Stopped by hmz"), true
	}
	return reply, false
}

// takeMessages takes as many as there is room for, and at least one. The rest go with the next call.
func (c *Call) takeMessages(room int) string {
	var text strings.Builder
	for _, message := range c.inbox.Peek(mailbox.Send) {
		whole := prefaceOf(message) + message.Text + "\n"
		if text.Len() > 0 && text.Len()+len(whole) > room {
			break
		}
		if taken := c.inbox.Withdraw(message); taken {
			text.WriteString(whole)
			c.delivered([]mailbox.Message{message})
		}
	}
	return text.String()
}

func reasonOf(stop mailbox.Message) string {
	if stop.By != "" {
		return fmt.Sprintf("Stopped by hmz for another agent, %q, which says %q", stop.By, stop.Text)
	}
	return "Stopped by hmz: " + stop.Text
}

func prefaceOf(message mailbox.Message) string {
	sender := "the user, sent with hmz send"
	if message.By != "" {
		sender = fmt.Sprintf("another agent, %q, and not from the user", message.By)
	}
	return "A message from " + sender + ":\n"
}

// delivered tells the senders of some messages, and records them.
func (c *Call) delivered(messages []mailbox.Message) {
	for _, message := range messages {
		c.inbox.Reply(message, nil)
		c.note("Delivered", c.Timestamp).Added.Delivered = []mailbox.Message{message}
	}
}
