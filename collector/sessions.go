package collector

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/hmz/hmz/collector/internal/producer"
)

// importSessions reads what can hold the work of a request's sessions, or else everything.
//
// A session that is new may be a fork, whose copied history counts as its own until the original
// has been read. So only a session that has been read before is read alone.
func (c *Collector) importSessions(ctx context.Context, request ImportRequest) (ImportResult, error) {
	s := search{unreadable: &c.unreadable}
	roots := rootsOf(c.home)
	for _, root := range roots {
		if root.SessionOf != nil {
			s.addSessions(root, request.Sessions)
		}
	}
	known, err := c.hasReadEach(ctx, request.Sessions, s.files)
	if err != nil {
		return ImportResult{}, err
	}
	if !known {
		return c.Import(ctx, ImportRequest{})
	}

	for _, root := range roots {
		if root.AnySession {
			s.walk(root, "")
		}
	}
	result, err := c.readFiles(ctx, &s)
	result.Files = append(result.Files, s.failures...)
	result.OnlySessions = true
	return result, err
}

// transcriptName is the name of a session's own file, in a root that has SessionOf.
func transcriptName(session string) string { return session + ".jsonl" }

// addSessions adds the folders of a root that have one of the sessions, without what is plainly another's.
func (s *search) addSessions(root producer.Root, sessions []string) {
	narrowed := root
	narrowed.Wants = func(within string, isFolder bool) bool {
		owner := root.SessionOf(within)
		return (owner == "" || slices.Contains(sessions, owner)) && wants(root, within, isFolder)
	}

	entries, err := os.ReadDir(root.Folder)
	s.note(root.Folder, err)
	for _, entry := range entries {
		mayHold := func(session string) bool {
			folder := filepath.Join(root.Folder, entry.Name())
			return mayExist(filepath.Join(folder, transcriptName(session))) || mayExist(filepath.Join(folder, session))
		}
		if slices.ContainsFunc(sessions, mayHold) {
			s.walk(narrowed, entry.Name())
		}
	}
}

func mayExist(path string) bool {
	_, err := os.Lstat(path)
	return !isAbsent(err)
}

// hasReadEach reports whether each session has a file of its own among some, which has been read before.
func (c *Collector) hasReadEach(ctx context.Context, sessions []string, files []file) (bool, error) {
	for _, session := range sessions {
		own := slices.DeleteFunc(slices.Clone(files), func(f file) bool {
			return filepath.Base(f.path) != transcriptName(session)
		})
		if len(own) == 0 {
			return false, nil
		}
		cursors, err := c.cursorsOf(ctx, own)
		if err != nil || len(cursors.byPath) == 0 {
			return false, err
		}
	}
	return true, nil
}
