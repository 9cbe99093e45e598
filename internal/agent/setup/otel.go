package setup

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/agent/relay"
)

// variables are some of OpenTelemetry's, and others, as a program will see them.
type variables func(name string) string

const (
	otlpPrefix   = "OTEL_EXPORTER_OTLP_"
	otlpEndpoint = otlpPrefix + "ENDPOINT"
	otlpProtocol = otlpPrefix + "PROTOCOL"
	otlpHeaders  = otlpPrefix + "HEADERS"
)

// signalVariable names the variable that outranks the general one for a signal,
// such as OTEL_EXPORTER_OTLP_LOGS_ENDPOINT.
func signalVariable(signal, part string) string {
	return otlpPrefix + strings.ToUpper(signal) + "_" + part
}

func exporterVariable(signal string) string { return "OTEL_" + strings.ToUpper(signal) + "_EXPORTER" }

func (v variables) setting(signal, part string) string {
	return strings.TrimSpace(cmp.Or(v(signalVariable(signal, part)), v(otlpPrefix+part)))
}

// exporters lists those that a signal has besides none.
func (v variables) exporters(signal string) []string {
	list := strings.ToLower(v(exporterVariable(signal)))
	names := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
	return slices.DeleteFunc(names, func(name string) bool { return name == "none" })
}

// target is where the variables send a signal by OTLP. It has no URL if they name no endpoint.
func (v variables) target(signal string) relay.Target {
	target := relay.Target{
		URL:       v.setting(signal, "ENDPOINT"),
		GRPC:      v.setting(signal, "PROTOCOL") == "grpc",
		Authority: cmp.Or(v.setting(signal, "CERTIFICATE"), v("NODE_EXTRA_CA_CERTS")),

		Certificate: cmp.Or(v.setting(signal, "CLIENT_CERTIFICATE"), v("CLAUDE_CODE_CLIENT_CERT")),
		Key:         cmp.Or(v.setting(signal, "CLIENT_KEY"), v("CLAUDE_CODE_CLIENT_KEY")),
	}

	if target.URL == "" {
		return target
	}
	if !strings.Contains(target.URL, "://") { // As gRPC allows.
		scheme := "https://"
		if isOn(v.setting(signal, "INSECURE")) {
			scheme = "http://"
		}
		target.URL = scheme + target.URL
	}
	if v(signalVariable(signal, "ENDPOINT")) == "" {
		target.URL = signalURL(target.URL, signal)
	}
	return target
}

// elsewhere finds the other collectors that the variables name, and the exporters that are not OTLP's.
func (v variables) elsewhere(w Wiring) (e Elsewhere) {
	for _, signal := range relay.Signals {
		e.add(w, signal, v.target(signal))
		for _, name := range v.exporters(signal) {
			if name != "otlp" {
				e.Sink = "its " + name + " exporter"
			}
		}
	}
	return e
}

// pointedAt gives the variables that send every signal to an endpoint, and change nothing else
// that a collector could notice. An empty one is to be unset.
func (v variables) pointedAt(endpoint string) map[string]string {
	changes := map[string]string{otlpEndpoint: endpoint}
	unset := func(name string) {
		if v(name) != "" {
			changes[name] = ""
		}
	}
	for _, signal := range relay.Signals {
		unset(signalVariable(signal, "ENDPOINT"))
		// It is hmz that makes the secure connection.
		for _, part := range []string{"CERTIFICATE", "CLIENT_CERTIFICATE", "CLIENT_KEY"} {
			unset(signalVariable(signal, part))
			unset(otlpPrefix + part)
		}
	}
	return changes
}

// useHTTP adds to changes what makes every signal go by OTLP/HTTP, which can have a path.
func (v variables) useHTTP(changes map[string]string) {
	if protocol := v(otlpProtocol); protocol == "" || protocol == "grpc" {
		changes[otlpProtocol] = "http/protobuf"
	}
	for _, signal := range relay.Signals {
		if v(signalVariable(signal, "PROTOCOL")) == "grpc" {
			changes[signalVariable(signal, "PROTOCOL")] = "http/protobuf"
		}
	}
}

// exportAll adds to changes what turns OTLP on for every signal, beside any other exporter.
func (v variables) exportAll(changes map[string]string) {
	for _, signal := range relay.Signals {
		names := v.exporters(signal)
		if !slices.Contains(names, "otlp") {
			names = append(names, "otlp")
		}
		changes[exporterVariable(signal)] = strings.Join(names, ",")
	}
}

// separators escapes only what would break a list of headers, since Claude Code does not decode them.
var separators = strings.NewReplacer("%", "%25", ",", "%2C")

// authorize adds to changes what sends an Authorization in place of any other headers or, if that is empty, none.
func (v variables) authorize(changes map[string]string, authorization string) {
	if authorization != "" {
		changes[otlpHeaders] = "Authorization=" + separators.Replace(authorization)
	} else if v(otlpHeaders) != "" {
		changes[otlpHeaders] = ""
	}
	for _, signal := range relay.Signals {
		if v(signalVariable(signal, "HEADERS")) != "" {
			changes[signalVariable(signal, "HEADERS")] = ""
		}
	}
}

// addHeader adds to changes what sends one header beside any others.
func (v variables) addHeader(changes map[string]string, header string) {
	changes[otlpHeaders] = strings.TrimPrefix(v(otlpHeaders)+","+header, ",")
	for _, signal := range relay.Signals {
		if name := signalVariable(signal, "HEADERS"); v(name) != "" {
			changes[name] = v(name) + "," + header
		}
	}
}

// namesCollector reports whether some variables say where telemetry goes.
func (v variables) namesCollector() bool {
	return slices.ContainsFunc(relay.Signals, func(signal string) bool { return v.setting(signal, "ENDPOINT") != "" })
}
