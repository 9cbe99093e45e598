package claude

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/internal/lazy"
)

func roots(home producer.Home) (all []producer.Root) {
	for _, folder := range configFolders(home) {
		projects := filepath.Join(folder, "projects")
		all = append(all, producer.Root{
			Folder:    projects,
			Wants:     wants,
			SessionOf: sessionOf,
			FolderOf:  func(workspace string) string { return folderOf(projects, workspace) },
		})
	}
	for _, folder := range desktopFolders(home) {
		all = append(all, producer.Root{Folder: folder, Wants: wantsOfDesktop})
	}
	return all
}

// configFolders lists Claude Code's homes. CLAUDE_CONFIG_DIR may name several, with commas between them.
func configFolders(home producer.Home) (folders []string) {
	named := home.Or("CLAUDE_CONFIG_DIR", ".claude")
	if !strings.Contains(home.Getenv("CLAUDE_CONFIG_DIR"), ",") || exists(named) {
		folders = append(folders, named)
	} else {
		for folder := range strings.SplitSeq(named, ",") {
			folder = strings.TrimSpace(folder)
			if within, ok := strings.CutPrefix(folder, "~/"); ok { // A shell expands only the first.
				folder = filepath.Join(home.Folder, within)
			}
			if folder != "" {
				folders = append(folders, folder)
			}
		}
	}
	return append(folders, filepath.Join(home.Or("XDG_CONFIG_HOME", ".config"), "claude"))
}

// desktopFolders lists those that exist of the folders below which Claude Desktop gives each of
// its sessions a home. It tries the places of every system, since a home may be mounted on another.
func desktopFolders(home producer.Home) (folders []string) {
	settings := []string{
		filepath.Join(home.Folder, "Library", "Application Support"),
		home.Or("XDG_CONFIG_HOME", ".config"),
		home.Or("APPDATA", "AppData", "Roaming"),
	}
	packages := filepath.Join(home.Or("LOCALAPPDATA", "AppData", "Local"), "Packages")
	installed, _ := os.ReadDir(packages) // Only Windows has it.
	for _, entry := range installed {
		if strings.Contains(entry.Name(), "Claude_") {
			settings = append(settings, filepath.Join(packages, entry.Name(), "LocalCache", "Roaming"))
		}
	}

	for _, parent := range settings {
		for _, app := range [...]string{"Claude", "Claude-3p"} { // The second is for other providers' APIs.
			folder := filepath.Join(parent, app, "local-agent-mode-sessions")
			if exists(folder) {
				folders = append(folders, folder)
			}
		}
	}
	return folders
}

// exists is also true of a path that may not be looked at, so that the search reports it.
func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil || os.IsPermission(err)
}

// wantsOfDesktop picks what is below ORGANISATION/ACCOUNT/[agent/]SESSION/.claude/projects.
func wantsOfDesktop(path string, isFolder bool) bool {
	if _, within, ok := strings.Cut(path, "/.claude/projects/"); ok {
		return wants(within, isFolder)
	}
	names := strings.Split(path, "/")
	depth := 3
	if len(names) > 2 && names[2] == "agent" {
		depth++
	}
	below := strings.Join(names[min(depth, len(names)):], "/")
	return isFolder && (below == "" || below == ".claude" || below == ".claude/projects")
}

// maxFolderName is the length at which Claude Code cuts a folder's name, and adds a hash.
const maxFolderName = 200

var (
	notAlphanumeric = lazy.Regexp(`[^A-Za-z0-9]`)
	namedAfterPath  = lazy.Regexp(`^(-|[A-Za-z]--)[A-Za-z0-9-]*$`)
)

// folderOf names the folder of projects that holds a workspace's transcripts. It is empty if names
// cannot tell, so that all are read, and their lines say where the work was done. That is so for a long
// path, and if CLAUDE_CODE_PROJECT_DIR_NAME has ever named a folder.
func folderOf(projects, workspace string) string {
	name := notAlphanumeric().ReplaceAllStringFunc(workspace, func(character string) string {
		return strings.Repeat("-", len(utf16.Encode([]rune(character))))
	})
	entries, _ := os.ReadDir(projects) // The search reports a failure.
	mayHoldAny := func(entry os.DirEntry) bool {
		return !entry.Type().IsRegular() && !namedAfterPath().MatchString(entry.Name())
	}
	if len(name) > maxFolderName || slices.ContainsFunc(entries, mayHoldAny) {
		return ""
	}
	return name
}

// sessionOf goes by the name below the project's folder. A file there that is not named by
// a UUID, such as a subagent's in early releases, may be about any session.
func sessionOf(path string) string {
	_, below, _ := strings.Cut(path, "/")
	name, _, _ := strings.Cut(below, "/")
	name = strings.TrimSuffix(name, ".jsonl")
	if len(name) != len("01234567-0123-0123-0123-0123456789ab") || strings.Count(name, "-") != 4 {
		return ""
	}
	return name
}

func wants(path string, isFolder bool) bool {
	if isFolder {
		isProjectOrSession := strings.Count(path, "/") < 2 && !strings.HasSuffix(path, "/memory")
		return isProjectOrSession || strings.Contains(path, "/subagents")
	}
	isLog := strings.HasSuffix(path, ".jsonl") && !strings.HasSuffix(path, "/journal.jsonl")
	return isLog || strings.HasSuffix(path, ".meta.json")
}
