package opencode

import (
	"strings"
	"time"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/internal/model"
)

// A session is a row of a table of sessions, or a session's file.
type session struct {
	id, parent, origin      string
	directory, title, agent string
	version                 string // Of the program that began it.
	created, updated        int64  // Unix milliseconds.
}

func (s *session) write(w emit.Writer, program string) {
	described := emit.Session{
		ID:         s.id,
		Parent:     s.parent,
		ForkedFrom: s.origin,
		Start:      timeOf(s.created),
		Updated:    timeOf(s.updated),
		Labels:     model.Labels{CLI: program, Workspace: s.directory},
	}
	if !strings.HasPrefix(s.title, "New session - ") {
		described.Title = s.title
	}
	if s.parent != "" {
		described.Type = s.agent
	}
	w.CLIVersion(s.version)
	w.SessionHint(described)
}

// timeOf converts Unix milliseconds.
func timeOf(milliseconds int64) model.Time {
	return model.Time(min(max(milliseconds, -1), 9e12)) * model.Time(time.Millisecond)
}
