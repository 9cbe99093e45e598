package setup

import (
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/config"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/internal/agent/hook"
	"github.com/hmz/hmz/internal/agent/relay"
)

var claudeSettings = jsonFile("CLAUDE_CONFIG_DIR", ".claude", "settings.json",
	editJSON(withHooks(hook.Claude), withHookVariables, withStatusLine))

var claude = CLI{
	Name:         "claude",
	Title:        "Claude Code",
	Unseen:       "its side requests, such as titles and suggestions, or what they cost",
	file:         claudeSettings,
	others:       []file{jsonFile("CLAUDE_CONFIG_DIR", "", ".claude.json", whenMCP(editJSON(withMCP(nil))))},
	elsewhere:    claudeElsewhere,
	connect:      connectClaude,
	inspect:      inspectClaude,
	inspectHooks: inspectClaudeHooks,
}

const claudeTelemetryVariable = "CLAUDE_CODE_ENABLE_TELEMETRY"

// A layer is one of the files that a CLI takes its settings from.
type layer struct {
	path     string
	settings gjson.Result
}

func (l layer) variable(name string) string { return l.settings.Get("env." + name).String() }

// claudeLayers are the settings that outrank the user's, the highest last.
func claudeLayers(w Wiring) (layers []layer) {
	add := func(path string) { layers = append(layers, layer{path, readJSON(path)}) }
	if w.Here != "" && w.Here != w.UserHome() {
		add(filepath.Join(w.Here, ".claude", "settings.json"))
		add(filepath.Join(w.Here, ".claude", "settings.local.json"))
	}
	if given := w.claudeFlagSettings; strings.HasPrefix(strings.TrimSpace(given), "{") {
		layers = append(layers, layer{"--settings", gjson.Parse(given)})
	} else if given != "" {
		add(w.Path(given))
	}
	managed := w.systemFolder("/etc/claude-code", "/Library/Application Support/ClaudeCode",
		`C:\Program Files\ClaudeCode`)
	add(filepath.Join(managed, "managed-settings.json"))
	parts, _ := filepath.Glob(filepath.Join(managed, "managed-settings.d", "*.json")) // The pattern is well formed.
	for _, path := range parts {
		add(path)
	}
	return layers
}

// claudeVariables are those that Claude Code works by: its settings outrank its environment.
func claudeVariables(w Wiring, text string) variables {
	layers := append([]layer{{settings: gjson.Parse(document(text).plain())}}, claudeLayers(w)...)
	return func(name string) string {
		for _, l := range slices.Backward(layers) {
			if l.settings.Get("env." + name).Exists() {
				return l.variable(name)
			}
		}
		return w.Getenv(name)
	}
}

func claudeElsewhere(w Wiring, text string) (Elsewhere, error) {
	v := claudeVariables(w, text)
	e := v.elsewhere(w)
	exports := false
	for _, signal := range relay.Signals {
		exports = exports || len(v.exporters(signal)) > 0
		if target := v.target(signal); target.URL == "" && slices.Contains(v.exporters(signal), "otlp") {
			// With no endpoint, an exporter uses OpenTelemetry's default.
			target.URL = "http://localhost:4318/v1/" + signal
			if target.GRPC {
				target.URL = "http://localhost:4317"
			}
			e.add(w, signal, target)
		}
	}

	e.Dormant = !isOn(v(claudeTelemetryVariable)) || !exports
	for _, l := range claudeLayers(w) {
		if variables(l.variable).namesCollector() && e.Any() {
			e.Fixed = l.path + " outranks hmz"
			e.Dormant = false // Nor may hmz turn its telemetry on.
		}
	}
	return e, nil
}

// enableClaudeTelemetry adds to changes the variables that make Claude Code report all that it can.
// Text stays out if the user has said so, or if an exporter that is not hmz's would get it too.
func enableClaudeTelemetry(w Wiring, v variables, others Elsewhere, changes map[string]string) {
	v.exportAll(changes)
	changes[claudeTelemetryVariable] = "1"
	if others.IsActive() {
		return
	}
	changes["CLAUDE_CODE_ENHANCED_TELEMETRY_BETA"] = "1"
	changes["OTEL_TRACES_EXPORT_INTERVAL"] = "500"
	changes["OTEL_LOGS_EXPORT_INTERVAL"] = "500"
	for _, name := range []string{"OTEL_LOG_USER_PROMPTS", "OTEL_LOG_ASSISTANT_RESPONSES", "OTEL_LOG_TOOL_DETAILS"} {
		switch {
		case !w.KeepsText():
			changes[name] = "0"
		case !isOff(v(name)) && !isOff(v("OTEL_LOG_USER_PROMPTS")) && others.Sink == "":
			changes[name] = "1"
		}
	}
}

func connectClaude(w Wiring, text string, others Elsewhere) (string, error) {
	v := claudeVariables(w, text)
	changes := v.pointedAt(w.Endpoint)
	v.useHTTP(changes)
	if len(others.relayed()) == 0 {
		enableClaudeTelemetry(w, v, others, changes)
		v.authorize(changes, w.authorization())
	}

	d, err := parseDocument(text)
	if err != nil {
		return "", err
	}
	for name, value := range changes {
		if value == "" && w.Getenv(name) == "" { // Else only an empty one outranks the environment.
			d = d.remove([]string{"env", name})
			delete(changes, name)
		}
	}

	d, err = setAll(d, "env", changes)
	return string(d), err
}

func withHookVariables(w Wiring, d document) (document, error) {
	return setAll(d, "env", w.hookVariables())
}

// hookVariables give the hooks the settings that hmz has now.
func (w Wiring) hookVariables() map[string]string {
	variables := map[string]string{"HMZ_TOKEN": w.Token, "HMZ_SERVER": w.ServerURL()}
	if !w.KeepsText() {
		variables["HMZ_CONTENT"] = "none"
	}
	if w.Getenv("HMZ_HOME") != "" {
		variables["HMZ_HOME"] = w.Home
	}
	maps.DeleteFunc(variables, func(_, value string) bool { return value == "" })
	return variables
}

func inspectClaude(text string) (found Found, err error) {
	d, err := parseDocument(text)
	if err != nil {
		return found, err
	}
	env := gjson.Get(d.plain(), "env")
	if isOn(env.Get(claudeTelemetryVariable).String()) {
		found.Endpoint = env.Get(otlpEndpoint).Str
		escaped := bearer(env.Get(otlpHeaders).Str)
		found.Token, _ = url.PathUnescape(escaped) // A malformed one is no token.
	}
	return found, nil
}

func inspectClaudeHooks(env config.Environment, found *Found) error {
	d, err := inspectHookLists(claudeSettings, hook.Claude, env, found)
	if found.Hook != "" && d.get("disableAllHooks") == true {
		found.Faults = append(found.Faults, "disableAllHooks turns the hooks off")
	}
	return err
}
