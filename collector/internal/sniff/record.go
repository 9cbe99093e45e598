// Package sniff tells whether data that no parser has understood looks like an agent's usage.
// It counts nothing: what it finds only makes totals floors.
package sniff

import (
	"strings"

	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/lazy"
	"github.com/hmz/hmz/internal/model"
)

// maxDepth is how deep in a record anything is looked for.
const maxDepth = 8

// HasUsage reports whether a record holds a count of tokens that is above zero.
func HasUsage(record rawjson.Value) bool { return hasUsage("", record, 0) }

func hasUsage(parent string, value rawjson.Value, depth int) bool {
	if depth > maxDepth {
		return false
	}
	for item := range value.Items() {
		if hasUsage(parent, item, depth+1) {
			return true
		}
	}
	for key, field := range value.Fields() {
		switch {
		case field.IsNumber():
			if isCount(parent, key) && field.Float() > 0 {
				return true
			}
		case !field.IsObject() && !field.IsList() || isPayload(key):
		case hasUsage(key, field, depth+1):
			return true
		}
	}
	return false
}

// isPayload reports whether a key holds what a person, a model or a tool wrote. That may be about
// tokens without being the agent's own usage.
func isPayload(key string) bool {
	switch key {
	case "content", "input", "output", "args", "arguments", "parameters", "details", "_meta",
		"tool_input", "tool_response", "toolUseResult", "toolTelemetry", "functionCall", "functionResponse",
		"resultDisplay", "structuredContent", "structured_content", "structured_output":
		return true
	}
	return false
}

// Kind names a record by its type, such as "event_msg/token_count". It is empty if the record has none.
func Kind(record rawjson.Value) string {
	var names []string
	for _, path := range []string{"type", "kind", "event", "subtype", "payload.type", "event.type"} {
		if name := Identifier(record.Get(path).Text()); name != "" {
			names = append(names, name)
		}
	}
	return strings.Join(names, "/")
}

// Identifier is a text if that is what a program may name a thing, and empty if it may be a sentence.
func Identifier(text string) string {
	if !identifier().MatchString(text) {
		return ""
	}
	return text
}

var identifier = lazy.Regexp(`^[\w./:+-]{1,48}$`)

// Time is when a record says that it was written, or zero.
func Time(record rawjson.Value) model.Time {
	for _, path := range []string{"timestamp", "time", "ts", "at", "created_at", "createdAt", "time.created"} {
		at := producer.Time(record.Get(path))
		if isPlausible(at) {
			return at
		}
	}
	return 0
}

// isPlausible tells a moment at which an agent may have worked from a counter or a duration.
func isPlausible(at model.Time) bool { return at.InRange() && at.UTC().Year() >= 2020 }

// Workspace is the folder that a record says the work was in, or empty.
func Workspace(record rawjson.Value) string {
	for _, path := range []string{"cwd", "payload.cwd", "data.cwd"} {
		if folder := record.Get(path).Text(); folder != "" {
			return folder
		}
	}
	return ""
}

// Version is the version of the program that a record says wrote it, or empty.
func Version(record rawjson.Value) string {
	for _, path := range []string{"cli_version", "cliVersion", "payload.cli_version", "version"} {
		version := record.Get(path).Text()
		if strings.Contains(version, ".") && identifier().MatchString(version) {
			return version
		}
	}
	return ""
}
