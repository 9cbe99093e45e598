package cline

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/collector/internal/sniff"
	"github.com/hmz/hmz/internal/lazy"
	"github.com/hmz/hmz/internal/model"
)

// A conversation is one reading of an agent's messages. It identifies things by the IDs of their
// messages, which are Cline's own, and which a fork's copies keep.
type conversation struct {
	producer.Thread
	scope    string     // Sets a subagent's IDs apart.
	imported model.Time // Messages up to then are copies of another CLI's.
	seen     map[string]int
	calls    []call
	answered bool
}

func newConversation(manifest rawjson.Value, session string) *conversation {
	return &conversation{
		Thread:   producer.Thread{Session: session, Clock: producer.Time(manifest.Get("started_at"))},
		imported: producer.Time(manifest.Get("metadata.importedFrom.importedAt")),
		seen:     map[string]int{},
	}
}

func readConversation(path string, record rawjson.Value, w emit.Writer) {
	w.CLIVersion(record.Get("origin.version").Text())
	manifest := neighbour(path, ".json")
	root := sessionAt(path)
	name := strings.TrimSuffix(filepath.Base(path), messagesSuffix)
	session := sessionOf(manifest)
	c := newConversation(manifest, cmp.Or(record.Get("sessionId").Text(), name))
	c.Clock = cmp.Or(c.Clock, producer.Time(record.Get("updated_at")))

	if role := record.Get("agent").Text(); role != "" && role != "lead" {
		c.Session = cmp.Or(record.Get("sessionId").Text(), root)
		if c.Session == root {
			c.Session = root + "/" + name
		}
		c.scope = c.Session
		session = emit.Session{Parent: cmp.Or(record.Get("origin.parentThreadId").Text(), root), Labels: session.Labels}
		if role == "teammate" {
			session.Type = cmp.Or(record.Get("origin.subagent").Text(), role)
			session.Background = true
		}
	}
	w.In(c.Session).SessionHint(session)
	c.read(record, w)
}

func (c *conversation) read(record rawjson.Value, w emit.Writer) {
	for i, message := range record.Get("messages").List() {
		previous := c.Clock
		c.Advance(producer.Time(message.Get("ts")), w)
		if c.imported != 0 && c.Clock <= c.imported {
			c.Mute()
			continue
		}
		switch id := c.idOf(message, i); message.Get("role").Text() {
		case "assistant":
			c.response(message, id, min(previous, c.Clock))
		case "user":
			c.results(message)
			c.prompt(message, id)
		}
	}
}

func (c *conversation) idOf(message rawjson.Value, index int) string {
	id := message.Get("id").Text()
	if id == "" {
		return emit.ID(c.Session, "message", strconv.Itoa(index))
	}
	c.seen[id]++
	return emit.ID(c.scope, id, strconv.Itoa(c.seen[id]))
}

// framing matches what Cline puts around a prompt.
var framing = lazy.Regexp(`(?s)</?user_(input|command)\b[^>]*>|<mode_notice>.*?</mode_notice>`)

func (c *conversation) prompt(message rawjson.Value, id string) {
	text := producer.Text(message.Get("content"))
	isTyped := strings.Contains(text, "<user_input") || strings.Contains(text, "<user_command")
	prompt := strings.TrimSpace(framing().ReplaceAllString(text, ""))
	switch {
	case text == "":
	case isTyped || c.Turn == "" || c.answered && !isReminder(message, text):
		c.StartTurn(emit.Turn{ID: id, Prompt: prompt})
		c.answered = false
		c.calls = nil
	case !isReminder(message, text):
		c.Out().LaterPrompt(id, c.Clock, prompt)
	}
}

// isReminder reports whether Cline itself wrote a message, to keep the model going.
func isReminder(message rawjson.Value, text string) bool {
	return strings.HasPrefix(text, "[SYSTEM]") || message.Get("metadata.displayRole").Is("system")
}

func (c *conversation) response(message rawjson.Value, id string, start model.Time) {
	request := emit.Request{ID: id, Parent: c.Turn, Start: start, End: c.Clock, Model: message.Get("modelInfo.id").Text()}
	if provider := message.Get("modelInfo.provider").Text(); provider != "openai-compatible" {
		request.Provider = provider
	}

	c.answered = true
	c.calls = nil
	for i, block := range message.Get("content").List() {
		switch block.Get("type").Text() {
		case "thinking":
			request.Response.AddReasoning(block.Get("thinking").Text())
		case "tool_use":
			key := emit.ID(id, strconv.Itoa(i))
			request.Response.AddCall(key)
			c.startCall(key, block)
			c.answered = false
		default:
			request.Response.AddText(producer.Text(block))
		}
	}
	request.Final = c.answered

	switch metrics := message.Get("metrics"); {
	case request.Provider == "claude-code" || request.Provider == "openai-codex-cli":
		c.Out().KnownUsage() // Cline has run that CLI, whose own files have the tokens.
	case metrics.Get("inputTokens").Exists() || metrics.Get("outputTokens").Exists():
		c.setUsage(&request, metrics)
	case sniff.HasUsage(message): // The collector looks only at the whole document.
		c.Out().UnknownUsage(emit.Unknown{ID: id, At: c.Clock, What: "message"})
	}
	c.Out().Request(request)
}

// setUsage reads counts whose input includes the cache.
//
// Cline takes the reasoning out of the output if the API counts it apart, as all but Anthropic's
// do, and then does not save that count.
func (c *conversation) setUsage(request *emit.Request, metrics rawjson.Value) {
	reasoning := metrics.Get("reasoningTokenCount")
	request.Cost = model.Dollars(metrics.Get("cost").Float())
	request.Usage = emit.InclusiveUsage(model.Tokens{
		Input:      metrics.Get("inputTokens").Int(),
		Output:     metrics.Get("outputTokens").Int() + reasoning.Int(),
		CacheRead:  metrics.Get("cacheReadTokens").Int(),
		CacheWrite: metrics.Get("cacheWriteTokens").Int(),
		Reasoning:  reasoning.Int(),
	})
	isWhole := reasoning.Exists() || request.Provider == "anthropic" ||
		strings.Contains(request.Model, "claude") && (request.Provider == "bedrock" || request.Provider == "vertex")
	if request.Response.HasReasoning() && !isWhole {
		c.Out().UnknownUsage(emit.Unknown{ID: request.ID, At: c.Clock, What: "reasoning", Unrecorded: true})
	}
}
