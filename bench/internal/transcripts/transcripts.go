// Package transcripts writes a made-up Claude Code home. A response takes one
// line for each of its content blocks, and each line repeats its usage.
package transcripts

import (
	"path/filepath"
	"time"

	"github.com/hmz/hmz/bench/internal/fake"
)

// A Home says what was written.
type Home struct {
	fake.Truth
	Files int // Transcripts of sessions and of subagents.
}

// Write adds sessions to a user's home until they have a size in bytes or are a
// number of files, whichever comes first. With brief set, each has one turn. The
// same arguments give the same bytes.
func Write(home string, size, files int, brief bool) (Home, error) {
	g := &generator{
		rnd: fake.New(1, 0),
		dir: filepath.Join(home, ".claude", "projects", "-home-dev-shop"),
		cwd: "/home/dev/shop",
	}
	at := time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)
	for g.bytes < size && g.home.Files < files {
		limit := size
		if brief {
			limit = 0
		}
		if err := g.session(at, limit); err != nil {
			return g.home, err
		}
		at = at.Add(time.Duration(g.rnd.Skewed(600, 1.5, 86_400)) * time.Second)
	}
	return g.home, nil
}
