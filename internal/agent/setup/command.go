package setup

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/internal/agent/hook"
	"github.com/hmz/hmz/internal/agent/relay"
	"github.com/hmz/hmz/internal/config/datadir"
)

// A Gateway is where the command of one hmz run reports.
type Gateway struct {
	// Open gives the URL that records, and passes on along a route.
	Open func(relay.Route) (string, error)
	Key  string
}

// A Command is how one command is pointed at a gateway.
type Command struct {
	// Variables are the changes to its environment. An empty one is to be unset.
	Variables map[string]string
	// Args are its arguments, with any of hmz's among them.
	Args []string
	// ClaudeVariables, if not nil, are for ClaudeSettings: they outrank the user's own.
	ClaudeVariables map[string]string
	// NeedsPlugin says that Claude Code has settings of the user's in their place, and gets the hooks from ClaudePlugin.
	NeedsPlugin bool
	// ClaudeResource is the resource attributes that Claude Code would otherwise have.
	ClaudeResource string
	// Notes say what hmz will not see.
	Notes []string
}

// A plan is a Command in the making.
type plan struct {
	Command
	w       Wiring
	gateway Gateway
	name    string
	err     error
}

// ForCommand plans a command, given its name and arguments. Any command may call any CLI,
// so it gets the variables of each, but for those that would tell another collector more.
func (w Wiring) ForCommand(gateway Gateway, name string, args []string) (*Command, error) {
	hasOwnSettings := false
	if name == claude.Name {
		w.claudeFlagSettings, hasOwnSettings = flagValue(args, "--settings")
	}
	w.IsHmz = w.includingSetUp(w.IsHmz)
	p := &plan{Command: Command{Variables: map[string]string{}, Args: args}, w: w, gateway: gateway, name: name}
	general := variables(w.Getenv).elsewhere(w)
	p.point(w.Getenv, general, p.Variables)
	p.forClaude(general)
	p.forGemini()
	p.forQwen(general)
	if name == codex.Name {
		p.forCodex()
	}
	if hasOwnSettings { // Claude Code takes only one --settings.
		p.ClaudeVariables = nil
		_, found, _ := claude.Inspect(w.Environment) // A faulty file has no hooks.
		p.NeedsPlugin = found.Hook == ""
	}
	return &p.Command, p.err
}

// includingSetUp widens a test for hmz's addresses to those that hmz setup has written, whatever is there now.
func (w Wiring) includingSetUp(isHmz func(string) bool) func(string) bool {
	var written []string
	for _, cli := range CLIs {
		_, found, _ := cli.Inspect(w.Environment)
		if found.Endpoint != "" && cli.WroteEndpoint(w, found.Endpoint) {
			written = append(written, found.Endpoint+"/")
		}
	}
	return func(address string) bool {
		wasWritten := slices.ContainsFunc(written, func(own string) bool { return strings.HasPrefix(address, own) })
		return wasWritten || isHmz(address)
	}
}

func (p *plan) open(route relay.Route) string {
	address, err := p.gateway.Open(route)
	p.err = errors.Join(p.err, err)
	return address
}

// point adds to changes what sends OpenTelemetry's exporters through the gateway.
func (p *plan) point(v variables, others Elsewhere, changes map[string]string) {
	maps.Copy(changes, v.pointedAt(p.open(others.relayed())))
	// The user's own headers stay. The gateway passes them only to their collector.
	v.addHeader(changes, datadir.KeyHeader+"="+p.gateway.Key)
	if len(others.relayed()) > 0 {
		return
	}
	changes[otlpProtocol] = cmp.Or(v(otlpProtocol), "http/protobuf")
	changes["OTEL_BSP_SCHEDULE_DELAY"] = "500"
	changes["OTEL_BLRP_SCHEDULE_DELAY"] = "500"
}

// leaveAlone undoes the plan so far, if the command is a CLI whose telemetry hmz cannot relay.
func (p *plan) leaveAlone(cli *CLI, others Elsewhere) {
	if p.name == cli.Name {
		clear(p.Variables)
		note := fmt.Sprintf("%s reports to %s, and %s: hmz will not see %s", cli.Title, others, others.Fixed, cli.Unseen)
		p.Notes = append(p.Notes, note)
	}
}

func (p *plan) forClaude(general Elsewhere) {
	text, _ := claude.settingsText(p.w.Environment) // A file that cannot be read says nothing to Claude Code either.
	v := claudeVariables(p.w, text)
	others, _ := claudeElsewhere(p.w, text)
	if len(others.Route)+len(general.Route) == 0 {
		enableClaudeTelemetry(p.w, v, others, p.Variables)
	}

	if p.name != claude.Name {
		return
	}
	p.ClaudeVariables = map[string]string{}
	p.ClaudeResource = v("OTEL_RESOURCE_ATTRIBUTES")
	if others.Fixed != "" {
		p.leaveAlone(&claude, others)
		return
	}
	p.point(v, others, p.ClaudeVariables)
	if len(others.relayed()) == 0 {
		enableClaudeTelemetry(p.w, v, others, p.ClaudeVariables)
	}
}

func (p *plan) forGemini() {
	if p.name == claude.Name && len(p.Variables) == 0 {
		return
	}
	text, _ := gemini.settingsText(p.w.Environment) // A file that cannot be read says nothing to Gemini CLI either.
	g := readGemini(p.w, text)
	others, source := g.elsewhere()

	// Gemini CLI follows a project's own files only if it trusts the project, which hmz cannot tell.
	isProjects := source != fromUser && source != fromEnvironment &&
		strings.HasPrefix(source, p.w.Here+string(filepath.Separator)) && p.w.Here != p.w.UserHome()
	if others.IsActive() && isProjects {
		others.Fixed = cmp.Or(others.Fixed, source+" is the project's")
	}

	if others.Fixed != "" {
		p.leaveAlone(&gemini, others)
		return
	}
	p.Variables[geminiEndpoint] = p.open(others.relayed())
	if others.IsActive() {
		return
	}

	// hmz setup has left prompts out of the settings for a reason that does not hold here.
	own := readGemini(p.w, gemini.textWithoutHmz(p.w))
	wantsText := p.w.KeepsText() && !isOff(own.value("logPrompts", "GEMINI_TELEMETRY_LOG_PROMPTS"))
	maps.Copy(p.Variables, map[string]string{
		"GEMINI_TELEMETRY_ENABLED":        "true",
		"GEMINI_TELEMETRY_TARGET":         "local",
		"GEMINI_TELEMETRY_OTLP_PROTOCOL":  "http",
		"GEMINI_TELEMETRY_LOG_PROMPTS":    strconv.FormatBool(wantsText),
		"GEMINI_TELEMETRY_TRACES_ENABLED": strconv.FormatBool(wantsText),
	})
	if file := g.value("outfile"); file != "" { // It would take the place of the endpoint.
		delete(p.Variables, "GEMINI_TELEMETRY_ENABLED")
		p.leaveAlone(&gemini, Elsewhere{Sink: "the file " + file, Fixed: "that takes the place of OTLP"})
	}
}

// forCodex overrides single keys, since Codex merges its layers of configuration deeply:
// an exporter keeps its kind, and the user's headers go through hmz to their collector.
func (p *plan) forCodex() {
	text, _ := codex.settingsText(p.w.Environment) // Codex itself reports a file that cannot be read.
	if others, _ := codexElsewhere(p.w, text); others.Fixed != "" {
		p.leaveAlone(&codex, others)
		return
	}

	otel := codexOtel{codexLayers(p.w)[0].settings, parseOtelTable(text)}
	if profile, given := flagValue(p.Args, "--profile", "-p"); given {
		path, _ := codex.Path(p.w.Environment)
		path = filepath.Join(filepath.Dir(path), profile+".config.toml")
		layer, _ := os.ReadFile(path) // Older profiles have no file.
		otel = append(otel, parseOtelTable(string(layer)))
	}

	overrides, after := flagValues(p.Args, "--config", "-c")
	for _, override := range overrides {
		key, value, _ := strings.Cut(override, "=")
		if _, err := parseTOML("x = " + value); err != nil { // Codex takes it for a string.
			value = encode(value)
		}
		otel = append(otel, parseOtelTable(key+" = "+value))
	}

	others := otel.elsewhere(p.w)
	endpoint := p.open(others.Route)
	var flags []string
	set := func(key, value string) { flags = append(flags, "-c", "otel."+key+"="+value) }
	if !others.Any() {
		wantsText := p.w.KeepsText() && otel.get("log_user_prompt").Type != gjson.False
		set("log_user_prompt", strconv.FormatBool(wantsText))
	}

	for _, signal := range slices.Sorted(maps.Keys(codexExporters)) {
		exporter := codexExporters[signal]
		switch otel.kind(exporter) {
		case "otlp-grpc":
			set(exporter+".otlp-grpc.endpoint", encode(endpoint))
		case "otlp-http":
			set(exporter+".otlp-http.endpoint", encode(signalURL(endpoint, signal)))
		default:
			set(exporter, `{ otlp-http = { endpoint = `+encode(signalURL(endpoint, signal))+`, protocol = "binary" } }`)
		}
	}
	// Any -c after a subcommand discards those before it, so hmz's go beside the user's last.
	p.Args = slices.Insert(slices.Clone(p.Args), after, flags...)
}

// flagValues lists the values that some names of a flag are given, and the index after the last.
func flagValues(args []string, names ...string) (values []string, after int) {
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		for _, name := range names {
			attached, found := strings.CutPrefix(args[i], name)
			switch {
			case !found:
				continue
			case attached == "" && i+1 < len(args):
				i++
				values = append(values, args[i])
			case strings.HasPrefix(attached, "=") || len(name) == 2 && attached != "":
				values = append(values, strings.TrimPrefix(attached, "="))
			default:
				continue
			}
			after = i + 1
			break
		}
	}
	return values, after
}

func flagValue(args []string, names ...string) (value string, given bool) {
	values, _ := flagValues(args, names...)
	if len(values) == 0 {
		return "", false
	}
	return values[len(values)-1], true
}

// ClaudeSettings is a file for claude --settings, with the hooks and some variables.
// Claude Code prefers those in its settings to those in its environment.
func (w Wiring) ClaudeSettings(variables map[string]string) []byte {
	return []byte(encode(map[string]any{"env": variables, "hooks": w.claudeHooks()}))
}

// ClaudePlugin is the files, by their paths, of a folder for claude --plugin-dir that has only the hooks.
func (w Wiring) ClaudePlugin() map[string]string {
	return map[string]string{
		".claude-plugin/plugin.json": encode(map[string]any{"name": "hmz"}),
		"hooks/hooks.json":           encode(map[string]any{"hooks": w.claudeHooks()}),
	}
}

func (w Wiring) claudeHooks() map[string]any {
	hooks := map[string]any{}
	for _, event := range hook.Claude.Events {
		hooks[event] = []any{w.hookGroup(hook.Claude)}
	}
	return hooks
}

// HmzVariables give a command's hooks and SDK the settings that hmz has now. An empty one is to be unset.
func (w Wiring) HmzVariables() map[string]string {
	variables := w.hookVariables()
	variables["HMZ_SERVER"] = w.ServerURL()
	variables["HMZ_HOME"] = w.Home
	return variables
}
