package setup

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/agent/hook"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/lazy"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/internal/agent/relay"
)

var codexSettings = file{
	variable: "CODEX_HOME", folder: ".codex", name: "config.toml",
	parse: parseTOML, restore: restoreCodex, add: whenMCP(addCodexMCP),
}

var codexHooks = jsonFile("CODEX_HOME", ".codex", "hooks.json", editJSON(withHooks(hook.Codex)))

var codex = CLI{
	Name:         "codex",
	Title:        "Codex",
	Unseen:       "its failed requests, or how long its requests take to begin",
	file:         codexSettings,
	others:       []file{codexHooks},
	elsewhere:    codexElsewhere,
	connect:      connectCodex,
	inspect:      inspectCodex,
	inspectHooks: inspectCodexHooks,
}

// codexExporters are the keys of those that hmz reads, by signal. Its metrics only repeat its logs.
var codexExporters = map[string]string{"logs": "exporter", "traces": "trace_exporter"}

// codexLayers are the otel tables of an administrator's files, which merge with the user's.
func codexLayers(w Wiring) (layers []layer) {
	folder := w.systemFolder("/etc/codex", "/etc/codex", `C:\ProgramData\OpenAI\Codex`)
	for _, name := range []string{"config.toml", "managed_config.toml"} {
		text, _ := os.ReadFile(filepath.Join(folder, name)) // One that cannot be read sets nothing.
		layers = append(layers, layer{filepath.Join(folder, name), parseOtelTable(string(text))})
	}
	return layers
}

// parseOtelTable is the otel table of some TOML. It is empty if that is faulty, which Codex itself reports.
func parseOtelTable(text string) gjson.Result {
	settings, _ := parseTOML(text)
	return gjson.Parse(encode(settings["otel"]))
}

// A codexOtel is layers of otel tables, the highest last.
type codexOtel []gjson.Result

func (o codexOtel) get(path string) (value gjson.Result) {
	for _, table := range o {
		if own := table.Get(path); own.Exists() {
			value = own
		}
	}
	return value
}

// kind is otlp-http or otlp-grpc, or empty if an exporter is off.
func (o codexOtel) kind(exporter string) string {
	for kind := range o.get(exporter).Map() {
		return kind
	}
	return ""
}

func (o codexOtel) elsewhere(w Wiring) (e Elsewhere) {
	for signal, exporter := range codexExporters {
		kind := o.kind(exporter)
		if kind == "" {
			continue
		}
		setting := func(key string) string { return o.get(exporter + "." + kind + "." + key).Str }
		e.add(w, signal, relay.Target{
			URL:         setting("endpoint"),
			GRPC:        kind == "otlp-grpc",
			Authority:   resolveCodexPath(w, setting("tls.ca-certificate")),
			Certificate: resolveCodexPath(w, setting("tls.client-certificate")),
			Key:         resolveCodexPath(w, setting("tls.client-private-key")),
		})
	}
	return e
}

// resolveCodexPath resolves a relative path in Codex's settings against their folder.
func resolveCodexPath(w Wiring, path string) string {
	settings, err := codexSettings.Path(w.Environment)
	if err != nil || path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(settings), path)
}

func codexElsewhere(w Wiring, text string) (Elsewhere, error) {
	if _, err := parseTOML(text); err != nil {
		return Elsewhere{}, err
	}
	system := codexLayers(w)
	e := codexOtel{system[0].settings, parseOtelTable(text), system[1].settings}.elsewhere(w)
	for _, l := range system {
		if theirs := (codexOtel{l.settings}).elsewhere(w); theirs.Any() {
			e = theirs
			e.Fixed = l.path + " is the administrator's"
		}
	}
	return e, nil
}

// Codex's own [otel] tables are kept as comments while hmz's stands in for them.
const (
	codexMark      = " # Added by hmz setup codex."
	codexHeader    = "[otel]" + codexMark
	codexMCPHeader = "[mcp_servers.hmz]" + codexMark
	commentedOut   = "#hmz# "
)

var (
	otelTable = lazy.Regexp(`^\s*\[\s*["']?otel["']?\s*[\].]`)
	mcpTable  = lazy.Regexp(`^\s*\[mcp_servers\.hmz[\].]`)
)

// codexTable is the lines of hmz's [otel] table, made from the user's.
func codexTable(w Wiring, own map[string]any, others Elsewhere) (string, error) {
	table := maps.Clone(own)
	if table == nil {
		table = map[string]any{}
	}
	if !others.Any() {
		table["log_user_prompt"] = w.KeepsText() && own["log_user_prompt"] != false
	}

	for signal, key := range codexExporters {
		exporter := map[string]any{"endpoint": signalURL(w.Endpoint, signal), "protocol": "binary"}
		if value := w.authorization(); value != "" {
			exporter["headers"] = map[string]any{"Authorization": value}
		}
		if _, relayed := others.Route[signal]; relayed {
			theirs := codexOtel{gjson.Parse(encode(own))}
			for _, kept := range []string{"headers", "protocol"} {
				if value := theirs.get(key + "." + theirs.kind(key) + "." + kept); value.Exists() {
					exporter[kept] = value.Value()
				}
			}
		}
		table[key] = map[string]any{"otlp-http": exporter}
	}
	var lines strings.Builder
	err := toml.NewEncoder(&lines).SetTablesInline(true).Encode(table)
	return lines.String(), err
}

func connectCodex(w Wiring, text string, others Elsewhere) (string, error) {
	before, err := parseTOML(text)
	if err != nil {
		return "", err
	}
	own, _ := before["otel"].(map[string]any)
	lines, err := codexTable(w, own, others)
	if err != nil {
		return "", err
	}

	table := newTable(text, codexHeader, lines)
	rest, hasMark := strings.CutPrefix(text, byteOrderMark)
	text = withinTables(otelTable(), rest, func(line string) string { return commentedOut + line }) + table
	if hasMark {
		text = byteOrderMark + text
	}

	after, err := parseTOML(text)
	delete(before, "otel")
	delete(after, "otel")
	if err != nil || !reflect.DeepEqual(before, after) {
		return "", errors.New("its otel settings are not in an [otel] table of their own: move them to one")
	}
	return text, nil
}

// addCodexMCP leaves alone a server of that name that the user has registered.
func addCodexMCP(w Wiring, text string) (string, error) {
	before, err := parseTOML(text)
	if err != nil || gjson.Get(encode(before), "mcp_servers.hmz").Exists() {
		return text, err
	}
	lines, err := toml.Marshal(map[string]any{"command": w.Program, "args": w.mcpArguments()})
	if err != nil {
		return "", err
	}
	text += newTable(text, codexMCPHeader, string(lines))
	if _, err := parseTOML(text); err != nil {
		return "", errors.New("its mcp_servers are not in tables of their own: move them to some")
	}
	return text, nil
}

func restoreCodex(text, _, _ string) (string, error) {
	if _, err := parseTOML(text); err != nil {
		return text, err
	}
	text = withoutTable(text, codexMCPHeader, mcpTable())
	if !strings.Contains(text, codexHeader) {
		return text, nil
	}
	return strings.ReplaceAll(withoutTable(text, codexHeader, otelTable()), commentedOut, ""), nil
}

// trustHooks is what the user has to do before Codex runs any.
const trustHooks = "Codex runs no hook until you trust it: start codex, and choose to trust all in its review of the hooks (/hooks)"

var wordStart = lazy.Regexp(`\B[A-Z]`)

// inspectCodexHooks also looks for Codex's note that each hook is trusted, which names its file, event and place.
func inspectCodexHooks(env config.Environment, found *Found) error {
	d, err := inspectHookLists(codexHooks, hook.Codex, env, found)
	if err != nil || found.Hook == "" {
		return err
	}
	text, _ := codexSettings.settingsText(env) // It has been read before.
	parsed, _ := parseTOML(text)
	settings := gjson.Parse(encode(parsed))
	if settings.Get("features.hooks").Type == gjson.False {
		found.Faults = append(found.Faults, "features.hooks turns the hooks off")
	}

	for _, event := range hook.Codex.Events {
		place := slices.IndexFunc(gjson.Get(d.plain(), "hooks."+event).Array(), isOwnHook)
		key := fmt.Sprintf("%s:%s:%d:0", codexHooks.name, strings.ToLower(wordStart().ReplaceAllString(event, "_$0")), place)
		isTrusted := false
		for name, state := range settings.Get("hooks.state").Map() {
			isTrusted = isTrusted || strings.HasSuffix(name, key) && state.Get("trusted_hash").Exists()
		}
		if place >= 0 && !isTrusted {
			found.Faults = append(found.Faults, trustHooks)
			break
		}
	}
	return nil
}

func inspectCodex(text string) (found Found, err error) {
	settings, err := parseTOML(text)
	exporter := gjson.Get(encode(settings["otel"]), "exporter.otlp-http")
	found.Endpoint = strings.TrimSuffix(exporter.Get("endpoint").Str, "/v1/logs")
	found.Token = bearer(exporter.Get("headers.Authorization").Str)
	return found, err
}
