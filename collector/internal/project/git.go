package project

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/hmz/hmz/internal/model"
)

// maxGitFile is how much is read of any of git's files.
const maxGitFile = 1 << 20

// A checkout is what git's files say of a folder now. Git itself is never run: it is slow to
// start, and a repository's settings can make it run other programs.
type checkout struct {
	Place
	branch string     // Empty if HEAD is detached.
	since  model.Time // When HEAD was last written.
}

// readCheckout finds the clone or worktree that a folder is in. It is zero outside git.
func readCheckout(folder string) (_ checkout, exists bool) {
	root, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return checkout{}, false
	}
	for {
		if gitDir := gitDirOf(root); gitDir != "" {
			return describe(root, gitDir), true
		}
		parent := filepath.Dir(root)
		if parent == root {
			return checkout{}, true
		}
		root = parent
	}
}

// gitDirOf is the folder of git's own files, if a folder is the root of a checkout.
func gitDirOf(root string) string {
	dotGit := filepath.Join(root, ".git")
	info, err := os.Stat(dotGit)
	if err != nil {
		return ""
	}
	if info.IsDir() {
		return dotGit
	}
	target, isLink := strings.CutPrefix(readFile(dotGit), "gitdir:") // A worktree or a submodule.
	if !isLink {
		return ""
	}
	return resolveFrom(root, strings.TrimSpace(target))
}

func describe(root, gitDir string) checkout {
	common := gitDir // What all the worktrees of a repository share.
	if target := readFile(filepath.Join(gitDir, "commondir")); target != "" {
		common = resolveFrom(gitDir, target)
	} else if parent := filepath.Dir(gitDir); filepath.Base(parent) == "worktrees" && parent != root {
		common = filepath.Dir(parent)
	}

	main := root
	if common != gitDir {
		main = common // A bare repository has no checkout of its own.
		if filepath.Base(common) == ".git" {
			main = filepath.Dir(common)
		}
		if target, err := filepath.EvalSymlinks(main); err == nil {
			main = target
		}
	}

	origin := OfRemote(originIn(readFile(filepath.Join(common, "config"))))
	c := checkout{Place: Place{Project: cmp.Or(origin, main), Checkout: root}}
	if main != root {
		c.Main = main
	}
	head := filepath.Join(gitDir, "HEAD")
	branch, onBranch := strings.CutPrefix(readFile(head), "ref: refs/heads/")
	// The time is taken after the text, so that a switch between the two cannot backdate a branch.
	info, err := os.Stat(head)
	if onBranch && err == nil && branch != ".invalid" { // A reftable keeps the true HEAD elsewhere.
		c.branch = branch
		c.since = model.TimeOf(info.ModTime())
	}
	return c
}

// Worktrees lists the roots of those that git knows of a main checkout. It is empty for any other folder.
func Worktrees(root string) (roots []string) {
	folder := filepath.Join(root, ".git", "worktrees")
	entries, _ := os.ReadDir(folder) // Most checkouts have none.
	for _, entry := range entries {
		gitDir := filepath.Join(folder, entry.Name())
		if dotGit := readFile(filepath.Join(gitDir, "gitdir")); dotGit != "" {
			roots = append(roots, filepath.Dir(resolveFrom(gitDir, dotGit)))
		}
	}
	return roots
}

func resolveFrom(folder, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(folder, path)
}

// readFile is the trimmed text of a regular file, or else empty. Opening a pipe could wait for ever.
func readFile(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxGitFile))
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(text))
}

// originIn finds the first address of the remote "origin" in git's settings.
func originIn(config string) string {
	inOrigin := false
	for line := range strings.Lines(config) {
		line = strings.TrimSpace(line)
		if header, isHeader := strings.CutPrefix(line, "["); isHeader {
			header, line, _ = strings.Cut(header, "]")
			section, name, _ := strings.Cut(header, " ")
			inOrigin = strings.EqualFold(section, "remote") && strings.TrimSpace(name) == `"origin"`
		}
		key, value, _ := strings.Cut(line, "=")
		if inOrigin && strings.EqualFold(strings.TrimSpace(key), "url") {
			return valueOf(value)
		}
	}
	return ""
}

// valueOf is a setting's value without its quotes and its comment.
func valueOf(text string) string {
	text = strings.TrimSpace(text)
	if quoted, isQuoted := strings.CutPrefix(text, `"`); isQuoted {
		value, _, _ := strings.Cut(quoted, `"`)
		return value
	}
	if comment := strings.IndexAny(text, "#;"); comment >= 0 {
		text = text[:comment]
	}
	return strings.TrimSpace(text)
}
