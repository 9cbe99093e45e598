package setup

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/hmz/hmz/internal/agent/hook"
	"github.com/hmz/hmz/internal/config"

	"github.com/joho/godotenv"
	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/internal/agent/relay"
)

var geminiSettings = jsonFile("GEMINI_CLI_HOME", "", ".gemini/settings.json", editJSON(withHooks(hook.Gemini), withMCP(nil)))

var gemini = CLI{
	Name:         "gemini",
	Title:        "Gemini CLI",
	Unseen:       "its routing and other side requests, its failed requests, or what they cost",
	file:         geminiSettings,
	elsewhere:    geminiElsewhere,
	connect:      connectGemini,
	inspect:      inspectGemini,
	inspectHooks: inspectGeminiHooks,
}

func inspectGeminiHooks(env config.Environment, found *Found) error {
	d, err := inspectHookLists(geminiSettings, hook.Gemini, env, found)
	if found.Hook != "" && d.get("hooksConfig", "enabled") == false {
		found.Faults = append(found.Faults, "hooksConfig.enabled turns the hooks off")
	}
	return err
}

// geminiTelemetry is how Gemini CLI comes by its telemetry settings: from variables,
// which a .env file may add to, and else from layers of files.
type geminiTelemetry struct {
	w          Wiring
	layers     []layer // The highest last. The user's has no path.
	dotenv     map[string]string
	dotenvPath string
}

func readGemini(w Wiring, text string) geminiTelemetry {
	g := geminiTelemetry{w: w}
	add := func(path string) { g.layers = append(g.layers, layer{path, readJSON(path)}) }
	folder := w.systemFolder("/etc/gemini-cli", "/Library/Application Support/GeminiCli", `C:\ProgramData\gemini-cli`)
	system := cmp.Or(w.Getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), filepath.Join(folder, "settings.json"))
	defaults := cmp.Or(w.Getenv("GEMINI_CLI_SYSTEM_DEFAULTS_PATH"),
		filepath.Join(filepath.Dir(system), "system-defaults.json"))
	g.layers = []layer{{settings: readJSON(defaults)}, {settings: gjson.Parse(document(text).plain())}}
	own := cmp.Or(w.Getenv("GEMINI_CLI_HOME"), w.UserHome())
	if w.Here != "" && w.Here != own {
		add(filepath.Join(w.Here, ".gemini", "settings.json"))
	}

	add(system)

	g.readDotenv(own, ".gemini")
	return g
}

// readDotenv looks for a .env file in the working folder, each one above it, and the home.
// In each, one in the CLI's own folder comes first.
func (g *geminiTelemetry) readDotenv(home, cliFolder string) {
	var folders []string
	for folder := g.w.Here; folder != "" && !slices.Contains(folders, folder); folder = filepath.Dir(folder) {
		folders = append(folders, folder)
	}
	for _, folder := range append(folders, home) {
		for _, path := range []string{filepath.Join(folder, cliFolder, ".env"), filepath.Join(folder, ".env")} {
			if _, err := os.Stat(path); err == nil { // Only the first is read.
				g.dotenv, _ = godotenv.Read(path) // What is faulty sets nothing.
				g.dotenvPath = path
				return
			}
		}
	}
}

// The sources of a setting that are not files.
const (
	fromUser        = ""
	fromEnvironment = "the environment"
)

// get is a setting and where it comes from, given its key and the variables that outrank it.
func (g geminiTelemetry) get(key string, variables ...string) (value, source string) {
	for _, name := range variables {
		if value := g.w.Getenv(name); value != "" {
			return value, fromEnvironment
		}
		if value := g.dotenv[name]; value != "" {
			return value, g.dotenvPath
		}
	}
	for _, l := range slices.Backward(g.layers) {
		if value := l.settings.Get("telemetry." + key); value.Exists() {
			return os.Expand(value.String(), g.w.Getenv), l.path
		}
	}
	return "", fromUser
}

func (g geminiTelemetry) value(key string, variables ...string) string {
	value, _ := g.get(key, variables...)
	return value
}

const geminiEndpoint = "GEMINI_TELEMETRY_OTLP_ENDPOINT"

func (g geminiTelemetry) usesGRPC() bool {
	return g.value("otlpProtocol", "GEMINI_TELEMETRY_OTLP_PROTOCOL") != "http"
}

// elsewhere also says where the endpoint is set.
func (g geminiTelemetry) elsewhere() (e Elsewhere, source string) {
	e.Dormant = !isOn(g.value("enabled", "GEMINI_TELEMETRY_ENABLED"))
	isDirect := g.value("target", "GEMINI_TELEMETRY_TARGET") == "gcp" &&
		!isOn(g.value("useCollector", "GEMINI_TELEMETRY_USE_COLLECTOR"))
	file, fileSource := g.get("outfile", "GEMINI_TELEMETRY_OUTFILE")
	switch {
	case isDirect && !e.Dormant:
		return Elsewhere{Sink: "Google Cloud", Fixed: "that takes the place of OTLP"}, fromUser
	case file != "" && (!e.Dormant || fileSource != fromUser):
		return Elsewhere{Sink: "the file " + file, Fixed: "that takes the place of OTLP"}, fileSource
	}

	endpoint, source := g.get("otlpEndpoint", geminiEndpoint, otlpEndpoint)
	if endpoint == "" && !e.Dormant {
		endpoint = "http://localhost:4317"
	}
	for _, signal := range relay.Signals {
		target := variables(g.w.Getenv).target(signal)
		target.URL = ""
		target.GRPC = g.usesGRPC()
		if endpoint != "" {
			target.URL = signalURL(endpoint, signal)
		}
		e.add(g.w, signal, target)
	}
	return e, source
}

func geminiElsewhere(w Wiring, text string) (Elsewhere, error) {
	e, source := readGemini(w, text).elsewhere()
	if e.Any() && source != fromUser && e.Fixed == "" {
		e.Fixed = source + " outranks its settings"
	}
	return e, nil
}

// connectGemini leaves prompts out. In any shell or project that has OTEL_EXPORTER_OTLP_ENDPOINT,
// that outranks the endpoint here, and would get them. hmz has their text from the transcripts.
func connectGemini(w Wiring, text string, others Elsewhere) (string, error) {
	d, err := parseDocument(text)
	if err != nil {
		return "", err
	}
	settings := map[string]any{"otlpProtocol": "http", "otlpEndpoint": w.Endpoint}
	if !others.IsActive() {
		maps.Copy(settings, map[string]any{"enabled": true, "target": "local"})
		for _, name := range []string{"logPrompts", "traces"} {
			settings[name] = w.KeepsText() && d.get("telemetry", name) == true
		}
		d = d.remove([]string{"telemetry", "outfile"}) // A file would take the place of the endpoint.
		if value := w.authorization(); value != "" {
			settings["otlpHeaders"] = map[string]any{"Authorization": value}
		} else {
			d = d.remove([]string{"telemetry", "otlpHeaders"})
		}
	}
	d, err = setAll(d, "telemetry", settings)
	return string(d), err
}

func inspectGemini(text string) (found Found, err error) {
	d, err := parseDocument(text)
	if err == nil && d.get("telemetry", "enabled") == true {
		found.Endpoint, _ = d.get("telemetry", "otlpEndpoint").(string)
		found.Token = bearer(gjson.Get(d.plain(), "telemetry.otlpHeaders.Authorization").Str)
	}
	return found, err
}
