package setup

import (
	"cmp"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/internal/agent/hook"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/lazy"
)

// callsHook finds hmz's hook in a settings file, as a command for a shell or as a list of arguments.
var callsHook = lazy.Regexp(` hook (?:claude|codex|gemini|copilot) |"hook", ?"(?:claude|opencode)"`)

// The ends of a hook's command. Whatever becomes of hmz, it succeeds: a CLI shows other
// exits to the user, or takes them for a veto.
const (
	shellSuffix      = " 2>/dev/null || true"
	powerShellSuffix = " 2>$null } catch {}; exit 0"
	powerShellPrefix = "try { & "
)

// isOwnHook reports whether a group of hooks is the one that calls hmz.
func isOwnHook(group gjson.Result) bool {
	command := group.Get("hooks.0.command").Str
	isForShell := strings.HasSuffix(command, shellSuffix) || strings.HasSuffix(command, powerShellSuffix)
	hasArguments := group.Get("hooks.0.args").Exists()
	return len(group.Get("hooks").Array()) == 1 && callsHook().MatchString(group.Raw) && (isForShell || hasArguments)
}

func (w Wiring) isWindows() bool { return cmp.Or(w.System, runtime.GOOS) == "windows" }

// arguments are those by which a CLI that cannot be given variables calls hmz with the settings that it has now.
func (w Wiring) arguments(command ...string) []string {
	if w.Home != filepath.Join(w.UserHome(), ".local", "share", "hmz") {
		command = append(command, "--home", w.Home)
	}
	if !w.KeepsText() {
		command = append(command, "--content", "none")
	}
	return command
}

// shellCommand calls hmz from a POSIX shell.
func (w Wiring) shellCommand(arguments ...string) string {
	words := []string{format.ShellQuoted(filepath.ToSlash(w.Program))}
	for _, argument := range arguments {
		if !plainWord().MatchString(argument) {
			argument = format.ShellQuoted(argument)
		}
		words = append(words, argument)
	}
	return strings.Join(words, " ")
}

var (
	plainWord = lazy.Regexp(`^[\w-]+$`)
	// PowerShell takes curly quotes for straight ones.
	powerShellQuotes = lazy.Regexp(`['\x{2018}-\x{201b}]`)
)

// powerShellHook calls hmz from PowerShell, and always succeeds.
func (w Wiring) powerShellHook(arguments ...string) string {
	words := append([]string{w.Program}, arguments...)
	for i, word := range words {
		if i == 0 || !plainWord().MatchString(word) {
			words[i] = "'" + powerShellQuotes().ReplaceAllString(word, "$0$0") + "'"
		}
	}
	return powerShellPrefix + strings.Join(words, " ") + powerShellSuffix
}

// hookGroup is the entry of each of a CLI's lists of hooks.
func (w Wiring) hookGroup(cli *hook.CLI) any {
	arguments := w.arguments("hook", cli.Name)
	entry := map[string]any{"type": "command"}
	switch cli {
	case hook.Claude: // Its settings have variables.
		arguments = arguments[:2]
		entry["timeout"] = 5
	case hook.Codex: // It warns of a longer one.
		entry["timeout"] = 3
	case hook.Gemini:
		entry["timeout"] = 5000
		entry["name"] = "hmz"
	}

	switch {
	case !w.isWindows():
		entry["command"] = w.shellCommand(arguments...) + shellSuffix
	case cli == hook.Claude: // It has either of two shells, and with arguments apart needs none.
		entry["command"] = w.Program
		entry["args"] = arguments
	default:
		entry["command"] = w.powerShellHook(arguments...)
	}
	return map[string]any{"hooks": []any{entry}}
}

// addHooks puts hmz's hook last in each of a CLI's lists. Codex trusts the user's own by their places there.
func (w Wiring) addHooks(d document, cli *hook.CLI) (document, error) {
	hooks := map[string]any{}
	for _, event := range cli.Events {
		hooks[event] = w.hookGroup(cli)
	}
	return setAll(d, "hooks", hooks, ownHook)
}

// editJSON makes an edit of a file's text out of edits of its document.
func editJSON(edits ...func(Wiring, document) (document, error)) func(Wiring, string) (string, error) {
	return func(w Wiring, text string) (string, error) {
		original, err := parseDocument(text)
		d := original
		for _, edit := range edits {
			if err == nil {
				d, err = edit(w, d)
			}
		}
		if d == original {
			return text, err
		}
		return string(d), err
	}
}

func withHooks(cli *hook.CLI) func(Wiring, document) (document, error) {
	return func(w Wiring, d document) (document, error) { return w.addHooks(d, cli) }
}

// inspectHookLists reads which program the hooks in a file call, and which of them are missing.
func inspectHookLists(f file, cli *hook.CLI, env config.Environment, found *Found) (document, error) {
	text, err := f.settingsText(env)
	if err != nil {
		return "", err
	}
	d, err := parseDocument(text)
	if err != nil {
		return "", fmt.Errorf("%s: %w", f.name, err)
	}

	var missing []string
	for _, event := range cli.Events {
		if n, rest := d.find([]string{"hooks", event, ownHook}); rest == nil {
			found.Hook = programOf(n.Get("hooks.0.command").Str)
		} else {
			missing = append(missing, event)
		}
	}
	if found.Hook != "" && len(missing) > 0 {
		found.Faults = append(found.Faults, "it lacks the hooks for "+strings.Join(missing, ", "))
	}
	return d, nil
}

// programOf is the program that a hook's command calls.
func programOf(command string) string {
	if at := callsHook().FindStringIndex(command); at != nil {
		command = command[:at[0]]
	}
	quoted := strings.Trim(strings.TrimPrefix(command, powerShellPrefix), "'")
	return strings.NewReplacer(`'\''`, "'", "''", "'").Replace(quoted)
}
