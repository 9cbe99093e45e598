package codex

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/internal/model"
)

// startTurn reads the start of a task, which may be no more than a slash command.
func (l *line) startTurn() {
	turn := l.newTurn(l.Get("turn_id").Text())
	turn.Provisional = true
	if !l.Tasked && l.Prompted && l.Clock == l.Asked { // Its prompt was written first.
		turn.Alias = l.Turn
		turn.Position = ""
	} else {
		l.Prompted = false
	}
	l.out().Turn(turn)

	l.Calls = nil
	l.Plan.Planning = l.Get("collaboration_mode_kind").Is("plan")
	l.Turn = turn.ID
	l.Tasked = true
	l.Window = cmp.Or(l.Get("model_context_window").Int(), l.Window)
}

// newTurn describes a turn that starts now. One without an id is known by its place in history.
func (l *line) newTurn(id string) emit.Turn {
	l.Asked = l.at
	l.Response = response{}
	l.Ledger.Compaction = compaction{}
	l.TurnCalls = 0
	l.endPlanWait()
	l.Plan = plan{Unattended: l.Plan.Unattended}

	turn := emit.Turn{ID: id, Start: l.at}
	if id == "" {
		turn.ID = l.position()
		turn.History = emit.History{Position: emit.ID("turn after", l.Ledger.Series), Replayed: l.Fork.Replaying}
	}
	return turn
}

func (l *line) prompt(text string) {
	turn := emit.Turn{ID: l.Turn}
	hash := strconv.FormatUint(xxhash.Sum64String(text), 36)
	repeats := hash == l.Prompt // Some versions write each prompt as an event and as an item.
	l.Prompt = hash
	switch {
	case !l.Tasked || l.Turn == "":
		turn = l.newTurn("")
		turn.Position = emit.ID(turn.Position, hash)
		l.Turn = turn.ID
		l.Tasked = false
	case l.Prompted: // It steers the turn that is running.
		if !repeats && !l.Fork.Replaying {
			l.out().LaterPrompt(l.position(), l.at, text)
		}
		return
	}
	turn.Prompt = text
	l.out().Turn(turn)

	l.Prompted = true
	l.Asked = l.at
}

func (l *line) endTurn() {
	id := l.Turn
	if l.Tasked {
		id = cmp.Or(l.Get("turn_id").Text(), l.Turn)
	}
	status := ""
	if l.Get("type").Is("turn_aborted") {
		status = model.StatusInterrupted
	} else if l.Get("error").IsObject() || l.Response.Failed {
		status = model.StatusFailed
	}

	if id != "" {
		l.out().EndTurn(id, l.at, status)
	}
	if id != "" && id == l.Turn && status == "" {
		l.awaitApproval(id)
	}
	if id == l.Turn {
		l.Turn = ""
		l.Prompted = false
	}
}

func (l *line) item() {
	item := l.Get("item")
	switch id := item.Get("id").Text(); item.Get("type").Text() {
	case "UserMessage":
		l.prompt(producer.Text(item.Get("content")))
	case "Plan":
		l.proposePlan(item.Get("text").Text())
	case "CommandExecution":
		l.commandEnded(item, id, "exec_command")
	case "FileChange":
		l.commandEnded(item, id, "apply_patch")
	case "McpToolCall":
		l.commandEnded(item, id, item.Get("tool").Text())
	case "SubAgentActivity":
		if item.Get("kind").Is("started") {
			l.spawned(item.Get("agent_thread_id").Text(), id)
		}
	}
}

func (l *line) spawned(thread, call string) {
	if i := l.Calls.Index(call); i >= 0 {
		call = l.Calls[i].Key
	}
	if thread != "" && !l.Fork.Replaying {
		l.out().SessionHint(emit.Session{ID: thread, Parent: l.Session, Call: call, Background: true})
	}
}

// agentMessage reads a message from another agent. All but answers are also in their sender's calls.
func (l *line) agentMessage() {
	header, text, _ := strings.Cut(producer.Text(l.Get("content")), "Payload:\n")
	l.Asked = l.at
	if strings.Contains(header, "FINAL_ANSWER") {
		l.out().Message(emit.Message{
			ID:     cmp.Or(l.Get("id").Text(), l.position()),
			Parent: l.Turn,
			At:     l.at,
			From:   agentName(l.Get("author").Text()),
			To:     agentName(l.Get("recipient").Text()),
			Title:  text,
		})
	}
	if l.Turn != "" && !l.Prompted {
		l.prompt(text)
	}
}
