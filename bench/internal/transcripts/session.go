package transcripts

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hmz/hmz/bench/internal/fake"
)

const (
	subagentModel = "claude-haiku-4-5-20251001"
	contextLimit  = 160_000
)

var mainModels = []string{"claude-opus-4-5-20251101", "claude-sonnet-4-5-20250929"}

// A generator writes sessions into one project folder and keeps their truth.
type generator struct {
	rnd   *fake.Source
	dir   string
	cwd   string
	bytes int
	home  Home
}

// A transcript is the log of a session or of one of its sub-agents.
type transcript struct {
	*generator
	buf     bytes.Buffer
	session string
	agent   string // empty in the session's own transcript
	model   string
	clock   time.Time
	last    *string // uuid of the latest record
	prompt  string  // promptId of the turn in progress
	context int     // tokens
}

// session writes one session that begins at the given time, with its
// sub-agents. It starts no new turn once the home has reached limit bytes.
func (g *generator) session(at time.Time, limit int) error {
	t := &transcript{generator: g, session: g.rnd.UUID(), model: fake.Pick(g.rnd, mainModels), clock: at}
	for range g.rnd.Skewed(6, 0.9, 60) {
		if _, err := t.turn(g.rnd.Prose(g.rnd.Skewed(300, 1, 8000))); err != nil {
			return err
		}
		if g.bytes >= limit {
			break
		}
	}
	g.home.Files++
	return writeFile(filepath.Join(g.dir, t.session+".jsonl"), t.buf.Bytes())
}

// turn records a prompt, rounds of tool calls, and the answer, which it returns.
func (t *transcript) turn(prompt string) (string, error) {
	if t.agent == "" {
		t.home.Turns++
	}
	t.prompt = t.rnd.UUID()
	t.add(record{Type: "user", PromptID: t.prompt, Message: userMessage{"user", prompt}}, 8000)
	began := t.clock
	t.add(record{Type: "attachment", Attachment: object{"type": "edited_text_file", "snippet": t.rnd.Code(600)}}, 2)
	for range t.rnd.Skewed(8, 0.8, 80) {
		calls := make([]block, t.rnd.Skewed(1, 0.8, 4))
		for i := range calls {
			calls[i] = t.toolUse()
		}
		sources := t.respond(calls, "tool_use")
		for i, call := range calls {
			if err := t.runTool(call, sources[i]); err != nil {
				return "", err
			}
		}
	}

	answer := t.rnd.Prose(20 + t.rnd.Skewed(700, 0.7, 8000))
	t.respond([]block{{Type: "text", Text: answer}}, "end_turn")
	if t.agent == "" {
		t.add(record{Type: "system", Subtype: "turn_duration", DurationMs: t.clock.Sub(began).Milliseconds()}, 10)
		t.write(note{Type: "last-prompt", LastPrompt: prompt, LeafUUID: *t.last, SessionID: t.session})
	}
	return answer, nil
}

// respond records one model response that ends in the given blocks, and
// returns the uuids of their lines. Each block is a line of its own, and every
// line repeats the message id, the request id and the usage.
func (t *transcript) respond(final []block, stop string) []string {
	var blocks []block
	if t.rnd.IntN(2) == 0 {
		thought := t.rnd.Prose(20 + t.rnd.Skewed(400, 1, 16_000))
		blocks = append(blocks, block{Type: "thinking", Thinking: thought, Signature: t.rnd.ID("E", 200+len(thought))})
	}

	if stop == "tool_use" && t.rnd.IntN(2) == 0 {
		blocks = append(blocks, block{Type: "text", Text: t.rnd.Prose(20 + t.rnd.Skewed(120, 0.7, 2000))})
	}
	blocks = append(blocks, final...)

	if t.context > contextLimit {
		t.context = 0
	}
	billed := tokens{
		Input:      1 + t.rnd.IntN(9),
		CacheWrite: t.rnd.Skewed(1200, 1, 30_000),
		CacheRead:  t.context,
		Output:     10 + t.rnd.Skewed(250, 1, 16_000),
	}
	t.context += billed.CacheWrite + billed.Output
	t.home.Add(fake.Truth{
		Requests:   1,
		Input:      billed.Input,
		Output:     billed.Output,
		CacheRead:  billed.CacheRead,
		CacheWrite: billed.CacheWrite,
	})

	t.write(note{
		Type:      "api-request",
		SessionID: t.session,
		ID:        t.rnd.UUID(),
		Timestamp: t.timestamp(),
		Params:    object{"model": t.model, "max_tokens": 128_000, "thinking": object{"type": "adaptive"}},
		Tail:      []string{fmt.Sprintf("%x", t.rnd.Bytes(32)), fmt.Sprintf("%x", t.rnd.Bytes(32))},
	})

	id := t.rnd.ID("msg_01", 22)
	request := t.rnd.ID("req_011C", 20)
	uuids := make([]string, len(blocks))
	for i, b := range blocks {
		m := assistantMessage{
			Model:      t.model,
			ID:         id,
			Type:       "message",
			Role:       "assistant",
			Content:    []block{b},
			StopReason: &stop,
			Usage:      usage{tokens: billed, ServiceTier: "standard"},
		}
		m.Usage.CacheCreation.FiveMinutes = billed.CacheWrite
		uuids[i] = t.add(record{Type: "assistant", RequestID: request, Message: m}, 1500)
	}
	return uuids[len(blocks)-len(final):]
}

func (t *transcript) toolUse() block {
	call := block{Type: "tool_use", ID: t.rnd.ID("toolu_01", 22)}
	switch n := t.rnd.IntN(100); {
	case n < 2 && t.agent == "":
		call.Name = "Agent"
		call.Input = object{"description": t.rnd.Prose(30), "prompt": t.rnd.Prose(900), "subagent_type": "Explore"}
	case n < 50:
		call.Name = "Bash"
		call.Input = object{"command": t.rnd.Command(), "description": t.rnd.Prose(40)}
	case n < 85:
		call.Name = "Read"
		call.Input = object{"file_path": t.cwd + "/" + t.rnd.Path()}
	default:
		size := 20 + t.rnd.Skewed(300, 1, 8000)
		call.Name = "Edit"
		call.Input = object{
			"file_path":  t.cwd + "/" + t.rnd.Path(),
			"old_string": t.rnd.Code(size),
			"new_string": t.rnd.Code(2 * size),
		}
	}
	return call
}

// runTool records the result of a call. The output appears twice: as the model
// saw it in the message, and in structured form in toolUseResult.
func (t *transcript) runTool(call block, source string) error {
	result := block{Type: "tool_result", ToolUseID: call.ID}
	var detail any
	switch call.Name {
	case "Agent":
		id, answer, err := t.subagent(call)
		if err != nil {
			return err
		}
		content := []block{{Type: "text", Text: answer}}
		result.Content = content
		detail = object{"status": "completed", "prompt": call.Input["prompt"], "agentId": id, "content": content}
	case "Bash":
		out := t.rnd.Log(t.rnd.Skewed(700, 1.4, 30_000))
		result.Content = out
		detail = object{"stdout": out, "stderr": "", "interrupted": false, "isImage": false}
		if t.rnd.IntN(12) == 0 { // A failure's toolUseResult is a string.
			result.Content = "Exit code 1\n" + out
			result.IsError = true
			detail = "Error: Exit code 1\n" + out
		}
	case "Read":
		code := t.rnd.Code(t.rnd.Skewed(4000, 1.1, 100_000))
		lines := strings.Split(code, "\n")
		var numbered []byte
		for i, line := range lines {
			numbered = fmt.Appendf(numbered, "%d\t%s\n", i+1, line)
		}
		result.Content = string(numbered)
		detail = object{"type": "text", "file": object{
			"filePath":   call.Input["file_path"],
			"content":    code,
			"numLines":   len(lines),
			"startLine":  1,
			"totalLines": len(lines),
		}}
	case "Edit":
		added := "+" + strings.ReplaceAll(call.Input["new_string"].(string), "\n", "\n+")
		result.Content = fmt.Sprintf("The file %s has been updated successfully.", call.Input["file_path"])
		detail = object{
			"filePath":        call.Input["file_path"],
			"userModified":    false,
			"replaceAll":      false,
			"oldString":       call.Input["old_string"],
			"newString":       call.Input["new_string"],
			"originalFile":    t.rnd.Code(t.rnd.Skewed(6000, 1, 100_000)),
			"structuredPatch": []object{{"oldStart": 1, "newStart": 1, "lines": strings.Split(added, "\n")}},
		}
	}

	t.home.ToolCalls++
	t.add(record{
		Type:          "user",
		PromptID:      t.prompt,
		Message:       userMessage{"user", []block{result}},
		ToolUseResult: detail,
		SourceUUID:    source,
	}, 300)
	return nil
}

// subagent writes the transcript of the sub-agent that call starts.
func (t *transcript) subagent(call block) (id, answer string, err error) {
	id = fmt.Sprintf("a%x", t.rnd.Bytes(8))
	sub := &transcript{generator: t.generator, session: t.session, agent: id, model: subagentModel, clock: t.clock}
	answer, err = sub.turn(call.Input["prompt"].(string))
	if err != nil {
		return "", "", err
	}

	t.clock = sub.clock
	t.home.Files++

	var meta bytes.Buffer
	encode(&meta, object{
		"agentType":   call.Input["subagent_type"],
		"description": call.Input["description"],
		"toolUseId":   call.ID,
	})
	stem := filepath.Join(t.dir, t.session, "subagents", "agent-"+id)
	if err := writeFile(stem+".meta.json", meta.Bytes()); err != nil {
		return "", "", err
	}
	return id, answer, writeFile(stem+".jsonl", sub.buf.Bytes())
}

// add appends r about ms milliseconds after the latest record, fills in the
// fields that all records share, and returns its uuid.
func (t *transcript) add(r record, ms int) string {
	t.clock = t.clock.Add(time.Duration(t.rnd.Skewed(ms, 1, 120_000)) * time.Millisecond)
	uuid := t.rnd.UUID()
	r.ParentUUID = t.last
	r.UUID = uuid
	t.last = &uuid
	r.IsSidechain = t.agent != ""
	r.AgentID = t.agent
	r.SessionID = t.session
	r.Timestamp = t.timestamp()
	r.Cwd = t.cwd
	r.UserType = "external"
	r.Entrypoint = "cli"
	r.Version = "2.1.328"
	r.GitBranch = "main"
	t.write(r)
	return uuid
}

func (t *transcript) timestamp() string {
	return t.clock.UTC().Format("2006-01-02T15:04:05.000Z")
}

func (t *transcript) write(line any) {
	before := t.buf.Len()
	encode(&t.buf, line)
	t.bytes += t.buf.Len() - before
}

// encode appends v as a line of JSON, escaped as JavaScript escapes it.
func encode(buf *bytes.Buffer, v any) {
	enc := json.NewEncoder(buf)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		panic(err) // Records hold only types that can be encoded.
	}
}

func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}
