package codex

import "strings"

// isImported reports whether a line is part of a session of another CLI that Codex has imported. That
// work is counted where it was done. The thread's own begins with the first turn that is not so marked.
func (l *line) isImported(kind string) bool {
	if kind == "response_item" {
		return l.Imported
	}
	if kind != "event_msg" {
		return false
	}

	switch l.Get("type").Text() {
	case "task_started", "turn_started":
		l.Imported = strings.HasPrefix(l.Get("turn_id").Text(), "external-import-turn-")
	case "thread_settings_applied", "thread_name_updated":
		return false
	case "token_count":
		if l.Imported { // It is an estimate, from which the running total goes on.
			l.Ledger.Total = tokens(l.Get("info.total_token_usage"))
		}
	}
	return l.Imported
}
