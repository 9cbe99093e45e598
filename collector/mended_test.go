package collector_test

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

// stated is a fact of the session "a", as the readers stated it that took every id for unique.
func stated(kind fact.Kind, key string, start, end float64, output int64) fact.Fact {
	f := fact.Fact{
		Kind: kind, Source: fact.FromTranscript, Confidence: fact.Stated, Key: key, Session: "a",
		Start: hmztest.At(start).UnixNano(), End: hmztest.At(end).UnixNano(),
	}
	if kind == fact.Request {
		f.SetUsage(model.Tokens{Input: 10, Output: output})
	}
	return f
}

func relayed(session string, at float64, block string, output int) string {
	return fmt.Sprintf(`{"type":"assistant","sessionId":%q,"timestamp":%q,"message":{"id":"relay","model":"m","content":[%s],`+
		`"stop_reason":"tool_use","usage":{"input_tokens":10,"output_tokens":%d}}}`, session, hmztest.Stamp(at), block, output)
}

func relayedResult(at float64) string {
	return fmt.Sprintf(`{"type":"user","sessionId":"a","timestamp":%q,`+
		`"message":{"content":[{"type":"tool_result","tool_use_id":"Bash:0"}]}}`, hmztest.Stamp(at))
}

func codexEvent(at float64, payload string) string {
	return fmt.Sprintf(`{"timestamp":%q,"type":"event_msg","payload":{%s}}`, hmztest.Stamp(at), payload)
}

func TestAStoreOfTheOldReadersGivesTheMendedTotals(t *testing.T) {
	const call = `{"type":"tool_use","id":"Bash:0","name":"Bash","input":{}}`
	const rollout = ".codex/sessions/rollout-2026-03-01T12-00-00-a.jsonl"
	gatewayLines := []string{prompt(0, "Go."), relayed("a", 1, call, 1), relayedResult(2), relayed("a", 3, call, 20), relayedResult(4)}
	gatewayFacts := []fact.Fact{
		stated(fact.Turn, "old turn", 0, 0, 0),
		stated(fact.Request, "relay", 0, 1, 1), stated(fact.Tool, "Bash:0", 1, 2, 0),
		stated(fact.Request, "relay", 0, 3, 20), stated(fact.Tool, "Bash:0", 3, 4, 0),
	}
	for _, c := range []struct {
		name, path string
		lines      []string
		old        []fact.Fact
		change     func(m *hmztest.Machine, path string)
		want       string
	}{
		{
			name: "reused ids", path: transcript, lines: gatewayLines, old: gatewayFacts,
			want: "1 turns, 2 requests, 2 calls, 21 out",
		},
		{
			name: "reused ids in a file that has grown, and in telemetry", path: transcript, lines: gatewayLines, old: gatewayFacts,
			change: func(m *hmztest.Machine, _ string) {
				m.Append(transcript, relayed("a", 5, "", 300)+"\n")
				for _, end := range []float64{2, 4} {
					m.Log(hmztest.Attrs{"session.id": "a"}, hmztest.Span{}, "claude_code.tool_result", end,
						hmztest.Attrs{"tool_name": "Bash", "tool_use_id": "Bash:0", "duration_ms": 900})
				}
			},
			want: "1 turns, 3 requests, 2 calls, 321 out",
		},
		{
			name: "a fork whose original is gone", path: transcript, lines: []string{relayed("a", 1, call, 1)},
			old: gatewayFacts[1:3],
			change: func(m *hmztest.Machine, path string) {
				must(t, os.Remove(path))
				m.Write(".claude/projects/-shop/b.jsonl", `{"requestSessionId":"a",`+relayed("b", 1, call, 1)[1:])
			},
			want: "0 turns, 1 requests, 1 calls, 1 out",
		},
		{
			name: "a session that Codex imported", path: rollout,
			lines: []string{
				codexEvent(0, `"type":"task_started","turn_id":"external-import-turn-1"`), codexEvent(0, `"type":"user_message","message":"Old"`),
				codexEvent(5, `"type":"task_started","turn_id":"t"`), codexEvent(5, `"type":"user_message","message":"New"`),
			},
			old:  []fact.Fact{stated(fact.Turn, "external-import-turn-1", 0, 1, 0), stated(fact.Request, "copy", 0, 1, 0), stated(fact.Turn, "t", 5, 6, 0)},
			want: "1 turns, 0 requests, 0 calls, 0 out",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := hmztest.New(t)
			path := m.Write(c.path, c.lines...)
			m.Import()
			asOlderReader(t, m, 0, func(block *storage.Block, _ *storage.Cursor) {
				old := slices.Clone(c.old)
				for i := range old {
					old[i].Reader = block.Source.Reader
					old[i].Version = block.Source.Version
				}
				*block = storage.From(block.Source, storage.Pack(old))[0]
			})
			m.Status() // The old facts have rows.

			if c.change != nil {
				c.change(m, path)
			}
			m.Import()
			totals := m.Status().Totals
			got := fmt.Sprintf("%d turns, %d requests, %d calls, %d out", totals.Turns, totals.Requests, totals.ToolCalls, totals.Tokens.Output)
			if got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}
