package redact

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/lazy"
)

var exitLine = lazy.Regexp(`(?m)^(?:Process exited with code|Exit code:) -?\d{1,3}$`)

const titlePrompt = `"Generate a title for this conversation`

// markerIn returns the fixed phrase in a text that the collector needs for its counts, such as
// an exit code, or the empty text if there is none.
func markerIn(key, text string) string {
	switch {
	case key == "output": // Codex puts a command's exit code above its output.
		header, _, _ := strings.Cut(text, "Output:")
		return exitLine().FindString(header)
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
	if err := json.Unmarshal([]byte(body), &parts); err != nil || len(parts) != 2 {
		return ""
	}
	var message string
	if err := json.Unmarshal(parts[0], &message); err != nil {
		return ""
	}
	if !slices.Contains([]string{"loop", "exiting loop", "stream"}, message) {
		return ""
	}
	fields := string(parts[1])
	_ = json.Unmarshal(parts[1], &fields) // The object may come as a string of JSON.
	fields = numbersOnly(fields, "session.id", "mode", "agent")
	kept, _ := json.Marshal([]string{message, fields}) // Strings always encode.
	return string(kept)
}
