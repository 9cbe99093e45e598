package setup

import (
	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/hmz/hmz/internal/agent/hook"
	"github.com/hmz/hmz/internal/config"
)

var copilotHooks = ownFile("COPILOT_HOME", ".copilot", "hooks/hmz.json", func(w Wiring) string {
	arguments := w.arguments("hook", hook.Copilot.Name)
	entry := map[string]any{
		"type":       "command",
		"bash":       w.shellCommand(arguments...) + shellSuffix,
		"powershell": w.powerShellHook(arguments...),
		"timeoutSec": 5,
	}
	hooks := map[string]any{}
	for _, event := range hook.Copilot.Events {
		hooks[event] = []any{entry}
	}
	return string(pretty.Pretty([]byte(encode(map[string]any{"version": 1, "hooks": hooks}))))
})

var copilot = CLI{
	Name:  "copilot",
	Title: "Copilot CLI",
	file:  copilotHooks,
	others: []file{
		jsonFile("COPILOT_HOME", ".copilot", "mcp-config.json",
			whenMCP(editJSON(withMCP(map[string]any{"type": "local", "tools": []string{"*"}})))),
	},
	elsewhere: nowhereElse,
	inspect:   noTelemetry,
	inspectHooks: func(env config.Environment, found *Found) error {
		text, err := copilotHooks.settingsText(env)
		found.Hook = programOf(gjson.Get(text, "hooks.SessionStart.0.bash").Str)
		return err
	},
}
