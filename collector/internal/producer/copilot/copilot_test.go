package copilot_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer/copilot"
	"github.com/hmz/hmz/collector/internal/producertest"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

var events, usageTable = copilot.Producer.Sources[0], copilot.Producer.Sources[1]

func TestHomes(t *testing.T) { producertest.CheckHomes(t) }

func FuzzRead(f *testing.F) { producertest.Fuzz(f, copilot.Producer.Sources) }

func TestTheTitlesOfCallsCanBeRedacted(t *testing.T) {
	producertest.CheckRedacts(t, events, event(1, "", "tool.execution_start", `"arguments":{"command":"private"}`))
}

func event(second float64, agent, kind, data string) string {
	return fmt.Sprintf(`{"type":%q,"id":"%s%g","agentId":%q,"timestamp":%q,"data":{%s}}`,
		kind, kind[:1], second, agent, producertest.Timestamp(second), data)
}

// oldEvents are a turn with a subagent, from before usage records. Every id that a model gave is the same.
var oldEvents = []string{
	event(0, "", "session.start", `"sessionId":"s"`),
	event(1, "", "user.message", `"content":"Go."`),
	event(1.1, "", "assistant.turn_start", ``),
	event(2, "", "assistant.message", `"model":"m","outputTokens":10,"toolRequests":[{"toolCallId":"c"}]`),
	event(2.1, "", "tool.execution_start", `"toolCallId":"c","toolName":"task"`),
	event(2.2, "c", "subagent.started", `"toolCallId":"c","agentName":"explore"`),
	event(3, "c", "user.message", `"content":"Look."`),
	event(3.1, "c", "assistant.turn_start", ``),
	event(4, "c", "assistant.message", `"model":"m","outputTokens":10,"toolRequests":[{"toolCallId":"c"}]`),
	event(4.1, "c", "tool.execution_start", `"toolCallId":"c","toolName":"view"`),
	event(4.5, "c", "tool.execution_complete", `"toolCallId":"c"`),
	event(4.6, "c", "subagent.completed", ``),
	event(5, "", "tool.execution_complete", `"toolCallId":"c"`),
	event(5.1, "", "assistant.turn_start", ``),
	event(6, "", "assistant.message", `"model":"m","outputTokens":30`),
	event(6.1, "", "assistant.turn_end", ``),
}

var shutdown = event(9, "", "session.shutdown",
	`"modelMetrics":{"m":{"requests":{"count":3},"usage":{"inputTokens":900,"outputTokens":50}}}`)

const oldTurn = `
	session s
	  turn 1..6.1 Go.
	    request 1.1..2 m 100/0/0/10
	    tool 2.1..5 task
	    request 5.1..6 m 600/0/0/30
	subagent s/s2.2 explore of s by call
	  turn 3..4.6 Look.
	    request 3.1..4 m 200/0/0/10
	    tool 4.1..4.5 view`

// oldSpans are the telemetry of oldEvents.
func oldSpans(t *testing.T) []fact.Fact {
	e := producertest.Emitter{Dialect: copilot.Producer.Dialect, Scope: "github.copilot"}
	span := func(operation string, start, end float64, id, parent int, pairs ...string) {
		pairs = append(pairs, "gen_ai.operation.name="+operation, "gen_ai.conversation.id=s",
			"github.copilot.server_duration=900", "gen_ai.response.id=same", "gen_ai.tool.call.id=c", "gen_ai.response.model=m")
		e.Span(t, operation, start, end, id, parent, pairs...)
	}
	const in, out = "gen_ai.usage.input_tokens=", "gen_ai.usage.output_tokens="
	span("invoke_agent", 1, 6.1, 1, 0, in+"700", out+"40",
		"gen_ai.input.messages=<current_datetime>now</current_datetime>\n\nGo.\n\n<system_reminder>Do.</system_reminder>")
	span("chat", 1.1, 2, 2, 1, in+"100", out+"10")
	span("execute_tool", 2.1, 5, 3, 1, "gen_ai.tool.name=task")
	span("invoke_agent", 3, 4.6, 4, 3, "gen_ai.agent.name=explore", in+"200", out+"10")
	span("chat", 3.1, 4, 5, 4, in+"200", out+"10")
	span("execute_tool", 4.1, 4.5, 6, 4, "gen_ai.tool.name=view")
	span("chat", 5.1, 6, 7, 1, in+"600", out+"30")
	return e.Facts
}

// writeTable makes a home whose usage table has the requests of oldEvents, dated to the second.
func writeTable(t *testing.T) (database, log string) {
	home := t.TempDir()
	database = filepath.Join(home, "session-store.db")
	db, err := sql.Open("sqlite", database)
	must(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), `
		CREATE TABLE sessions (id TEXT, cwd TEXT);
		CREATE TABLE assistant_usage_events (id INTEGER PRIMARY KEY, session_id TEXT, agent_id TEXT, model TEXT,
			input_tokens INTEGER, output_tokens INTEGER, duration_ms INTEGER, created_at TEXT);
		INSERT INTO assistant_usage_events VALUES
			(1, 's', NULL, 'm', 100, 10, 900, '2026-03-01 12:00:02'),
			(2, 's', 'c', 'm', 200, 10, 900, '2026-03-01 12:00:04'),
			(3, 's', NULL, 'm', 600, 30, 900, '2026-03-01 12:00:06')`)
	must(t, err)
	return database, filepath.Join(home, "session-state", "s", "events.jsonl")
}

func readTable(t *testing.T, path string, checkpoint int64) (facts []fact.Fact, next int64) {
	var batch emit.Batch
	next, err := usageTable.ReadDatabase(t.Context(), path, checkpoint, batch.Writer(fact.FromTranscript),
		func() error { return batch.Rejection })
	must(t, err)
	return batch.Facts, next
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEverySetOfSourcesCountsEachRequestOnce(t *testing.T) {
	database, log := writeTable(t)
	rows, _ := readTable(t, database, 0)
	spans := oldSpans(t)
	ended := slices.Concat(oldEvents, []string{shutdown})
	for name, sources := range map[string][][]fact.Fact{
		"a live session and its rows": {producertest.Read(t, events, log, oldEvents...), rows},
		"totals and rows":             {producertest.Read(t, events, log, ended...), rows},
		"all three":                   {producertest.Read(t, events, log, ended...), rows, spans},
		"a file that is there twice":  {producertest.Read(t, events, log, slices.Repeat(ended, 2)...), rows},
	} {
		t.Run(name, func(t *testing.T) { checkOutline(t, oldTurn, sources...) })
	}

	// With no table, the totals are divided evenly, and the spans add nothing.
	even := strings.NewReplacer("100/", "300/", "200/", "300/", "600/", "300/").Replace(oldTurn)
	checkOutline(t, even, producertest.Read(t, events, "events.jsonl", ended...), spans)
}

// checkOutline passes over the sessions that have no turn, as totals do.
func checkOutline(t *testing.T, want string, sources ...[]fact.Fact) {
	t.Helper()
	tree := producertest.Assemble(t, sources...)
	tree.Sessions = slices.DeleteFunc(tree.Sessions, func(s *model.Session) bool { return len(s.Turns) == 0 })
	producertest.Outline(t, tree, want)
}

func TestASpanThatAddsUpASubagentCountsOnlyWithoutItsFiles(t *testing.T) {
	e := producertest.Emitter{Dialect: copilot.Producer.Dialect, Scope: "github.copilot"}
	e.Span(t, "chat", 1, 4, 2, 1, "gen_ai.operation.name=chat", "gen_ai.conversation.id=s", "gen_ai.response.id=last",
		"gen_ai.response.model=m", "gen_ai.usage.input_tokens=900", "gen_ai.usage.output_tokens=50")
	files := producertest.Read(t, events, "events.jsonl", oldEvents[0],
		event(1, "a", "user.message", `"content":"Look."`),
		event(2, "a", "assistant.message", `"model":"m","outputTokens":20,"apiCallId":"first"`),
		event(3, "a", "assistant.message", `"model":"m","outputTokens":30,"apiCallId":"last"`),
		strings.Replace(shutdown, `"count":3`, `"count":2`, 1),
	)
	checkOutline(t, `
		session s
		  turn 1..
		    request 1..4 m 900/0/0/50`, e.Facts)
	checkOutline(t, `
		subagent s/a of s
		  turn 1..9 interrupted Look.
		    request 2..2 m 450/0/0/20
		    request 3..3 m 450/0/0/30`, e.Facts, files)
}

func TestSpansAloneHaveTheSubagent(t *testing.T) {
	tree := producertest.Assemble(t, oldSpans(t))
	producertest.Outline(t, tree, `
		session s
		  turn 1..6.1 Go.
		    request 1.1..2 m 100/0/0/10
		    tool 2.1..5 task
		    request 5.1..6 m 600/0/0/30
		subagent `+tree.Sessions[len(tree.Sessions)-1].ID+` explore of s by call
		  turn 3..4.6
		    request 3.1..4 m 200/0/0/10
		    tool 4.1..4.5 view`)
}

func TestOnlyNewRowsAreReadUnlessTheDatabaseIsNew(t *testing.T) {
	database, _ := writeTable(t)
	for checkpoint, want := range map[int64]int{0: 3, 2: 1, 3: 0, 70: 3} {
		facts, next := readTable(t, database, checkpoint)
		requests := slices.DeleteFunc(facts, func(f fact.Fact) bool { return f.Kind != fact.Request })
		if len(requests) != want || next != 3 {
			t.Errorf("after row %d there are %d requests up to row %d, want %d up to 3", checkpoint, len(requests), next, want)
		}
	}
	if entries, _ := os.ReadDir(filepath.Dir(database)); len(entries) != 1 {
		t.Errorf("reading left %v", entries)
	}
}

func TestGitHubIsTheSellerUnlessTheUserBringsAProvider(t *testing.T) {
	providerIn := func(facts []fact.Fact) string {
		return facts[slices.IndexFunc(facts, func(f fact.Fact) bool { return f.Kind == fact.Request })].Provider
	}
	for usage, want := range map[string]string{
		`"isByok":false`:                            "github-copilot",
		`"copilotUsage":{}`:                         "github-copilot",
		`"isByok":true,"modelProvider":"anthropic"`: "anthropic",
		`"isByok":true,"modelProvider":"other"`:     "",
	} {
		record := event(1, "", "session.usage_record", `"usage":{"inputTokens":1,`+usage+`}`)
		if got := providerIn(producertest.Read(t, events, "events.jsonl", oldEvents[0], record)); got != want {
			t.Errorf("a record with %s has the provider %q, want %q", usage, got, want)
		}
	}
	for _, test := range []struct{ named, server, want string }{
		{"github", "", "github-copilot"},
		{"anthropic", "api.business.githubcopilot.com", "github-copilot"},
		{"github", "127.0.0.1", ""},
		{"github", "notgithub.com", ""},
		{"anthropic", "api.anthropic.com", "anthropic"},
	} {
		e := producertest.Emitter{Dialect: copilot.Producer.Dialect, Scope: "github.copilot"}
		e.Span(t, "chat", 1, 2, 1, 0,
			"gen_ai.operation.name=chat", "gen_ai.provider.name="+test.named, "server.address="+test.server)
		if got := providerIn(e.Facts); got != test.want {
			t.Errorf("%+v has the provider %q", test, got)
		}
	}
}
