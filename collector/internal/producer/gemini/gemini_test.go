package gemini_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/producer/gemini"
	"github.com/hmz/hmz/collector/internal/producertest"
	"github.com/hmz/hmz/internal/fact"
)

func header(id, kind string) string {
	return fmt.Sprintf(`{"sessionId":%q,"projectHash":"h","startTime":%q,"kind":%q}`, id, producertest.Timestamp(0), kind)
}

func said(at float64, kind, content string) string {
	return fmt.Sprintf(`{"id":"%s %v","timestamp":%q,"type":%q,"content":%s}`, kind, at, producertest.Timestamp(at), kind, content)
}

func answer(at float64, calls ...string) string {
	return fmt.Sprintf(`{"id":"g%v","timestamp":%q,"type":"gemini","content":"","model":"m",`+
		`"tokens":{"input":100,"cached":40,"output":10,"thoughts":5,"total":115},"toolCalls":[%s]}`, at, producertest.Timestamp(at), strings.Join(calls, ","))
}

// saying gives an answer a text.
func saying(answer, text string) string {
	return strings.Replace(answer, `"content":""`, `"content":"`+text+`"`, 1)
}

func toolCall(at float64, id, name, args, status, output string) string {
	return fmt.Sprintf(`{"id":%q,"name":%q,"args":%s,"status":%q,"timestamp":%q,"result":[{"functionResponse":{"response":{"output":%q}}}]}`,
		id, name, args, status, producertest.Timestamp(at), output)
}

func read(t *testing.T, path string, lines ...string) []fact.Fact {
	t.Helper()
	return producertest.Read(t, gemini.Producer.Sources[0], filepath.Join(t.TempDir(), path), lines...)
}

func TestARewrittenMessageCountsOnce(t *testing.T) {
	const command = `{"command":"make"}`
	lines := []string{
		header("s", "main"), said(0, "user", `[{"text":"<session_context>…"}]`), said(1, "user", `[{"text":"Go"}]`),
		answer(2), answer(2, toolCall(2, "c", "run_shell_command", command, "scheduled", "")),
		answer(2, toolCall(4, "c", "run_shell_command", command, "success", "Output: no\nExit Code: 2\nProcess Group PGID: 7")),
		said(4, "user", `[{"functionResponse":{}}]`), saying(answer(5), "It fails."), `{"$patch":{"updates":[{"id":"g2","content":[]}]}}`,
	}
	producertest.Outline(t, producertest.Assemble(t, read(t, "chat.jsonl", lines[:5]...)), `
		session s
		  turn 1.. Go
		    request 1..2 m 60/40/0/15
		    tool 2.. run_shell_command make`)
	const whole = `
		session s
		  turn 1..5 Go
		    request 1..2 m 60/40/0/15
		    tool 2..4 run_shell_command make failed
		    request 4..5 m 60/40/0/15`
	log := read(t, "chat.jsonl", lines...)
	document := read(t, "chat.json", `{"sessionId":"s","projectHash":"h","messages":[`+strings.Join([]string{lines[2], lines[5], lines[7]}, ",")+`]}`)
	producertest.Outline(t, producertest.Assemble(t, log), whole)
	producertest.Outline(t, producertest.Assemble(t, document), whole)
	producertest.Outline(t, producertest.Assemble(t, log, document), whole)
}

func TestCallsAndNoticesFillTheAgentTree(t *testing.T) {
	producertest.Outline(t, producertest.Assemble(t, read(t, "chat.jsonl",
		header("s", "main"), said(1, "user", `"One"`), answer(2,
			toolCall(3, "a", "write_todos", `{"todos":[{"description":"Look","status":"in_progress"}]}`, "success", ""),
			toolCall(4, "b", "run_shell_command", `{"command":"serve"}`, "success", "Command moved to background (PID: 7). Output hidden."),
			toolCall(6, "c", "ask_user", `{"questions":[{"question":"Which?"}]}`, "cancelled", "")),
		said(6, "info", `"Request cancelled."`), said(7, "user", `"Two"`), said(8, "error", `"[API Error: quota]"`),
	)), `
		session s
		  turn 1..6 interrupted One
		    request 1..2 m 60/40/0/15
		    tool 2..3 write_todos
		    tool 2..4 run_shell_command serve
		    tool 2..6 ask_user failed
		    wait 2..6 ask_user Which?
		    todos 3.. [{"text":"Look","status":"running"}]
		    task 4.. shell serve running
		  turn 7..8 failed Two
		    request 8..8 failed`)
}

func TestTelemetryAndChatsTellOneStory(t *testing.T) {
	const present, absent, task = `{"file_path":"here"}`, `{"file_path":"gone"}`, `{"agent_name":"scout","prompt":"Look"}`
	e := producertest.Emitter{Dialect: gemini.Producer.Dialect, Scope: "gemini-cli"}
	log := func(at float64, name, prompt string, pairs ...string) {
		e.Log(t, at, 0, nil, append([]string{"event.name=gemini_cli." + name, "session.id=s", "prompt_id=" + prompt, "model=m"}, pairs...)...)
	}
	respond := func(at float64, prompt, role, part string) {
		log(at, "api_response", prompt, "role="+role, "duration_ms=500", "input_token_count=100", "cached_content_token_count=40",
			"output_token_count=10", "thoughts_token_count=5", `response_text=[{"candidates":[{"content":{"parts":[{"`+part+`":""}]}}]}]`)
	}
	const own = "s########0"
	log(1, "user_prompt", own, "prompt=Go")
	respond(2, own, "utility_router", "text")
	log(2.5, "api_error", own, "duration_ms=250", "status_code=500", "error=busy")
	respond(4, own, "main", "functionCall")
	log(4.5, "tool_call", own, "function_name=read_file", "function_args="+absent, "duration_ms=500", "success=false")
	log(5, "tool_call", own, "function_name=read_file", "function_args="+present, "duration_ms=750")
	log(5, "agent.start", "", "agent_id=k", "agent_name=scout")
	respond(6, "k#0", "subagent", "functionCall")
	log(7, "tool_call", "k#0", "function_name=complete_task", "duration_ms=1000")
	log(7, "agent.finish", "", "agent_id=k", "duration_ms=2000", "terminate_reason=GOAL")
	log(8, "tool_call", own, "function_name=invoke_agent", "function_args="+task, "duration_ms=4000", `metadata={"agentId":"k"}`)
	respond(9, own, "main", "text")
	e.Log(t, 9, 0, nil, "event.name=gen_ai.client.inference.operation.details", "gen_ai.usage.input_tokens=100")
	e.Span(t, "llm_call", 8.5, 9, 1, 0, "gen_ai.usage.input_tokens=100")

	parent := read(t, "chats/session-s.jsonl", header("s", "main"), said(2, "user", `"Go"`), answer(4,
		toolCall(5, "a", "read_file", present, "success", ""), toolCall(4.5, "b", "read_file", absent, "error", ""),
		toolCall(8, "c", "invoke_agent", task, "success", "")), answer(9))
	child := read(t, "chats/s/k.jsonl", header("k", "subagent"), said(5, "user", `"Look"`), answer(6, toolCall(7, "a", "complete_task", "{}", "success", "")))
	producertest.Outline(t, producertest.Assemble(t, e.Facts, parent, child), `
		session s
		  turn 1..9 Go
		    request 1.5..2 m 60/40/0/15 routing
		    request 2.25..2.5 m failed
		    request 3.5..4 m 60/40/0/15
		    tool 4..4.5 read_file gone failed
		    tool 4..5 read_file here
		    tool 4..8 invoke_agent Look
		    request 8.5..9 m 60/40/0/15
		subagent k scout of s by call
		  turn 5..7 Look
		    request 5.5..6 m 60/40/0/15
		    tool 6..7 complete_task`)
	if e.Declined != 0 {
		t.Errorf("%d records were left for other dialects", e.Declined)
	}
}

func TestTheProjectNamesTheWorkspace(t *testing.T) {
	project := t.TempDir()
	if err := os.WriteFile(filepath.Join(project, ".project_root"), []byte("/shop\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"chats/session-s.jsonl", "chats/s/k.jsonl"} {
		if got := producertest.Read(t, gemini.Producer.Sources[0], filepath.Join(project, path), header("s", "main"))[0].Workspace; got != "/shop" {
			t.Errorf("%s: got %q", path, got)
		}
	}
}

func TestOnlyChatsAreOpened(t *testing.T) {
	wants := gemini.Producer.Sources[0].Roots(producer.Home{Getenv: func(string) string { return "" }})[0].Wants
	for path, want := range map[string]bool{
		"shop/": true, "shop/chats/": true, "shop/chats/s/": true, "shop/chats/s/k.jsonl": true,
		"shop/logs.json": false, "shop/checkpoints/": false, "notes.json": false,
	} {
		if wants(strings.CutSuffix(path, "/")) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}

func BenchmarkChat(b *testing.B) {
	text := strings.Repeat("a line of some file or other, as a tool would print it\n", 60)
	lines := []string{
		answer(2), answer(2, toolCall(3, "c", "read_file", `{"file_path":"notes.txt"}`, "success", text)),
		said(3, "user", fmt.Sprintf(`[{"functionResponse":{"response":{"output":%q}}}]`, text)), answer(4),
	}
	producertest.Benchmark(b, gemini.Producer.Sources[0], lines...)
}

func TestHomes(t *testing.T) { producertest.CheckHomes(t) }
