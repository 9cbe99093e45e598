package collector_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/pmetric/pmetricotlp"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producertest"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/testutil/hmztest"
	"github.com/hmz/hmz/internal/testutil/spoil"
)

// seeds are small files of every format, the last of them OTLP.
func seeds(t testing.TB) []string {
	text, err := os.ReadFile("testdata/seeds.txt")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(text)), "\n\n")
}

func FuzzSources(f *testing.F) { producertest.Fuzz(f, collector.Sources, seeds(f)...) }

// FuzzHomes reads whole homes, whose files refer to each other.
func FuzzHomes(f *testing.F) {
	for _, home := range producertest.Homes(f, "internal/producer/*/testdata/*.txtar") {
		f.Add(home, []byte{})
	}
	for _, seed := range seeds(f) {
		f.Add("-- a/b.jsonl --\n"+seed, spoil.Some)
	}
	f.Add(`-- .codex/sessions/a.jsonl --
{"type":"session_meta","timestamp":"2026-12-01T12:00:00Z","payload":{"id":"a","cwd":"/shop"}}
{"type":"event_msg","timestamp":"2026-12-01T12:00:03Z","payload":{"type":"token_count","rate_limits":{"limit_id":"codex",`+
		`"primary":{"used_percent":7,"window_minutes":299,"resets_at":1796130000},"secondary_used_percent":2,"secondary_resets_in_seconds":9}}}
-- .claude/projects/-shop/b.jsonl --
{"type":"assistant","sessionId":"b","uuid":"u","timestamp":"2026-12-01T12:00:00Z","isApiErrorMessage":true,"message":{"id":"m","content":[]},`+
		`"quotaLimits":{"status":"rejected","rateLimitType":"seven_day_opus","resetsAt":1796130000}}
`, []byte{})
	f.Fuzz(func(t *testing.T, home string, choices []byte) {
		files := txtar.Parse([]byte(spoil.JSON(home, choices))).Files
		producertest.Assemble(t, producertest.ReadFiles(t, collector.Sources, files))
	})
}

// FuzzTelemetry gives the dialects each producer's names, with odd values.
func FuzzTelemetry(f *testing.F) {
	for _, seed := range telemetrySeeds(f) {
		f.Add(seed, []byte{})
	}
	f.Fuzz(func(t *testing.T, lines string, choices []byte) {
		var facts []fact.Fact
		for line := range strings.Lines(spoil.JSON(lines, choices)) {
			for _, signal := range otlp.Signals {
				walker := otlp.Walker{Dialects: collector.Dialects, Batch: new(emit.Batch)}
				if err := walker.Decode(signal, otlp.JSON, line); err != nil && len(walker.Batch.Facts) > 0 {
					t.Fatalf("facts were kept after: %v", err)
				}
				facts = append(facts, walker.Batch.Facts...)
			}
		}
		producertest.Assemble(t, facts)
	})
}

func telemetrySeeds(t testing.TB) []string {
	all := seeds(t)
	found := all[len(all)-1:]
	turn := hmztest.Turn("1", "agent", "s", 0, 9).With(hmztest.Attrs{"session.id": "s", "copilot_chat.chat_session_id": "chat"})
	for _, service := range []string{"copilot-chat", "github-copilot", "qwen-code", "opencode", "gemini-cli", "claude-code"} {
		found = append(found, hmztest.Traces(hmztest.Attrs{"service.name": service},
			turn, turn.Chat("gpt-5", 1, 2, 100, 7), turn.Tool("Bash", `{"command":"make"}`, 3, 4), turn.Subagent("scout", 5, 6)))
	}
	usage := hmztest.Attrs{"gen_ai.usage.input_tokens": 9, "gen_ai.usage.output_tokens": 2, "session.id": "s"}
	return append(found,
		hmztest.Traces(hmztest.Attrs{"service.name": "qwen-code", "session.id": "s"},
			turn.Child("qwen-code.interaction", 0, 9, hmztest.Attrs{"qwen-code.turn_status": "cancelled"}),
			turn.Child("qwen-code.subagent", 1, 5, hmztest.Attrs{"qwen-code.subagent.id": "scout-1"}),
			turn.Child("qwen-code.llm_request", 2, 3, usage).With(hmztest.Attrs{"qwen-code.prompt_id": "s#scout-1#0"}),
			turn.Child("qwen-code.tool.blocked_on_user", 6, 7, hmztest.Attrs{"tool.name": "edit"})),
		hmztest.Traces(hmztest.Attrs{"service.name": "opencode", "service.version": "7.7.9"},
			turn.Child("ai.streamText.doStream", 1, 2, hmztest.Attrs{
				"session.id": "s", "ai.model.id": "m", "ai.model.provider": "openai.chat", "ai.usage.inputTokens": 9,
				"ai.request.headers.x-opencode-parent-session-id": "p", "ai.response.finishReason": "stop",
			}),
			turn.Child("ai.toolCall", 3, 4, hmztest.Attrs{
				"session.id": "s", "ai.toolCall.name": "task", "ai.toolCall.result": `{"metadata":{"sessionId":"k"}}`,
			})))
}

// FuzzHooksRoute sends the same payloads as those of each CLI.
func FuzzHooksRoute(f *testing.F) {
	const head = `{"session_id":"s","timestamp":"2026-12-01T12:00:00Z","hook_event_name":`
	f.Add(`[`+head+`"SessionStart","source":"startup","cwd":"/shop","hmz":{"labels":{"run":"r"},"watched":true,"parent":"p"}},`+
		head+`"PermissionRequest","agent_id":"a","tool_name":"Bash","tool_input":{"command":"make"}},`+
		head+`"PermissionAnswered","hmz":{"asked":"2026-12-01T11:00:00Z"}},`+
		head+`"Stop","hmz":{"delivered":[{"ID":"1","Text":"Go."}]}},`+
		head+`"StatusLine","rate_limits":{"five_hour":{"used_percentage":91,"resets_at":1796130000}}},`+
		head+`"SessionEnd"}]`, []byte{})
	f.Fuzz(func(t *testing.T, payloads string, choices []byte) {
		m := hmztest.New(t)
		mux := http.NewServeMux()
		m.Collector.RegisterHooks(mux)
		for _, cli := range []string{"claude", "codex", "gemini", "copilot", "opencode"} {
			request := httptest.NewRequest(http.MethodPost, "/v1/hooks/"+cli, strings.NewReader(spoil.JSON(payloads, choices)))
			request.Header.Set("Content-Type", "application/json")
			answer := httptest.NewRecorder()
			mux.ServeHTTP(answer, request)
			if answer.Code >= 500 || answer.Code == http.StatusNotFound {
				t.Fatalf("%s: %d %s", cli, answer.Code, answer.Body)
			}
		}
		checkReports(t, m)
	})
}

// FuzzDialects reads the same protobuf as each signal.
func FuzzDialects(f *testing.F) {
	type request interface {
		UnmarshalJSON([]byte) error
		MarshalProto() ([]byte, error)
	}
	all := seeds(f)
	lines := strings.Split(all[len(all)-1], "\n")
	for i, r := range []request{ptraceotlp.NewExportRequest(), plogotlp.NewExportRequest(), pmetricotlp.NewExportRequest()} {
		if err := r.UnmarshalJSON([]byte(lines[i])); err != nil {
			f.Fatal(err)
		}
		body, _ := r.MarshalProto()
		f.Add(body)
		f.Add(body[:len(body)-1])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, signal := range otlp.Signals {
			walker := otlp.Walker{Dialects: collector.Dialects, Batch: new(emit.Batch)}
			err := walker.Decode(signal, otlp.Protobuf, string(body))
			if err != nil && len(walker.Batch.Facts) > 0 {
				t.Fatalf("facts were kept after: %v", err)
			}
			producertest.Assemble(t, walker.Batch.Facts)
		}
	})
}
