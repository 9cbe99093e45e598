package collector

import (
	"slices"
	"strings"
	"unicode"

	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/lazy"
	"github.com/hmz/hmz/internal/model"
)

// plainWord is what every shell takes as it is.
var plainWord = lazy.Regexp(`^[\w/][\w./:@+-]*$`)

// ResumeCommand is a line for a shell that goes to a session's folder, if that is known, and has its
// CLI go on with it. It is empty if the CLI has no such command, or the session cannot be named safely.
func ResumeCommand(cli, session, folder string) string {
	i := slices.IndexFunc(producers, func(p producer.Producer) bool { return p.Name == cli })
	if i < 0 || producers[i].Resume == "" || !plainWord().MatchString(session) {
		return ""
	}
	command := producers[i].Resume + session
	if quoted := quoteFolder(folder); quoted != "" {
		return "cd " + quoted + " && " + command
	}
	return command
}

// quoteFolder makes one word of an absolute path, for the shells of its system. It is empty if it cannot.
func quoteFolder(folder string) string {
	isUnprintable := func(r rune) bool { return !unicode.IsPrint(r) }
	switch {
	case strings.ContainsFunc(folder, isUnprintable):
		return ""
	case model.IsWindowsPath(folder):
		if strings.ContainsAny(folder, "\"“”„$`%!") { // Its shells expand these within quotes, each in its own way.
			return ""
		}
		if trimmed := strings.TrimRight(folder, `\`); trimmed != folder {
			folder = trimmed + "/" // A backslash could escape the quote.
		}
		return `"` + folder + `"`
	case !strings.HasPrefix(folder, "/") || strings.Contains(folder, `\`): // fish reads escapes within quotes.
		return ""
	case plainWord().MatchString(folder):
		return folder
	}
	return format.ShellQuoted(folder)
}
