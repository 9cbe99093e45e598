package model

import "strings"

// IsWindowsPath reports whether a path begins with a drive or a share.
func IsWindowsPath(path string) bool {
	if len(path) < 2 {
		return false
	}
	letter := path[0] | 0x20
	hasDrive := 'a' <= letter && letter <= 'z' && path[1] == ':' && (len(path) == 2 || path[2] == '\\' || path[2] == '/')
	return hasDrive || strings.HasPrefix(path, `\\`)
}

// PathKey is the same for all spellings of one path, of any system. Windows ignores case, and takes either slash.
func PathKey(path string) string {
	if IsWindowsPath(path) {
		path = strings.TrimPrefix(path, `\\?\`)
		path = strings.ToLower(strings.ReplaceAll(path, `\`, "/"))
	}
	if len(path) > 1 {
		return strings.TrimSuffix(path, "/")
	}
	return path
}

// ProjectKey is PathKey for a project. The hosts of repositories ignore case too.
func ProjectKey(project string) string {
	if strings.HasPrefix(project, "/") {
		return PathKey(project)
	}
	return strings.ToLower(PathKey(project))
}

// IsWithin reports whether a path is a folder or lies below it, however either is spelt.
func IsWithin(path, folder string) bool {
	rest, found := strings.CutPrefix(PathKey(path), PathKey(folder))
	return found && folder != "" && (rest == "" || rest[0] == '/' || folder == "/")
}

// Folders are those that some work is filed under: where it was done, its checkout, and for a
// worktree the main checkout. Any may be empty.
func (l *Labels) Folders() [3]string {
	main := l.Main
	if main == "" && (strings.HasPrefix(l.Project, "/") || IsWindowsPath(l.Project)) {
		main = l.Project // It has no remote, and so is named by its main checkout.
	}
	return [...]string{l.Workspace, l.Checkout, main}
}

// IsIn reports whether the work was done in a folder or below it, or in a worktree of a checkout there.
func (l *Labels) IsIn(folder string) bool {
	for _, own := range l.Folders() {
		if IsWithin(own, folder) {
			return true
		}
	}
	return false
}

// IsOf reports whether the work is of a project with a name, whole or from any of its slashes on.
func (l *Labels) IsOf(project string) bool {
	own := ProjectKey(l.Project)
	if !strings.HasPrefix(l.Project, "/") {
		project = strings.ToLower(strings.ReplaceAll(project, `\`, "/"))
	}
	project = PathKey(project)
	return own == project || strings.HasSuffix(own, "/"+project)
}
