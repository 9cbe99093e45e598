package setup

import (
	"maps"
	"regexp"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/internal/lazy"
)

// Extras are what hmz setup adds only on request.
type Extras struct {
	MCP          bool // The CLI gets hmz mcp as a server.
	AllowControl bool // That server may send to agents and stop them.
	StatusLine   bool // Claude Code's status line goes through hmz.
}

var (
	callsMCP        = lazy.Regexp(`["']mcp["']\s*[,\]]`)
	callsStatusLine = lazy.Regexp(`hmz[^ ]* statusline\b| statusline --wrap `)
)

// keep adds the extras that a plan to undo would take away.
func (e *Extras) keep(undo *Change) {
	removes := func(pattern *regexp.Regexp) bool {
		return len(pattern.FindAllString(orEmpty(undo.old), -1)) > len(pattern.FindAllString(orEmpty(undo.new), -1))
	}
	if !e.MCP && removes(callsMCP()) {
		e.MCP = true
		e.AllowControl = removes(regexp.MustCompile("--allow-control"))
	}
	e.StatusLine = e.StatusLine || removes(callsStatusLine())
}

func (w Wiring) mcpArguments() []string {
	if w.AllowControl {
		return w.arguments("mcp", "--allow-control")
	}
	return w.arguments("mcp")
}

// withMCP registers hmz mcp under mcpServers, with some more keys.
func withMCP(more map[string]any) func(Wiring, document) (document, error) {
	return func(w Wiring, d document) (document, error) {
		if !w.MCP {
			return d, nil
		}
		server := map[string]any{"command": w.Program, "args": w.mcpArguments()}
		maps.Copy(server, more)
		return d.set([]string{"mcpServers", "hmz"}, server)
	}
}

// withStatusLine has hmz see what Claude Code tells its status line. The user's own line shows as before.
func withStatusLine(w Wiring, d document) (document, error) {
	own := gjson.Get(d.plain(), "statusLine.command").Str
	if !w.StatusLine || callsStatusLine().MatchString(own) {
		return d, nil
	}
	arguments := []string{"statusline"}
	if own != "" {
		arguments = append(arguments, "--wrap", own)
	}
	return setAll(d, "statusLine", map[string]string{"type": "command", "command": w.shellCommand(arguments...)})
}

// NextSteps are what is left for the user to do, once a CLI is set up.
func (c *CLI) NextSteps(w Wiring) []string {
	_, found, _ := c.Inspect(w.Environment) // It has just been written.
	if text, _ := c.settingsText(w.Environment); c == &claude && !callsStatusLine().MatchString(text) {
		return append(found.Faults, "To see its plan's limits too, add --statusline. A status line of your own shows as before")
	}
	return found.Faults
}

// whenMCP makes an edit only if hmz mcp is asked for. A file that is only for that is otherwise not even parsed.
func whenMCP(edit func(Wiring, string) (string, error)) func(Wiring, string) (string, error) {
	return func(w Wiring, text string) (string, error) {
		if !w.MCP {
			return text, nil
		}
		return edit(w, text)
	}
}
