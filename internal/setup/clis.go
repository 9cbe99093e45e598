package setup

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/hook"
)

// A CLI is a program whose settings hmz can change.
type CLI struct {
	Name, Title string
	// The file is at a path within the folder that a variable names, or else the user's home.
	variable, folder, file string
	parse                  func(text string) (map[string]any, error)
	connect                func(w Wiring, text string) (string, error)
	// restore takes out of a text what connect made of before, which was after.
	restore func(text, before, after string) (string, error)
	// inspect reads where a text sends telemetry, if anywhere.
	inspect func(text string) (Found, error)
}

// Found is what a settings file says.
type Found struct {
	Endpoint string
	Token    string
	Hook     string // The program that Claude Code's hooks call.
	Faults   []string
}

// CLIs lists them all.
var CLIs = []*CLI{
	{"claude", "Claude Code", "CLAUDE_CONFIG_DIR", ".claude", "settings.json", parseJSON, connectClaude, restoreJSON, inspectClaude},
	{"codex", "Codex", "CODEX_HOME", ".codex", "config.toml", parseTOML, connectCodex, restoreCodex, inspectCodex},
	{"gemini", "Gemini CLI", "GEMINI_CLI_HOME", "", ".gemini/settings.json", parseJSON, connectGemini, restoreJSON, inspectGemini},
}

// Path is the user's settings file.
func (c *CLI) Path(env config.Environment) (string, error) {
	if folder := env.Getenv(c.variable); folder != "" {
		return filepath.Join(env.Path(folder), c.file), nil
	}
	if env.UserHome() == "" {
		return "", fmt.Errorf("cannot find the settings of %s: set HOME or %s", c.Title, c.variable)
	}
	return filepath.Join(env.UserHome(), c.folder, c.file), nil
}

func bearer(header string) string {
	_, token, _ := strings.Cut(header, "Bearer ")
	return token
}

func parseJSON(text string) (map[string]any, error) {
	d, err := parseDocument(text)
	if err != nil {
		return nil, err
	}
	settings, _ := d.get().(map[string]any)
	return settings, nil
}

// setAll sets the members of one object. Each new one goes first, so the last is set first.
func setAll[T any](d document, object string, members map[string]T, more ...string) (_ document, err error) {
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(members))) {
		if d, err = d.set(append([]string{object, name}, more...), members[name]); err != nil {
			break
		}
	}
	return d, err
}

func connectClaude(w Wiring, text string) (string, error) {
	d, err := parseDocument(text)
	if err != nil {
		return "", err
	}
	variables, _ := d.get("env").(map[string]any)
	for name := range variables {
		if Overriding(name) || name == "OTEL_EXPORTER_OTLP_HEADERS" && w.Token == "" {
			d = d.remove([]string{"env", name})
		}
	}
	hooks := map[string]any{}
	for _, event := range hook.Events {
		hooks[event] = w.hookGroup()
	}
	if d, err = setAll(d, "hooks", hooks, ownHook); err == nil {
		d, err = setAll(d, "env", w.claudeVariables())
	}
	return string(d), err
}

func inspectClaude(text string) (found Found, err error) {
	d, err := parseDocument(text)
	if err != nil {
		return found, err
	}
	env := gjson.Get(d.plain(), "env")
	if on := env.Get("CLAUDE_CODE_ENABLE_TELEMETRY").String(); on == "1" || on == "true" {
		found.Endpoint = env.Get("OTEL_EXPORTER_OTLP_ENDPOINT").Str
		found.Token, _ = url.PathUnescape(bearer(env.Get("OTEL_EXPORTER_OTLP_HEADERS").Str)) // A malformed one is no token.
	}
	var missing []string
	for _, event := range hook.Events {
		if n, rest := d.find([]string{"hooks", event, ownHook}); rest == nil {
			quoted := strings.TrimSuffix(n.Get("hooks.0.command").Str, hookSuffix)
			found.Hook = strings.ReplaceAll(strings.Trim(quoted, "'"), `'\''`, "'")
		} else {
			missing = append(missing, event)
		}
	}
	switch {
	case found.Hook == "" && found.Endpoint != "":
		found.Faults = append(found.Faults, "it has no hooks, so waiting does not show and hmz send does not reach it")
	case found.Hook != "" && len(missing) > 0:
		found.Faults = append(found.Faults, "it lacks the hooks for "+strings.Join(missing, ", "))
	case found.Hook != "" && d.get("disableAllHooks") == true:
		found.Faults = append(found.Faults, "disableAllHooks turns the hooks off")
	}
	return found, nil
}

func connectGemini(w Wiring, text string) (string, error) {
	d, err := parseDocument(text)
	if err != nil {
		return "", err
	}
	settings := map[string]any{
		"enabled": true, "target": "local", "otlpProtocol": "http", "otlpEndpoint": w.Endpoint, "traces": w.content(), "logPrompts": w.content(),
	}
	if d = d.remove([]string{"telemetry", "outfile"}); w.Token != "" { // A file would take the place of the endpoint.
		settings["otlpHeaders"] = w.authorization()
	} else {
		d = d.remove([]string{"telemetry", "otlpHeaders"})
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

// restoreJSON puts back each value that hmz changed, unless it has changed again since.
func restoreJSON(text, before, after string) (string, error) {
	d, err := parseDocument(text)
	was, wasErr := parseDocument(before)
	made, madeErr := parseDocument(after)
	if err := cmp.Or(err, wasErr, madeErr); err != nil {
		return "", err
	}
	for _, object := range []string{"env", "telemetry", "hooks"} {
		old, _ := was.get(object).(map[string]any)
		members, _ := made.get(object).(map[string]any)
		names := slices.Concat(slices.Sorted(maps.Keys(members)), slices.Sorted(maps.Keys(old)))
		if object == "hooks" && after == "" {
			names = hook.Events
		}
		for _, name := range names {
			path := []string{object, name}
			if object == "hooks" {
				path = append(path, ownHook)
			}
			switch previous := was.get(path...); {
			case object != "hooks" && !reflect.DeepEqual(d.get(path...), made.get(path...)):
			case previous != nil:
				if d, err = d.set(path, previous); err != nil {
					return "", err
				}
			default:
				d = d.remove(path)
			}
			d = d.prune(was, object, name)
		}
		d = d.prune(was, object)
	}
	return string(d), nil
}

// prune removes an empty object or list that was not there before.
func (d document) prune(was document, path ...string) document {
	if n, rest := d.find(path); rest == nil && n.isEmpty() && was.get(path...) == nil {
		return d.remove(path)
	}
	return d
}

// Codex's own [otel] tables are kept as comments while hmz's stands in for them.
const (
	codexHeader = "[otel] # Added by hmz setup codex."
	setAside    = "#hmz# "
)

var (
	anyTable  = regexp.MustCompile(`^\s*\[`)
	otelTable = regexp.MustCompile(`^\s*\[\s*["']?otel["']?\s*[\].]`)
)

// withinOtel rewrites each line of the [otel] tables.
func withinOtel(text string, rewrite func(line string) string) string {
	var result strings.Builder
	inside := false
	for line := range strings.Lines(text) {
		if anyTable.MatchString(line) {
			inside = otelTable.MatchString(line)
		}
		if trimmed := strings.TrimSpace(line); inside && trimmed != "" && trimmed[0] != '#' {
			line = rewrite(line)
		}
		result.WriteString(line)
	}
	return result.String()
}

func parseTOML(text string) (settings map[string]any, err error) {
	settings = map[string]any{}
	var syntax *toml.DecodeError
	if err = toml.Unmarshal([]byte(strings.TrimPrefix(text, byteOrderMark)), &settings); errors.As(err, &syntax) {
		line, _ := syntax.Position()
		err = fmt.Errorf("line %d: %w", line, err)
	}
	return settings, err
}

func connectCodex(w Wiring, text string) (string, error) {
	was, err := parseTOML(text)
	if err != nil {
		return "", err
	}
	own, _ := was["otel"].(map[string]any)
	maps.DeleteFunc(own, func(key string, _ any) bool {
		return key == "log_user_prompt" || key == "exporter" || key == "trace_exporter"
	})
	var kept strings.Builder
	if err := toml.NewEncoder(&kept).SetTablesInline(true).Encode(own); err != nil {
		return "", err
	}
	table := "\n" + codexHeader + "\n" + strings.Join(w.codexSettings(w.Token), "\n") + "\n" + kept.String()
	if strings.Contains(text, "\r\n") {
		table = strings.ReplaceAll(table, "\n", "\r\n")
	}
	rest, marked := strings.CutPrefix(text, byteOrderMark)
	if text = withinOtel(rest, func(line string) string { return setAside + line }) + table; marked {
		text = byteOrderMark + text
	}
	is, err := parseTOML(text)
	delete(was, "otel")
	if delete(is, "otel"); err != nil || !reflect.DeepEqual(was, is) {
		return "", errors.New("its otel settings are not in an [otel] table of their own: move them to one")
	}
	return text, nil
}

func restoreCodex(text, _, _ string) (string, error) {
	if _, err := parseTOML(text); err != nil || !strings.Contains(text, codexHeader) {
		return text, err
	}
	text = strings.NewReplacer("\r\n\r\n"+codexHeader, "\r\n"+codexHeader, "\n\n"+codexHeader, "\n"+codexHeader).Replace(text)
	return strings.ReplaceAll(withinOtel(text, func(string) string { return "" }), setAside, ""), nil
}

func inspectCodex(text string) (found Found, err error) {
	settings, err := parseTOML(text)
	exporter := gjson.Get(encode(settings["otel"]), "exporter.otlp-http")
	found.Endpoint, found.Token = strings.TrimSuffix(exporter.Get("endpoint").Str, "/v1/logs"), bearer(exporter.Get("headers.Authorization").Str)
	return found, err
}
