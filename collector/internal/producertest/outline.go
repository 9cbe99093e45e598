package producertest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/testutil/scene"
)

// hashOfPath ends the id of a run that is named after its temporary folder.
var hashOfPath = regexp.MustCompile(`(run=[a-z-]+)-[0-9a-f]{6}\b`)

// outline prints all that was done or, given a moment, where things stood then.
func outline(trees []*model.SessionTree, moment string) string {
	var parts []string
	for _, tree := range trees {
		if moment != "" {
			for _, s := range scene.Summarize(tree, model.TimeRange{AsOf: model.TimeOf(timeOf(moment))}).Sessions {
				parts = append(parts, state(s))
			}
			continue
		}
		for _, s := range tree.Sessions {
			parts = append(parts, session(s))
		}
		for _, it := range tree.RunItems {
			parts = append(parts, item("", it))
		}
	}
	slices.Sort(parts)
	return hashOfPath.ReplaceAllString(strings.Join(parts, ""), "$1")
}

// line prints a heading and then, in pairs of a name and a value, what is not zero.
func line(heading string, pairs ...any) string {
	for pair := range slices.Chunk(pairs, 2) {
		switch value := fmt.Sprint(pair[1]); value {
		case "", "0", "false", "[]":
		case "true":
			heading += fmt.Sprint(" ", pair[0])
		default:
			if strings.Contains(value, " ") {
				value = "‹" + value + "›"
			}
			heading += fmt.Sprint(" ", pair[0], "=", value)
		}
	}
	return heading + "\n"
}

func span(start, end model.Time) string {
	seconds := func(at model.Time) float64 { return float64(at.UTC().Sub(epoch)) / 1e9 }
	if end == 0 {
		return fmt.Sprintf("%g…", seconds(start))
	}
	return fmt.Sprintf("%g-%g", seconds(start), seconds(end))
}

func session(s *model.Session) string {
	if len(s.Turns) == 0 {
		return ""
	}
	first := s.Turns[0]
	call := ""
	if s.ParentCall != nil {
		call = s.ParentCall.Name
	}

	text := line("session "+s.ID,
		"agent", first.Agent, "run", first.Run, "account", first.Account, "workspace", first.Workspace,
		"under", strings.Join(s.Lineage(), ","), "call", call, "type", s.Type, "title", s.Task(), "advisor", s.Advisor)
	for _, t := range s.Turns {
		if t.Kind == model.Synthetic {
			text += "  aside\n"
		} else {
			text += line("  turn "+span(t.Start, t.End), "prompt", t.Title, "status", t.Status)
		}
		for _, it := range t.Items {
			text += item("    ", it)
		}
	}
	return text
}

var kinds = map[model.ItemKind]string{
	model.KindFlow: "flow", model.KindRequest: "request", model.KindToolCall: "tool", model.KindEvent: "event",
	model.KindOutcome: "outcome", model.KindMessage: "message", model.KindWait: "wait", model.KindProgram: "program",
	model.KindUnreadLine: "unread",
}

func item(indent string, it *model.Item) string {
	if kinds[it.Kind] == "" { // Todos and tasks show in where things stood.
		return ""
	}

	if it.Kind == model.KindUnreadLine { // Its Status has a layout of its own.
		shown := *it
		shown.Status = ""
		it = &shown
	}

	pairs := []any{"name", it.Name, "model", it.Model}
	if r := it.Request; r != nil {
		t := r.Tokens
		pairs = append(pairs, "effort", r.Effort, "tier", r.Tier, "purpose", it.Purpose,
			"in", t.Input, "out", t.Output, "read", t.CacheRead, "write", t.CacheWrite, "1h", t.CacheWrite1h,
			"reasoning", t.Reasoning, "claimed", r.ProducerCost.Dollars())
	} else {
		pairs = append(pairs, "purpose", it.Purpose)
	}
	if m := it.Message; m != nil {
		pairs = append(pairs, "from", m.From, "to", m.To)
	}

	pairs = append(pairs, "title", it.Title, "detail", it.Detail)
	if it.ToolCall != nil {
		pairs = append(pairs, "detail", it.ToolCall.Command)
	}
	if p := it.Program; p != nil {
		pairs = append(pairs, "detail", p.Thread, "pid", p.PID)
		if p.ParentPID != 0 || p.CPU != 0 {
			pairs = append(pairs, "figures", fmt.Sprintf(`{"ppid":%d,"cpu":%g}`, p.ParentPID, p.CPU))
		}
	}
	if it.Labels != nil {
		pairs = append(pairs, "run", it.Labels.Run)
		if it.Parent != nil {
			pairs = append(pairs, "within", it.Parent.Name)
		}
	}
	pairs = append(pairs, "status", it.Status, "failed", it.Failed)
	return line(indent+kinds[it.Kind]+" "+span(it.Start, it.End), pairs...)
}

func state(s *model.SessionSummary) (text string) {
	for _, f := range s.Flows {
		text += line("flow "+span(f.Start, f.End), "name", f.Name, "title", f.Title, "detail", f.Detail)
	}
	if s.Session == "" {
		return text
	}
	text = line("session "+s.Session,
		"working", s.HasOpenTurn(), "waiting", s.Wait != nil, "calls", len(s.Calls),
		"context", s.Context, "window", s.Window)
	for _, todo := range s.Todos {
		text += line("  todo", todo.Status, todo.Text)
	}
	for _, t := range s.Tasks {
		text += line("  "+t.Name+" "+span(t.Start, t.End), t.Status, t.Title, "schedule", t.Detail, "firings", t.Firings)
	}
	return text
}

// Conversation lists the parts of all of a tree's turns, as "kind: text" with a bar between two.
func Conversation(tree *model.SessionTree) string {
	var parts []string
	for turn := range tree.Turns {
		for _, p := range turn.Parts() {
			parts = append(parts, string(p.Kind)+": "+p.Text)
		}
	}
	return strings.Join(parts, " | ")
}
