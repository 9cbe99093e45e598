package statusline

import (
	"os"
	"path/filepath"
	"strings"
)

// operationMarkers are the paths that git keeps during an operation. The first that exists counts.
var operationMarkers = []struct{ path, operation string }{
	{"rebase-merge", "REBASE"},
	{"rebase-apply/applying", "AM"},
	{"rebase-apply", "REBASE"},
	{"MERGE_HEAD", "MERGE"},
	{"CHERRY_PICK_HEAD", "CHERRY-PICK"},
	{"REVERT_HEAD", "REVERT"},
	{"BISECT_LOG", "BISECT"},
}

// gitState is the branch of the repository that holds a folder, and any operation
// that is under way, such as REBASE. Running git would take too long, and
// would obey the repository's settings.
func gitState(folder string) (branch, operation string) {
	git := gitFolder(folder)
	if git == "" {
		return "", ""
	}
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(git, name))
		return err == nil
	}
	head, _ := strings.CutPrefix(firstLine(git, "HEAD"), "ref: ")
	for _, marker := range operationMarkers {
		if !has(marker.path) {
			continue
		}
		// A rebase detaches HEAD, but keeps the name of its branch.
		operation = marker.operation
		if operation == "REBASE" {
			head = firstLine(git, marker.path, "head-name")
		}
		break
	}

	branch, ok := strings.CutPrefix(head, "refs/heads/")
	switch {
	case !ok:
		return "detached", operation
	case branch == ".invalid": // The refs are in a reftable.
		return "?", operation
	}
	return branch, operation
}

func gitFolder(folder string) string {
	for {
		git := filepath.Join(folder, ".git")
		// That of a worktree or a submodule is a file that says where to look.
		if elsewhere, ok := strings.CutPrefix(firstLine(git), "gitdir: "); ok {
			git = elsewhere
			if !filepath.IsAbs(git) {
				git = filepath.Join(folder, git)
			}
		}
		if firstLine(git, "HEAD") != "" {
			return git
		}
		if folder == filepath.Dir(folder) {
			return ""
		}
		folder = filepath.Dir(folder)
	}
}

// firstLine is that of a small, regular file, or empty.
func firstLine(path ...string) string {
	if info, err := os.Stat(filepath.Join(path...)); err != nil || !info.Mode().IsRegular() || info.Size() > 4096 {
		return ""
	}
	text, _ := os.ReadFile(filepath.Join(path...)) // It says nothing if it cannot be read.
	line, _, _ := strings.Cut(string(text), "\n")
	return strings.TrimSpace(line)
}
