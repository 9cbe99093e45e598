package redact

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

var exitLine = regexp.MustCompile(`(?m)^(?:Process exited with code|Exit code:) -?\d{1,3}$`)

const titlePrompt = `"Generate a title for this conversation`

// signalIn keeps the fixed phrase by which some CLIs say, within a text, what a count depends on.
func signalIn(key, text string) string {
	switch {
	case key == "output": // Codex puts a command's exit code above its output.
		header, _, _ := strings.Cut(text, "Output:")
		return exitLine.FindString(header)
	case key == "ai.prompt.messages" && strings.Contains(text, titlePrompt): // opencode's side request.
		return titlePrompt + `"`
	case key == BodyKey:
		return loopEvent(text)
	}
	return ""
}

// loopEvent keeps the logs that mark opencode's turns. Each is a list of a message and an object.
func loopEvent(body string) string {
	var parts []json.RawMessage
	var message string
	if json.Unmarshal([]byte(body), &parts) != nil || len(parts) != 2 || json.Unmarshal(parts[0], &message) != nil {
		return ""
	}
	if !slices.Contains([]string{"loop", "exiting loop", "stream"}, message) {
		return ""
	}
	fields := string(parts[1])
	_ = json.Unmarshal(parts[1], &fields)                                                        // The object may come as a string of JSON.
	kept, _ := json.Marshal([]string{message, figuresOf(fields, "session.id", "mode", "agent")}) // Strings always encode.
	return string(kept)
}
