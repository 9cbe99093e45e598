package pi_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/hmz/hmz/collector/internal/producertest"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

// An agent's database is written as OpenClaw would.
type agent struct {
	t    *testing.T
	db   *sql.DB
	rows int
}

func newAgent(t *testing.T, m *hmztest.Machine, name string) *agent {
	folder := filepath.Join(m.UserHome, ".openclaw", "agents", name, "agent")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	db, err := sql.Open("sqlite", filepath.Join(folder, "openclaw-agent.sqlite"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	a := &agent{t: t, db: db}
	a.run(`PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
		CREATE TABLE auth_profile_store (store_json);
		INSERT INTO auth_profile_store VALUES ('{"usage":{"input":1}}'); -- A look at this would make a floor.
		CREATE TABLE schema_meta (app_version);
		INSERT INTO schema_meta VALUES ('2026.9.6');
		CREATE TABLE session_windows (session_id, session_key, spawned_by, reason, created_at, updated_at);
		CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd, created_at)`)
	return a
}

func (a *agent) run(statement string, values ...any) {
	a.t.Helper()
	if _, err := a.db.Exec(statement, values...); err != nil {
		a.t.Fatal(err)
	}
}

func ms(second float64) int64 { return producertest.At(second).UnixMilli() }

func header(at float64, session string) string {
	return fmt.Sprintf(`{"type":"session","id":%q,"timestamp":%d,"cwd":"/shop"}`, session, ms(at))
}

func entry(at float64, fields string) string {
	return fmt.Sprintf(`{"id":"e%g","timestamp":%d,%s}`, at, ms(at), fields)
}

func prompt(at float64) string {
	return entry(at, fmt.Sprintf(`"type":"message","message":{"role":"user","content":"Go.","timestamp":%d}`, ms(at)))
}

func answer(at float64, output int) string {
	const message = `"type":"message","message":{"role":"assistant","model":"claude-sonnet-4-5","stopReason":"stop",`
	return entry(at, fmt.Sprintf(message+`"timestamp":%d,"usage":{"input":5,"output":%d}}`, ms(at-1), output))
}

func (a *agent) window(at float64, session, key string, spawner any) {
	a.run(`INSERT INTO session_windows VALUES (?1, ?2, ?3, NULL, ?4, ?4)`, session, key, spawner, ms(at))
	a.add(at, session, header(at, session))
}

func compress(text string) []byte { return zstd.EncodeTo(nil, []byte(text)) }

// add appends entries to a session, every other one compressed.
func (a *agent) add(at float64, session string, events ...string) {
	for _, event := range events {
		a.rows++
		values := []any{session, a.rows, event, nil, ms(at)}
		if a.rows%2 == 0 {
			values[2], values[3] = nil, compress(event)
		}
		a.run(`INSERT INTO transcript_events VALUES (?, ?, ?, ?, ?)`, values...)
	}
	a.run(`UPDATE session_windows SET updated_at = ? WHERE session_id = ?`, ms(at), session)
}

// totals imports what is new, and describes all that is stored.
func totals(m *hmztest.Machine) string {
	m.Import()
	all := m.Status().Totals
	return fmt.Sprintf("%d sessions, %d subagents, %d turns, output %d, floor %t",
		all.Sessions, all.Subagents, all.Turns, all.Tokens.Output, all.IsFloor)
}

func expect(t *testing.T, m *hmztest.Machine, want string) {
	t.Helper()
	if got := totals(m); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnUpdateOfALongSessionReadsOnlyItsEnd(t *testing.T) {
	m := hmztest.New(t)
	a := newAgent(t, m, "main")
	a.window(0, "s", "agent:main:main", nil)
	for i := range 200 {
		at := float64(100 * (i + 1))
		a.add(at, "s", prompt(at), answer(at+2, 1))
	}
	expect(t, m, "1 sessions, 0 subagents, 200 turns, output 200, floor false")

	a.run(`UPDATE transcript_events SET event_json = ?, event_zstd = NULL WHERE seq = 3`, answer(102, 5000))
	a.add(30000, "s", prompt(30000))
	expect(t, m, "1 sessions, 0 subagents, 201 turns, output 200, floor false")
	a.add(30500, "s", answer(30500, 30))
	expect(t, m, "1 sessions, 0 subagents, 201 turns, output 230, floor false")

	// A rewrite repeats the last response under a new id and time.
	copied := strings.Replace(answer(30500, 30), fmt.Sprintf(`"e30500","timestamp":%d`, ms(30500)),
		fmt.Sprintf(`"copy","parentId":"e30000","timestamp":%d`, ms(31000)), 1)
	a.add(31000, "s", copied)
	expect(t, m, "1 sessions, 0 subagents, 201 turns, output 230, floor false")
}

func TestASubagentMayBeAnotherAgents(t *testing.T) {
	m := hmztest.New(t)
	main := newAgent(t, m, "main")
	main.window(0, "parent", "agent:main:main", nil)
	main.add(1, "parent", prompt(1), answer(3, 1))
	main.window(50, "after-reset", "agent:main:main", nil)
	coder := newAgent(t, m, "coder")
	coder.window(40, "child", "agent:coder:subagent:1", "agent:main:main")
	coder.add(41, "child", prompt(41), answer(43, 20))

	expect(t, m, "1 sessions, 1 subagents, 1 turns, output 21, floor false")
	if got := m.Status("session", "parent").Totals.Tokens.Output; got != 21 {
		t.Errorf("the parent's output is %d, want 21", got)
	}
}

func TestASessionCountsOnceWhereverItIsKept(t *testing.T) {
	m := hmztest.New(t)
	a := newAgent(t, m, "main")
	a.window(0, "s", "agent:main:main", nil)
	a.add(1, "s", prompt(1), answer(3, 1))
	lines := func(at float64, session string, output int) string {
		return strings.Join([]string{header(at, session), prompt(at + 1), answer(at+3, output)}, "\n")
	}
	m.Write(".openclaw/agents/main/sessions/s.jsonl", lines(0, "s", 1))

	var rows strings.Builder
	for line := range strings.SplitSeq(lines(20, "cold", 300), "\n") {
		fmt.Fprintf(&rows, `{"kind":"event","row":{"event_json":%q}}`+"\n", line)
	}
	a.run(`CREATE TABLE session_transcript_archives (archive_blob, encoding, published_at, created_at);
		CREATE TABLE session_transcript_cold_archives (archive_blob, storage, archived_at)`)
	a.run(`INSERT INTO session_transcript_archives VALUES (?, 'identity', NULL, 1)`, []byte(lines(10, "deleted", 20)))
	a.run(`INSERT INTO session_transcript_cold_archives VALUES (?, 'sqlite', 1)`, compress(rows.String()))
	expect(t, m, "3 sessions, 0 subagents, 3 turns, output 321, floor false")
}

func TestSpendThatIsNotCountedMakesAFloor(t *testing.T) {
	for name, spoil := range map[string]func(a *agent){
		"a new kind of entry": func(a *agent) {
			a.add(4, "s", entry(4, `"type":"dream","usage":{"input":9,"output":9}`))
		},
		"a damaged entry": func(a *agent) {
			a.run(`INSERT INTO transcript_events VALUES ('s', 99, NULL, x'0102', ?)`, ms(4))
		},
		"a session of Claude Code that has no file": func(a *agent) {
			a.run(`CREATE TABLE session_nodes (entry_json, updated_at)`)
			a.run(`INSERT INTO session_nodes VALUES ('{"cliSessionIds":{"claude-cli":"c"}}', ?)`, ms(4))
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := hmztest.New(t)
			a := newAgent(t, m, "main")
			a.window(0, "s", "agent:main:main", nil)
			a.add(1, "s", prompt(1), answer(3, 1))
			spoil(a)
			if got := totals(m); !strings.HasSuffix(got, "output 1, floor true") {
				t.Errorf("got %s", got)
			}
		})
	}
}
