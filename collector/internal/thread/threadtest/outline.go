package threadtest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/fact"
)

// hashOfPath ends the id of a run that is named after its temporary folder.
var hashOfPath = regexp.MustCompile(`(run=[a-z-]+)-[0-9a-f]{6}\b`)

// outline prints all that was done or, given a moment, where things stood then.
func outline(families []*assemble.SessionTree, moment string) string {
	var parts []string
	for _, f := range families {
		if moment != "" {
			for _, share := range f.Summary(assemble.TimeRange{AsOf: timeOf(moment).UnixNano()}, 0).Sessions {
				parts = append(parts, standing(share))
			}
			continue
		}
		for _, s := range f.Sessions {
			parts = append(parts, session(s))
		}
		for _, it := range f.Around {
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

func span(start, end int64) string {
	seconds := func(at int64) float64 { return float64(time.Unix(0, at).Sub(epoch)) / 1e9 }
	if end == 0 {
		return fmt.Sprintf("%g…", seconds(start))
	}
	return fmt.Sprintf("%g-%g", seconds(start), seconds(end))
}

func session(s *assemble.Session) string {
	if len(s.Turns) == 0 {
		return ""
	}
	share := s.Turns[0].Blank()
	launch := ""
	if s.Launch != nil {
		launch = s.Launch.Name
	}
	text := line("session "+s.ID, "agent", share.Agent, "run", share.Run, "account", share.Account, "workspace", share.Workspace,
		"under", strings.Join(share.Lineage, ","), "call", launch, "type", share.Type, "title", share.Title, "advisor", share.Advisor)
	for _, t := range s.Turns {
		if t.TurnKind == assemble.Synthetic {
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

var kinds = map[fact.Kind]string{
	fact.Flow: "flow", fact.Request: "request", fact.Tool: "tool", fact.Event: "event", fact.Outcome: "outcome",
	fact.Message: "message", fact.Wait: "wait", fact.Program: "program", fact.UnreadLine: "unread",
}

func item(indent string, it *assemble.Item) string {
	if kinds[it.Kind] == "" { // Todos and tasks show in where things stood.
		return ""
	}
	var within, pid, figures, from, to string
	t := it.Tokens
	if it.Turn == nil && it.Parent != nil {
		within = it.Parent.Name
	}
	switch it.Kind {
	case fact.Program:
		pid = it.Series
		figures = it.Content.Output
	case fact.Message:
		from = it.From
		to = it.To
	}
	return line(indent+kinds[it.Kind]+" "+span(it.Start, it.End), "name", it.Name, "model", it.Model, "effort", it.Effort, "tier", it.Tier,
		"purpose", it.Purpose, "in", t.Input, "out", t.Output, "read", t.CacheRead, "write", t.CacheWrite, "1h", t.CacheWrite1h,
		"reasoning", t.Reasoning, "claimed", it.Cost.Dollars(), "from", from, "to", to, "title", it.Title, "detail", it.Detail,
		"pid", pid, "figures", figures, "run", it.Run, "within", within, "status", it.Status, "failed", it.Is(fact.Failed))
}

func standing(s *assemble.SessionSummary) (text string) {
	for _, f := range s.Flows {
		text += line("flow "+span(f.Start, f.End), "name", f.Name, "title", f.Title, "detail", f.Detail)
	}
	if s.Session == "" {
		return text
	}
	working := slices.ContainsFunc(s.Turns, func(t assemble.TurnEntry) bool { return t.End == 0 })
	text = line("session "+s.Session, "working", working, "waiting", s.Wait != nil, "calls", len(s.Calls), "context", s.Context, "window", s.Window)
	for _, todo := range s.Todos {
		text += line("  todo", todo.Status, todo.Text)
	}
	for _, t := range s.Tasks {
		text += line("  "+t.Name+" "+span(t.Start, t.End), t.Status, t.Title, "schedule", t.Detail, "firings", t.Firings)
	}
	return text
}
