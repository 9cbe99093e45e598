package setup

import (
	"cmp"
	"maps"
	"path/filepath"
)

// qwen has only what hmz run needs. hmz setup does not take it.
var qwen = CLI{Name: "qwen", Title: "Qwen Code", Unseen: "its suggestions and other side requests, or its cache writes"}

const (
	qwenEnabled  = "QWEN_TELEMETRY_ENABLED"
	qwenEndpoint = "QWEN_TELEMETRY_OTLP_ENDPOINT"
)

// qwenSinks are the settings, and their variables, that send some of Qwen Code's telemetry past its endpoint.
var qwenSinks = map[string]string{
	"outfile":             "QWEN_TELEMETRY_OUTFILE",
	"otlpTracesEndpoint":  "QWEN_TELEMETRY_OTLP_TRACES_ENDPOINT",
	"otlpLogsEndpoint":    "QWEN_TELEMETRY_OTLP_LOGS_ENDPOINT",
	"otlpMetricsEndpoint": "QWEN_TELEMETRY_OTLP_METRICS_ENDPOINT",
}

// readQwen reads Qwen Code's telemetry settings, which it finds as Gemini CLI does.
func readQwen(w Wiring) geminiTelemetry {
	system := w.systemFolder("/etc/qwen-code", "/Library/Application Support/QwenCode", `C:\ProgramData\qwen-code`)
	q := geminiTelemetry{w: w}
	for _, path := range []string{
		cmp.Or(w.Getenv("QWEN_CODE_SYSTEM_DEFAULTS_PATH"), filepath.Join(system, "system-defaults.json")),
		filepath.Join(cmp.Or(w.Getenv("QWEN_HOME"), filepath.Join(w.UserHome(), ".qwen")), "settings.json"),
		filepath.Join(w.Here, ".qwen", "settings.json"),
		cmp.Or(w.Getenv("QWEN_CODE_SYSTEM_SETTINGS_PATH"), filepath.Join(system, "settings.json")),
	} {
		q.layers = append(q.layers, layer{path, readJSON(path)})
	}
	q.readDotenv(w.UserHome(), ".qwen")
	return q
}

// forQwen turns Qwen Code's telemetry on, unless that would take it from another collector or tell one more.
func (p *plan) forQwen(general Elsewhere) {
	if len(p.Notes) > 0 { // The command is a CLI that is left alone.
		return
	}
	q := readQwen(p.w)
	isEnabled := isOn(q.value("enabled", qwenEnabled))
	endpoint := cmp.Or(q.value("otlpEndpoint", qwenEndpoint, otlpEndpoint), "http://localhost:4317")
	hasSink := false
	for key, variable := range qwenSinks {
		hasSink = hasSink || q.value(key, variable) != ""
	}

	switch {
	case len(general.relayed()) > 0: // If it follows the general variables, it is relayed with them.
	case isEnabled && (hasSink || !p.w.IsHmz(endpoint)):
		p.Variables[qwenEndpoint] = endpoint // The general variable would outrank its settings.
		p.leaveAlone(&qwen, Elsewhere{Sink: "a collector or a file of its own", Fixed: "hmz does not relay that"})
	case !hasSink:
		if !p.w.KeepsText() {
			p.Variables["QWEN_TELEMETRY_LOG_PROMPTS"] = "false"
		}
		maps.Copy(p.Variables, map[string]string{
			qwenEnabled:                    "true",
			qwenEndpoint:                   p.open(nil),
			"QWEN_TELEMETRY_OTLP_PROTOCOL": "http",
		})
	}
}
