package codex

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// startTurn reads the start of a task, which may be no more than a slash command.
func (l *line) startTurn() {
	f := l.turn(l.Get("turn_id").Str)
	clear(l.Calls)
	if !l.Tasked && l.Prompted && l.Clock == l.Asked { // Its prompt was written first.
		f.Alias = l.Turn
		f.Series = ""
	} else {
		l.Prompted = false
	}
	f.Flags |= fact.Provisional
	l.out.Add(&f)
	l.Turn, l.Tasked, l.Window = f.Key, true, cmp.Or(l.Get("model_context_window").Int(), l.Window)
}

func (l *line) turn(key string) fact.Fact {
	f := fact.Fact{Kind: fact.Turn, Confidence: fact.Stated, Key: key, Session: l.Session, Start: l.at}
	if key == "" {
		f.Key = l.position()
		f.Series = "turn after " + l.Ledger.Series
		f.Set(fact.Replayed, l.Fork.Replaying)
	}
	l.Asked = l.at
	l.Response = response{}
	l.Ledger.Compaction = compaction{}
	return f
}

func (l *line) prompt(text string) {
	f := fact.Fact{Confidence: fact.Stated, Key: l.Turn, Session: l.Session}
	switch {
	case !l.Tasked || l.Turn == "":
		f = l.turn("")
		f.Series += " " + strconv.FormatUint(xxhash.Sum64String(text), 36)
		l.Turn = f.Key
		l.Tasked = false
	case l.Prompted: // It steers the turn that is running.
		return
	}
	emit.Prompt(&f, text)
	l.out.Add(&f)
	l.Prompted = true
	l.Asked = l.at
}

func (l *line) endTurn() {
	f := fact.Fact{Kind: fact.Turn, Confidence: fact.Stated, Flags: fact.Provisional, Session: l.Session, End: l.at}
	f.Key = l.Turn
	if l.Tasked {
		f.Key = cmp.Or(l.Get("turn_id").Str, l.Turn)
	}
	if l.Get("type").Str == "turn_aborted" {
		f.Status = model.StatusInterrupted
	} else if l.Get("error").IsObject() || l.Response.Failed {
		f.Status = model.StatusFailed
	}
	if f.Key != "" {
		l.out.Add(&f)
	}
	if f.Key == l.Turn {
		l.Turn = ""
		l.Prompted = false
	}
}

func (l *line) item() {
	item := field(l.payload, "item")
	switch id := item.Get("id").Str; item.Get("type").Str {
	case "UserMessage":
		l.prompt(emit.Text(item.Get("content")))
	case "CommandExecution":
		l.ran(item, id, "exec_command")
	case "FileChange":
		l.ran(item, id, "apply_patch")
	case "McpToolCall":
		l.ran(item, id, item.Get("tool").Str)
	case "SubAgentActivity":
		if item.Get("kind").Str == "started" {
			l.spawned(item.Get("agent_thread_id").Str, id)
		}
	}
}

func (l *line) spawned(thread, call string) {
	if thread != "" && !l.Fork.Replaying {
		l.out.Add(&fact.Fact{Kind: fact.Session, Flags: fact.Background, Session: thread, ParentSession: l.Session, ParentKey: call})
	}
}

// mail reads a message from another agent. All but answers are also in their sender's calls.
func (l *line) mail() {
	head, text, _ := strings.Cut(emit.RawText(field(l.payload, "content")), "Payload:\n")
	l.Asked = l.at
	if strings.Contains(head, "FINAL_ANSWER") {
		f := l.fact(fact.Message, cmp.Or(l.Get("id").Str, l.position()))
		f.From = agentName(l.Get("author").Str)
		f.To = agentName(l.Get("recipient").Str)
		f.Title = mask.Title(text)
		f.Start = l.at
		l.out.Add(&f)
	}
	if l.Turn != "" && !l.Prompted {
		l.prompt(text)
	}
}
