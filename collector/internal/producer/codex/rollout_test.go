package codex_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hmz/hmz/collector/internal/producer/codex"
	"github.com/hmz/hmz/collector/internal/producertest"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/testutil/scene"
)

func record(at float64, kind, fields string) string {
	return fmt.Sprintf(`{"timestamp":%q,"type":%q,"payload":{%s}}`, producertest.Timestamp(at), kind, fields)
}

func meta(at float64, id, more string) string {
	return record(at, "session_meta", fmt.Sprintf(`"id":%q,"cwd":"/shop"%s`, id, more))
}

func happened(at float64, kind, more string) string {
	return record(at, "event_msg", fmt.Sprintf(`"type":%q%s`, kind, more))
}

func started(at float64, turn string) string {
	return happened(at, "task_started", fmt.Sprintf(`,"turn_id":%q,"model_context_window":9000`, turn))
}

func completed(at float64, turn string) string {
	return happened(at, "task_complete", fmt.Sprintf(`,"turn_id":%q`, turn))
}

func asked(at float64, text string) string {
	return happened(at, "user_message", fmt.Sprintf(`,"message":%q`, text))
}

func answered(at float64, text string) string {
	return record(at, "response_item", fmt.Sprintf(`"type":"message","role":"assistant","content":[{"text":%q}]`, text))
}

func counted(at float64, total, last int) string {
	return happened(at, "token_count", fmt.Sprintf(`,"info":{"total_token_usage":{"input_tokens":%d},"last_token_usage":{"input_tokens":%d}}`, total, last))
}

func recorded(at float64, id string, input int) string {
	return record(at, "token_usage_record", fmt.Sprintf(`"response_id":%q,"usage":{"input_tokens":%d}`, id, input))
}

func called(at float64, id, name, arguments string) string {
	return record(at, "response_item", fmt.Sprintf(`"type":"function_call","call_id":%q,"name":%q,"arguments":%q`, id, name, arguments))
}

func returned(at float64, id, output string) string {
	return record(at, "response_item", fmt.Sprintf(`"type":"function_call_output","call_id":%q,"output":%q`, id, output))
}

func read(t *testing.T, lines ...string) []fact.Fact {
	t.Helper()
	return producertest.Read(t, codex.Producer.Sources[0], "rollout-2026-03-01T12-00-00-named.jsonl", lines...)
}

func TestEachTokenCountsOnce(t *testing.T) {
	const fork = `,"forked_from_id":"p"`
	parent := []string{meta(0, "p", ""), counted(1, 60, 60), counted(5, 100, 40)}
	child := func(id string, at, own float64) []string {
		return []string{meta(at, id, fork), meta(at, "p", ""), counted(at, 60, 60), counted(at, 100, 40), counted(at+own, 150, 50)}
	}
	startedAnew := func(at float64) string {
		made := fmt.Sprintf("%012x", producertest.At(at).UnixMilli())
		return started(at, made[:8]+"-"+made[8:]+"-7000-8000-000000000000")
	}
	ownTurn := func(id string, at float64) []string {
		return []string{meta(at, id, fork), counted(at, 100, 100), startedAnew(at), counted(at+1, 150, 50)}
	}
	const spawn = `,"source":{"subagent":{"thread_spawn":{"parent_thread_id":"p"}}}`
	spawned := func(id string, at float64) []string {
		return []string{meta(at, id, spawn), parent[1], parent[2], counted(at+1, 150, 50)}
	}
	for name, c := range map[string]struct {
		files [][]string
		want  string
	}{
		"a repeated total":                        {[][]string{{meta(0, "p", ""), counted(1, 130, 130), counted(2, 130, 130)}}, "p:130"},
		"equal requests":                          {[][]string{{meta(0, "p", ""), counted(1, 130, 130), counted(2, 260, 130)}}, "p:260"},
		"a total that falls":                      {[][]string{{meta(0, "p", ""), counted(1, 1000, 1000), counted(2, 200, 200), counted(3, 500, 300)}}, "p:1500"},
		"a file without its head":                 {[][]string{{counted(1, 500, 30)}}, "named:30"},
		"a file and its archived copy":            {[][]string{parent, parent}, "p:100"},
		"a fork's replay":                         {[][]string{parent, child("a", 20, 5)}, "a:50 p:100"},
		"siblings that do equal work":             {[][]string{parent, child("a", 20, 5), child("b", 30, 5)}, "a:50 b:50 p:100"},
		"quick siblings":                          {[][]string{parent, child("a", 20, 1), child("b", 30, 1)}, "a:50 b:50 p:100"},
		"siblings without their parent":           {[][]string{child("a", 20, 5), child("b", 30, 5)}, "a:150 b:50"},
		"quick orphans with turn ids":             {[][]string{ownTurn("a", 20), ownTurn("b", 30)}, "a:150 b:50"},
		"a parent that catches up":                {[][]string{append(parent[:3:3], counted(60, 150, 50)), child("a", 20, 1)}, "a:50 p:150"},
		"subagents whose copies keep their times": {[][]string{parent, spawned("a", 20), spawned("b", 30)}, "p:100 a:50 b:50"},
		"such subagents without their parent":     {[][]string{spawned("a", 20), spawned("b", 30)}, "a:150 b:50"},
		"a subagent that happens to use as much":  {[][]string{parent, {meta(20, "a", spawn), counted(21, 60, 60)}}, "p:100 a:60"},
		"a copy that ends before it says": {[][]string{parent, {
			meta(20, "a", spawn+`,"subagent_history_start_ordinal":99`), counted(20, 100, 40), startedAnew(20), answered(21, "Yes"), counted(21, 107, 7),
		}}, "p:100 a:7"},
		"a fork of a fork": {[][]string{parent, child("a", 20, 5), {
			meta(40, "b", `,"forked_from_id":"a"`), counted(40, 60, 60), counted(40, 100, 40), counted(40, 150, 50), counted(45, 157, 7),
		}}, "a:50 b:7 p:100"},
		"a fork of the last turns only": {[][]string{parent, {meta(20, "a", fork), counted(20, 100, 40), counted(25, 107, 7)}}, "a:7 p:100"},
		"a fork that points at its missing parent": {[][]string{{
			meta(20, "a", fork+`,"history_base":{"thread_id":"p"}`), counted(21, 100, 40), recorded(22, "r", 7), counted(22, 107, 7),
		}}, "a:7"},
		"a replay that leaves out the records": {[][]string{
			{meta(0, "p", ""), recorded(1, "r1", 60), counted(1, 60, 60), recorded(5, "r2", 40), counted(5, 100, 40)}, child("a", 20, 5),
		}, "a:50 p:100"},
		"a compaction that the total misses": {[][]string{{
			meta(0, "p", ""), recorded(1, "r1", 130), counted(1, 130, 130), recorded(2, "r2", 9), counted(2, 130, 130),
			record(2, "compacted", `"compaction_response_id":"r2"`), counted(3, 150, 20),
		}}, "p:159"},
		"records after their totals": {[][]string{{
			meta(0, "p", ""), counted(1, 130, 130), recorded(1, "r1", 130), counted(2, 260, 130), recorded(2, "r2", 130),
		}}, "p:260"},
		"totals alone": {[][]string{{
			meta(0, "p", ""), happened(1, "token_count", `,"info":{"total_token_usage":{"input_tokens":70}}`),
			happened(2, "token_count", `,"info":{"total_token_usage":{"input_tokens":90}}`), happened(3, "token_count", `,"info":null`),
		}}, "p:90"},
		"old shapes of usage": {[][]string{{
			meta(0, "p", ""), happened(1, "token_count", `,"info":{"prompt":10,"completion":1}`),
			happened(2, "turn.completed", `,"usage":{"input_tokens":200,"output_tokens":20}`), happened(3, "turn.completed", ""),
		}}, "p:231"},
	} {
		t.Run(name, func(t *testing.T) {
			var facts [][]fact.Fact
			for _, file := range c.files {
				facts = append(facts, read(t, file...))
			}
			var got []string
			for _, session := range scene.Summarize(producertest.Assemble(t, facts...), model.TimeRange{}).Sessions {
				var sum model.Sum
				for _, usage := range session.Usage {
					sum.Add(&usage.Sum)
				}
				got = append(got, fmt.Sprint(session.Session, ":", sum.Tokens.Total()))
			}
			if got := strings.Join(got, " "); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestASessionIsDescribed(t *testing.T) {
	const usage = `{"input_tokens":100,"cached_input_tokens":20,"output_tokens":30,"reasoning_output_tokens":5}`
	session := scene.Summarize(producertest.Assemble(t, read(t,
		meta(0, "s", `,"git":{"branch":"fix"}`), started(1, "t"), record(1, "turn_context", `"model":"m","effort":"high"`),
		happened(1, "thread_settings_applied", `,"thread_settings":{"service_tier":"priority"}`), asked(1, "Go"),
		happened(2, "thread_name_updated", `,"thread_name":"Mend the till"`), answered(3, "Done."),
		happened(3, "token_count", `,"info":{"total_token_usage":`+usage+`,"last_token_usage":`+usage+`}`),
	)), model.TimeRange{}).Sessions[0]
	if got, want := session.Usage[0].Tokens, (model.Tokens{Input: 80, CacheRead: 20, Output: 30, Reasoning: 5}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	got := fmt.Sprintln(session.Agent, session.Workspace, session.Branch, session.Title, session.Tier, session.Context, session.Window, session.Doing)
	if want := "codex · m · high /shop fix Mend the till priority 100 9000 Done.\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTurnsEndAsTheyDid(t *testing.T) {
	producertest.Outline(t, producertest.Assemble(t, read(t,
		meta(0, "s", ""), started(1, "t1"), asked(1, "One"), asked(2, "Steer"), answered(3, "Yes"), counted(3, 5, 5), completed(4, "t1"),
		started(5, "compact"), answered(6, "Summary"), counted(6, 8, 3), record(7, "compacted", `"message":"Summary"`), completed(7, "compact"),
		started(8, "t2"), asked(8, "Two"), happened(9, "turn_aborted", `,"turn_id":"t2"`),
		started(10, "t3"), asked(10, "Three"), happened(11, "error", `,"message":"Over quota"`), completed(11, "t3"),
		started(12, "t4"), asked(12, "Killed"), called(13, "c", "exec_command", `{"cmd":"make"}`),
		started(20, "t5"), asked(20, "Open"),
	)), `
		session s
		  turn 1..4 One
		    request 1..3 5/0/0/0
		    event 2..2 prompt Steer
		  no turn 5..7
		    request 5..6 3/0/0/0 compaction
		    event 7..7 compacted
		  turn 8..9 interrupted Two
		  turn 10..11 failed Three
		    request 11..11 failed
		  turn 12..13 interrupted Killed
		    tool 13.. exec_command make
		  turn 20.. Open`)
}

func TestOldTurnsAreKnownByTheirPrompts(t *testing.T) {
	history := func(at ...float64) []string {
		return []string{
			asked(at[0], "One"), called(at[1], "c", "shell", `{"command":["sh","-c","false"]}`),
			returned(at[2], "c", `{"output":"","metadata":{"exit_code":1}}`), counted(at[2], 5, 5), answered(at[3], "No"), counted(at[3], 12, 7),
		}
	}
	fork := append(history(20, 20, 20, 20), asked(30, "One"), answered(31, "Still no"), counted(31, 20, 8))
	producertest.Outline(t, producertest.Assemble(t,
		read(t, append([]string{meta(0, "p", "")}, history(1, 2, 3, 4)...)...),
		read(t, append([]string{meta(20, "q", `,"forked_from_id":"p"`)}, fork...)...),
	), `
		session p
		  turn 1..4 One
		    request 1..2 5/0/0/0
		    tool 2..3 shell false failed
		    request 3..4 7/0/0/0
		session q
		  turn 30..31 One
		    request 30..31 8/0/0/0`)
}

func TestCallsFillTheAgentTree(t *testing.T) {
	producertest.Outline(t, producertest.Assemble(t, read(t,
		meta(0, "s", ""), started(1, "t"), asked(1, "Go"),
		called(2, "a", "update_plan", `{"plan":[{"step":"Look","status":"in_progress"}]}`), returned(2, "a", "Plan updated"),
		called(3, "b", "exec_command", `{"cmd":"serve"}`), returned(4, "b", "Chunk ID: 1\nProcess running with session ID 7\nOutput:\n"),
		happened(5, "exec_command_end", `,"call_id":"b","process_id":"7","exit_code":2`),
		called(6, "c", "request_user_input", `{"questions":[{"question":"Which?"}]}`), returned(9, "c", "{}"),
		called(10, "d", "send_message", `{"target":"/root/gone","message":"Hello"}`), returned(11, "d", "no such agent"),
		called(12, "e", "exec", "run()"),
		happened(14, "item_completed", fmt.Sprintf(`,"item":{"type":"CommandExecution","id":"exec-1","command":["sh","-c","make"],"exit_code":1},"started_at_ms":%d`, producertest.At(13).UnixMilli())),
		returned(15, "e", "Script completed\nWall time 3 seconds\nOutput:\n"),
		called(16, "f", "mcp__till__open", "{}"), happened(17, "mcp_tool_call_end", `,"call_id":"f","result":{"Ok":{"isError":true}}`), returned(17, "f", "shut"),
	)), `
		session s
		  turn 1.. Go
		    tool 2..2 update_plan
		    todos 2.. [{"text":"Look","status":"running"}]
		    tool 3..4 exec_command serve
		    task 4.. shell serve running
		    task 5.. failed
		    tool 6..9 request_user_input
		    wait 6..9 request_user_input Which?
		    tool 10..11 send_message /root/gone failed
		    message 11.. > gone Hello failed
		    tool 12..15 exec run() failed
		    step 13..14 exec_command make failed
		    tool 16..17 mcp__till__open failed`)
}

func TestASubagentSkipsItsCopyOfTheParent(t *testing.T) {
	mail := func(at float64, from, to, text string) string {
		return record(at, "response_item", fmt.Sprintf(`"type":"agent_message","author":%q,"recipient":%q,"content":[{"text":%q}]`, from, to, text))
	}
	parent := read(t,
		meta(0, "p", ""), started(1, "t"), asked(1, "Audit"), called(2, "c", "spawn_agent", `{"task_name":"scout"}`),
		happened(3, "item_completed", `,"item":{"type":"SubAgentActivity","id":"c","kind":"started","agent_thread_id":"k"}`), returned(3, "c", "{}"),
		mail(8, "/root/scout", "/root", "Message Type: FINAL_ANSWER\nPayload:\nNone."), completed(9, "t"))
	child := read(t,
		meta(3, "k", `,"session_id":"p","forked_from_id":"p","subagent_history_start_ordinal":5,`+
			`"source":{"subagent":{"thread_spawn":{"parent_thread_id":"p","agent_role":"explorer"}}}`),
		meta(3, "p", ""), started(3, "t"), called(3, "c", "spawn_agent", "{}"), happened(3, "turn_aborted", `,"turn_id":"t"`),
		started(4, "u"), mail(4, "/root", "/root/scout", "Message Type: NEW_TASK\nPayload:\nLook."), recorded(6, "r", 9), counted(6, 9, 9), completed(7, "u"))
	producertest.Outline(t, producertest.Assemble(t, parent, child), `
		session p
		  turn 1..9 Audit
		    tool 2..3 spawn_agent scout
		    message 8.. scout > root None.
		subagent k explorer of p by call
		  turn 4..7 Look.
		    request 4..6 9/0/0/0`)
}

func TestACompactionIsBilledToTheModelThatItWasSentTo(t *testing.T) {
	producertest.Outline(t, producertest.Assemble(t, read(t,
		meta(0, "s", ""), started(1, "t"), record(2, "token_usage_record", `"response_id":"r","model":"new","usage":{"input_tokens":9}`),
		record(2, "compacted", `"compaction_response_id":"r","resume_metadata":{"previous_turn_settings":{"model":"old","comp_hash":"1"}}`),
		record(3, "turn_context", `"model":"new","comp_hash":"2"`), asked(3, "Go"), counted(4, 5, 5), completed(5, "t"),
	)), `
		session s
		  turn 1..5 Go
		    request 1..2 old 9/0/0/0 compaction
		    event 2..2 compacted
		    request 3..4 new 5/0/0/0`)
}

func BenchmarkRollout(b *testing.B) {
	text := strings.Repeat("a line of some file or other, as a tool would print it\n", 60)
	lines := []string{
		record(1, "response_item", fmt.Sprintf(`"type":"reasoning","summary":[],"encrypted_content":%q`, strings.Repeat("x", 1500))),
		answered(1, "Reading."), called(1, "c", "exec_command", `{"cmd":"cat notes.txt"}`), counted(1, 5, 5),
		happened(2, "exec_command_end", fmt.Sprintf(`,"call_id":"c","aggregated_output":%q,"exit_code":0`, text)),
		returned(2, "c", "Process exited with code 0\nOutput:\n"+text), counted(2, 9, 4),
	}
	producertest.Benchmark(b, codex.Producer.Sources[0], lines...)
}

func TestReusedIDsKeepWorkApartAndCopiesTogether(t *testing.T) {
	for _, id := range []string{"0", "4f9Kq2Lx7Zp1Vb8Nc3Md6Hs"} {
		history := func(at ...float64) []string {
			return []string{
				started(at[0], "t"), asked(at[0], "Go"),
				called(at[1], "c"+id, "exec_command", `{"cmd":"make"}`), recorded(at[1], "r"+id, 5), returned(at[2], "c"+id, "Exit code: 1"),
				called(at[3], "c"+id, "exec_command", `{"cmd":"make"}`), recorded(at[3], "r"+id, 5), recorded(at[3], "r"+id, 5),
				returned(at[4], "c"+id, "Exit code: 0"), completed(at[4], "t"),
			}
		}
		parent := read(t, append([]string{meta(0, "p", "")}, history(1, 2, 3, 4, 5)...)...)
		fork := read(t, slices.Concat([]string{meta(20, "q", `,"forked_from_id":"p"`)}, history(20, 20, 20, 20, 20), []string{
			started(30, "u"), asked(30, "Again"), called(31, "c"+id, "exec_command", `{"cmd":"make"}`), recorded(31, "r"+id, 5),
		})...)
		producertest.Outline(t, producertest.Assemble(t, parent, fork), `
			session p
			  turn 1..5 Go
			    request 1..2 5/0/0/0
			    tool 2..3 exec_command make failed
			    request 3..4 5/0/0/0
			    tool 4..5 exec_command make
			session q
			  turn 30.. Again
			    request 30..31 5/0/0/0
			    tool 31.. exec_command make`)
	}
}

func TestAPlanWaitsForApproval(t *testing.T) {
	e := emitterOf(t, "codex_cli_rs", "rust")
	e.Span(t, "session_task.turn", 1, 3, 1, 0, "thread.id=s-1", "turn.id=t")
	proposal := []string{
		started(1, "t"), asked(1, "Plan"),
		happened(2, "item_completed", `,"item":{"type":"Plan","text":"# Mend the till\n1. Open it"}`), completed(3, "t"),
	}
	leftPlanMode := happened(8, "thread_settings_applied", `,"thread_settings":{"collaboration_mode":{"mode":"default"}}`)
	for _, c := range []struct {
		meta  string
		after []string
		want  string
	}{
		{"", nil, "turn 1.. Plan\n    wait 3.. plan Mend the till"},
		{"", []string{started(9, "u"), asked(9, "Do it")}, "turn 1..9 Plan\n    wait 3..9 plan Mend the till\n  turn 9.. Do it"},
		{"", []string{leftPlanMode}, "turn 1..8 Plan\n    wait 3..8 plan Mend the till"},
		{"", []string{started(90000, "u"), asked(90000, "Hello")}, "turn 1..3 Plan\n    wait 3..3 plan Mend the till\n  turn 90000.. Hello"},
		{`,"source":"exec"`, nil, "turn 1..3 Plan"},
	} {
		rollout := read(t, slices.Concat([]string{meta(0, "s-1", c.meta)}, proposal, c.after)...)
		producertest.Outline(t, producertest.Assemble(t, rollout), "\nsession s-1\n  "+c.want)
		producertest.Outline(t, producertest.Assemble(t, rollout, e.Facts), "\nsession s-1\n  "+c.want)
	}
}

func TestOnlyWhatFollowsAnImportIsWork(t *testing.T) {
	const imported = "external-import-turn-1"
	producertest.Outline(t, producertest.Assemble(t, read(t,
		meta(0, "s", ""), started(0, imported), asked(0, "Old"), answered(0, "Older"), counted(0, 900, 900), completed(0, imported),
		started(5, "t"), asked(5, "New"), happened(6, "token_count", `,"info":{"total_token_usage":{"input_tokens":970}}`), completed(7, "t"),
	)), `
		session s
		  turn 5..7 New
		    request 5..6 70/0/0/0`)
}
