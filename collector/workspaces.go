package collector

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/project"
)

// workspaceFilter tells by its name whether a folder within a root may hold the work of some workspaces,
// their subfolders or their worktrees. It is nil if any may.
func workspaceFilter(root producer.Root, workspaces ...string) func(name string) bool {
	if root.FolderOf == nil || len(workspaces) == 0 {
		return nil
	}
	var prefixes []string
	for _, workspace := range workspaces {
		for _, folder := range append(project.Worktrees(workspace), workspace) {
			name := root.FolderOf(folder)
			if name == "" {
				return nil
			}
			prefixes = append(prefixes, strings.ToLower(strings.TrimRight(name, "-"))+"-")
		}
	}
	return func(name string) bool {
		name = strings.ToLower(name) + "-"
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
}

// narrowed is a root without the folders that plainly hold only other work than a workspace's.
func narrowed(root producer.Root, workspace string) producer.Root {
	mayHold := workspaceFilter(root, workspace)
	if mayHold == nil {
		return root
	}
	wants := root.Wants
	root.Wants = func(path string, isFolder bool) bool {
		folder, _, _ := strings.Cut(path, "/")
		return mayHold(folder) && (wants == nil || wants(path, isFolder))
	}
	return root
}

// MainCheckout is the clone that a folder of this machine is in, or that its worktree was made from.
// Outside git it is the folder.
func MainCheckout(folder string) string {
	place := new(project.Finder).Find(folder, project.Statement{})
	return cmp.Or(place.Main, place.Checkout, folder)
}

// ProjectOf names the project that a folder of this machine is in. Outside git it is the folder.
func ProjectOf(folder string) string {
	return cmp.Or(new(project.Finder).Find(folder, project.Statement{}).Project, folder)
}
