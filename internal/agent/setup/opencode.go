package setup

import (
	_ "embed"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/internal/agent/hook"
	"github.com/hmz/hmz/internal/config"
)

//go:embed opencode-plugin.js
var pluginSource string

// pluginCommand begins the line of the plugin that says how to call hmz.
const pluginCommand = "const command = "

var opencodePlugin = ownFile("XDG_CONFIG_HOME", ".config", "opencode/plugins/hmz.js", func(w Wiring) string {
	command := append([]string{w.Program}, w.arguments("hook", hook.Opencode.Name)...)
	return strings.Replace(pluginSource, pluginCommand+`["hmz", "hook", "opencode"]`, pluginCommand+encode(command), 1)
})

var opencode = CLI{
	Name:      "opencode",
	Title:     "opencode",
	file:      opencodePlugin,
	others:    []file{jsonFile("XDG_CONFIG_HOME", ".config", "opencode/opencode.json", whenMCP(editJSON(withOpencodeMCP)))},
	elsewhere: nowhereElse,
	inspect:   noTelemetry,
	inspectHooks: func(env config.Environment, found *Found) error {
		text, err := opencodePlugin.settingsText(env)
		_, command, _ := strings.Cut(text, pluginCommand)
		found.Hook = gjson.Get(command, "0").Str
		return err
	},
}

// withOpencodeMCP writes the first version's form, which the second reads too, unless the file is in the second's.
func withOpencodeMCP(w Wiring, d document) (document, error) {
	path := []string{"mcp", "hmz"}
	if d.get("mcp", "servers") != nil {
		path = []string{"mcp", "servers", "hmz"}
	}
	return d.set(path, map[string]any{"type": "local", "command": append([]string{w.Program}, w.mcpArguments()...)})
}
