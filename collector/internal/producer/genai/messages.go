package genai

import (
	"cmp"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
)

// addMessages adds what the model says in a JSON list of messages, and reports whether it is one.
func addMessages(response *emit.Response, messages string) (listed bool) {
	if !strings.HasPrefix(messages, "[") {
		return false
	}
	for value := range rawjson.Parse(messages).Items() {
		m := readMessage(value)
		listed = listed || m.role != ""
		if m.role != "assistant" {
			if m.role == "user" { // What came before is history.
				*response = emit.Response{}
			}
			continue
		}
		if !m.parts.IsList() {
			response.AddText(producer.Text(m.content))
		}
		for part := range m.parts.Items() {
			switch kind, content := readPart(part); {
			case kind.Is("text"):
				response.AddText(content.Text())
			case kind.Is("reasoning"):
				response.AddReasoning(content.Text())
			}
		}
	}
	return listed
}

type message struct {
	role           string
	parts, content rawjson.Value
}

func readMessage(value rawjson.Value) (m message) {
	for key, value := range value.Fields() {
		switch key {
		case "role":
			m.role = value.Text()
		case "parts":
			m.parts = value
		case "content":
			m.content = value
		}
	}
	return m
}

func readPart(part rawjson.Value) (kind, content rawjson.Value) {
	for key, value := range part.Fields() {
		switch key {
		case "type":
			kind = value
		case "content":
			content = value
		}
	}
	return kind, content
}

// lastText is the text of a role's last message in a JSON list of messages.
// Anything else is taken as the text itself.
func lastText(messages, role string) string {
	if !strings.HasPrefix(messages, "[") {
		return messages
	}
	text := ""
	listed := false
	for value := range rawjson.Parse(messages).Items() {
		m := readMessage(value)
		listed = listed || m.role != ""
		if m.role == role {
			text = cmp.Or(textOf(m.parts), producer.Text(m.content), text)
		}
	}
	if !listed {
		return messages
	}
	return text
}

func textOf(parts rawjson.Value) string {
	var texts []string
	for part := range parts.Items() {
		if kind, content := readPart(part); kind.Is("text") {
			texts = append(texts, content.Text())
		}
	}
	return strings.Join(texts, "\n")
}
