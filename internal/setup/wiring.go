// Package setup knows how each agent's CLI is pointed at hmz: for one command, by
// variables and flags, and for good, by its settings file.
package setup

import (
	"encoding/json"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/hook"
)

// Wiring is what an agent needs to know to report.
type Wiring struct {
	*config.Settings
	Endpoint string
	Program  string // The path of hmz, for the hooks.
}

// Program is the path by which hooks call hmz: the one in PATH if that is this
// program, since a package manager's link outlives an upgrade.
func Program() (string, error) {
	self, err := os.Executable()
	if found, lookErr := exec.LookPath("hmz"); err == nil && lookErr == nil {
		a, errA := os.Stat(self)
		b, errB := os.Stat(found)
		if errA == nil && errB == nil && os.SameFile(a, b) {
			return filepath.Abs(found)
		}
	}
	return self, err
}

func (w Wiring) content() bool { return w.Content != "none" }

func (w Wiring) authorization() map[string]any {
	return map[string]any{"Authorization": "Bearer " + w.Token}
}

// separators escapes only what would break a list of headers, since Claude Code does not decode them.
var separators = strings.NewReplacer("%", "%25", ",", "%2C")

// Escape writes a resource attribute's value for a CLI. Codex does not decode it.
func Escape(cli, value string) string {
	if cli == "codex" {
		return strings.ReplaceAll(value, ",", "%2C")
	}
	return strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(value))
}

var overriding = func() (names []string) {
	for _, signal := range []string{"TRACES", "LOGS", "METRICS"} {
		for _, part := range []string{"ENDPOINT", "PROTOCOL", "HEADERS"} {
			names = append(names, "OTEL_EXPORTER_OTLP_"+signal+"_"+part)
		}
	}
	return names
}()

// Overriding reports whether a variable would send one signal elsewhere, or in
// another way, than the general ones say.
func Overriding(name string) bool { return slices.Contains(overriding, name) }

// claudeVariables are also what any OpenTelemetry SDK needs.
func (w Wiring) claudeVariables() map[string]string {
	content := map[bool]string{true: "1", false: "0"}[w.content()]
	variables := map[string]string{
		"CLAUDE_CODE_ENABLE_TELEMETRY": "1", "CLAUDE_CODE_ENHANCED_TELEMETRY_BETA": "1",
		"OTEL_TRACES_EXPORTER": "otlp", "OTEL_LOGS_EXPORTER": "otlp", "OTEL_METRICS_EXPORTER": "otlp",
		"OTEL_EXPORTER_OTLP_ENDPOINT": w.Endpoint, "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
		"OTEL_TRACES_EXPORT_INTERVAL": "500", "OTEL_LOGS_EXPORT_INTERVAL": "500",
		"OTEL_LOG_USER_PROMPTS": content, "OTEL_LOG_ASSISTANT_RESPONSES": content, "OTEL_LOG_TOOL_DETAILS": content,
	}
	if w.Token != "" {
		variables["OTEL_EXPORTER_OTLP_HEADERS"], variables["HMZ_TOKEN"] = "Authorization=Bearer "+separators.Replace(w.Token), w.Token
	}
	if w.Server != "" {
		variables["HMZ_SERVER"] = w.Endpoint
	}
	if !w.content() {
		variables["HMZ_CONTENT"] = "none"
	}
	if w.Getenv("HMZ_HOME") != "" {
		variables["HMZ_HOME"] = w.Home
	}
	return variables
}

// Variables point Claude Code, Gemini CLI and any OpenTelemetry SDK at hmz. An
// empty one is to be unset.
func (w Wiring) Variables() map[string]string {
	variables := map[string]string{
		"OTEL_EXPORTER_OTLP_HEADERS": "", "OTEL_BSP_SCHEDULE_DELAY": "500", "OTEL_BLRP_SCHEDULE_DELAY": "500", "HMZ_SERVER": "", "HMZ_HOME": w.Home,
		"GEMINI_TELEMETRY_ENABLED": "true", "GEMINI_TELEMETRY_TARGET": "local", "GEMINI_TELEMETRY_TRACES_ENABLED": strconv.FormatBool(w.content()),
		"GEMINI_TELEMETRY_OTLP_ENDPOINT": w.Endpoint, "GEMINI_TELEMETRY_OTLP_PROTOCOL": "http", "GEMINI_TELEMETRY_LOG_PROMPTS": strconv.FormatBool(w.content()),
	}
	maps.Copy(variables, w.claudeVariables())
	return variables
}

// hookSuffix marks hmz's hook. Whatever becomes of hmz, the command succeeds:
// Claude Code shows other exits to the user, and takes 2 as a veto.
const hookSuffix = " hook claude 2>/dev/null || true"

func (w Wiring) hookGroup() any {
	command := "'" + strings.ReplaceAll(filepath.ToSlash(w.Program), "'", `'\''`) + "'" + hookSuffix
	return map[string]any{"hooks": []any{map[string]any{"type": "command", "command": command, "timeout": 5}}}
}

// ClaudeSettings is a file for claude --settings, with the hooks and the variables.
// Claude Code prefers those in its settings to those in its environment.
func (w Wiring) ClaudeSettings(variables map[string]string) []byte {
	variables = maps.Clone(variables)
	for _, name := range overriding { // They may be in the user's own settings.
		variables[name] = ""
	}
	hooks := map[string]any{}
	for _, event := range hook.Events {
		hooks[event] = []any{w.hookGroup()}
	}
	text, _ := json.Marshal(map[string]any{"env": variables, "hooks": hooks}) // Strings always encode.
	return text
}

// CodexFlags go before codex's own arguments. A token travels in a variable, since
// every user of a machine can read a command line.
func (w Wiring) CodexFlags() (flags []string) {
	for _, setting := range w.codexSettings("") {
		flags = append(flags, "-c", "otel."+strings.Replace(setting, " = ", "=", 1))
	}
	return flags
}

func (w Wiring) codexSettings(token string) []string {
	quote := func(text string) string { return encode(text) } // A JSON string is a TOML one.
	headers := ""
	if token != "" {
		headers = ", headers = { Authorization = " + quote("Bearer "+token) + " }"
	}
	exporter := func(signal string) string {
		return `{ otlp-http = { endpoint = ` + quote(w.Endpoint+"/v1/"+signal) + `, protocol = "binary"` + headers + ` } }`
	}
	return []string{"log_user_prompt = " + strconv.FormatBool(w.content()), "exporter = " + exporter("logs"), "trace_exporter = " + exporter("traces")}
}
