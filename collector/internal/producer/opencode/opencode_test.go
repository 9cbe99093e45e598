package opencode_test

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/producer/opencode"
	"github.com/hmz/hmz/collector/internal/producertest"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

var readDatabase = opencode.Producer.Sources[0].ReadDatabase

// A database is written as opencode would, and read as the collector would.
type database struct {
	*sql.DB
	t          *testing.T
	path       string
	checkpoint int64
	facts      []fact.Fact
}

const version1 = `
		CREATE TABLE session (id TEXT PRIMARY KEY, parent_id, directory, title, time_created, time_updated);
		CREATE TABLE message (id TEXT PRIMARY KEY, session_id, time_created, time_updated, data);
		CREATE TABLE part (id TEXT PRIMARY KEY, message_id, time_created, time_updated, data);`

func newDatabase(t *testing.T) *database {
	return newDatabaseAt(t, filepath.Join(t.TempDir(), "open #code 100%.db"), version1)
}

func newDatabaseAt(t *testing.T, path, schema string) *database {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	db, err := sql.Open("sqlite", path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	d := &database{DB: db, t: t, path: path}
	d.run(`PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;` + schema)
	return d
}

func ms(second float64) int64 { return producertest.At(second).UnixMilli() }

func (d *database) run(statement string, values ...any) {
	d.t.Helper()
	if _, err := d.Exec(statement, values...); err != nil {
		d.t.Fatal(err)
	}
}

func (d *database) session(at float64, id string, parent any) {
	d.run(`INSERT INTO session VALUES (?1, ?2, '/shop', 'Title', ?3, ?3)`, id, parent, ms(at))
}

func (d *database) message(created, updated float64, session, id, data string) {
	d.run(`REPLACE INTO message VALUES (?, ?, ?, ?, ?)`, id, session, ms(created), ms(updated), data)
}

func (d *database) part(at float64, message, id, data string) {
	d.run(`REPLACE INTO part VALUES (?1, ?2, ?3, ?3, ?4)`, message+id, message, ms(at), data)
}

func (d *database) prompt(at float64, session, id, text string) {
	d.message(at, at, session, id, `{"role":"user"}`)
	d.part(at, id, "", fmt.Sprintf(`{"type":"text","text":%q}`, text))
}

func (d *database) answer(start, end float64, session, id, more string) {
	d.message(start, end, session, id, fmt.Sprintf(`{"role":"assistant","modelID":"m","time":{"completed":%d},%s}`, ms(end), more))
}

func (d *database) call(start, end float64, message, name, state string) {
	d.part(end, message, name, fmt.Sprintf(`{"type":"tool","tool":%q,"callID":"call_0","state":{"time":{"start":%d,"end":%d},%s}}`, name, ms(start), ms(end), state))
}

// read reads what has changed, and returns all that has been read.
func (d *database) read() []fact.Fact {
	d.t.Helper()
	var batch emit.Batch
	checkpoint, err := readDatabase(d.t.Context(), d.path, d.checkpoint, batch.Writer(fact.FromTranscript),
		func() error { return batch.Rejection })
	if err != nil {
		d.t.Fatal(err)
	}
	d.checkpoint = checkpoint
	batch.TakeNotes(0)
	d.facts = append(d.facts, batch.Facts...)
	return d.facts
}

const (
	usage = `"tokens":{"input":5,"output":2,"reasoning":1,"cache":{"read":20,"write":10},"total":38}`
	calls = usage + `,"finish":"tool-calls"`
	stops = usage + `,"finish":"stop"`
)

func TestAForkIsNotBilledForItsCopies(t *testing.T) {
	d := newDatabase(t)
	d.session(0, "a", nil)
	d.session(10, "b", nil)
	for _, session := range []string{"a", "b"} {
		d.prompt(1, session, session+"1", "One")
		d.answer(2, 5, session, session+"2", calls)
		d.call(3, 4, session+"2", "bash", `"status":"completed","input":{"command":"make"},"metadata":{"exit":3}`)
		d.answer(5, 6, session, session+"3", stops)
	}
	d.prompt(11, "b", "b4", "Two")
	d.answer(12, 13, "b", "b5", stops)
	producertest.Outline(t, producertest.Assemble(t, d.read()), `
		session a
		  turn 1..6 One
		    request 2..3 m 5/20/10/3
		    tool 3..4 bash make failed
		    request 5..6 m 5/20/10/3
		session b
		  turn 11..13 Two
		    request 12..13 m 5/20/10/3`)
}

func TestADatabaseIsFollowedAsItIsWritten(t *testing.T) {
	d := newDatabase(t)
	d.session(0, "s", nil)
	d.prompt(1, "s", "u", "Go")
	d.message(2, 2, "s", "r", `{"role":"assistant","modelID":"m","tokens":{"input":0,"output":0}}`)
	d.session(30, "other", nil)
	d.read()
	d.part(40, "r", "question", `{"type":"tool","tool":"question","state":{"status":"running","input":{"questions":[{"question":"Which?"}]}}}`)
	producertest.Outline(t, producertest.Assemble(t, d.read()), `
		session s
		  turn 1.. Go
		    request 2.. m
		    tool 40.. question
		    wait 40.. question Which?`)
	d.call(40, 50, "r", "question", `"status":"completed"`)
	d.call(51, 52, "r", "todowrite", `"status":"completed","input":{"todos":[{"content":"Look","status":"completed"}]}`)
	d.answer(2, 53, "s", "r", calls)
	d.answer(60, 61, "s", "compact", stops+`,"summary":true`)
	d.message(62, 62, "s", "nudge", `{"role":"user"}`)
	d.part(62, "nudge", "", `{"type":"text","text":"Continue","synthetic":true}`)
	d.answer(63, 70, "s", "last", `"parentID":"u","error":{"name":"MessageAbortedError"}`)
	before := len(d.read())
	producertest.Outline(t, producertest.Assemble(t, d.facts), `
		session s
		  turn 1..70 interrupted Go
		    request 2..40 m 5/20/10/3
		    tool 40..50 question
		    wait 40..50 question Which?
		    tool 51..52 todowrite
		    todos 52.. [{"text":"Look","status":"done"}]
		    request 60..61 m 5/20/10/3 compaction
		    request 63..70 m`)
	if slices.ContainsFunc(d.read()[before:], func(f fact.Fact) bool { return f.Kind == fact.Tool }) {
		t.Error("old rows were read again")
	}
}

func TestTelemetryAndDatabaseTellOneStory(t *testing.T) {
	const task = `{"description":"Look","subagent_type":"explore"}`
	e := producertest.Emitter{Dialect: opencode.Producer.Dialect, Scope: "opencode"}
	stream := func(start, end float64, id int, session, finish string, more ...string) {
		e.Span(t, "ai.streamText.doStream", start, end, id, 99, append(more, "session.id="+session, "ai.model.id=m", "ai.response.finishReason="+finish,
			"ai.usage.inputTokens=35", "ai.usage.cachedInputTokens=20", "ai.usage.inputTokenDetails.cacheWriteTokens=10", "ai.usage.outputTokens=3")...)
	}
	e.Log(t, 1, 1, []string{"loop", `{"session.id":"s","step":0}`})
	stream(1.25, 1.5, 2, "s", "stop", `ai.prompt.messages=[{"content":"Generate a title for this conversation:"}]`)
	stream(2, 6, 3, "s", "tool-calls")
	e.Span(t, "ai.toolCall", 3, 6, 4, 3, "session.id=s", "ai.toolCall.name=task", "ai.toolCall.args="+task)
	e.Span(t, "Tool.execute", 3, 6, 5, 99, "session.id=s", "tool.name=task")
	e.Span(t, "ai.streamText", 2, 6, 6, 99, "session.id=s", "ai.usage.inputTokens=35")
	e.Log(t, 3.5, 7, []string{"loop", `{"session.id":"k","step":0}`})
	e.Log(t, 4, 8, []string{"stream", `{"session.id":"k","agent":"explore","mode":"subagent"}`})
	stream(4, 5, 9, "k", "stop", "ai.request.headers.x-opencode-parent-session-id=s")
	e.Log(t, 5, 7, []string{"exiting loop", `{"session.id":"k"}`})
	e.Log(t, 6, 1, []string{"loop", `{"session.id":"s","step":1}`}) // The rest is lost as the process exits.
	producertest.Outline(t, producertest.Assemble(t, e.Facts), `
		session s
		  turn 1..
		    request 1.25..1.5 m 5/20/10/3 title
		    request 2..3 m 5/20/10/3
		    tool 3..6 task Look
		subagent k explore of s by call
		  turn 3.5..5
		    request 4..5 m 5/20/10/3`)

	d := newDatabase(t)
	d.session(0, "s", nil)
	d.prompt(1, "s", "u", "Go")
	d.answer(2, 6, "s", "r1", calls)
	d.call(3, 6, "r1", "task", `"status":"completed","input":`+task+`,"metadata":{"sessionId":"k"}`)
	d.answer(6, 7, "s", "r2", stops)
	d.session(3, "k", "s")
	d.prompt(3.5, "k", "v", "Look")
	d.answer(4, 5, "k", "r3", stops)
	producertest.Outline(t, producertest.Assemble(t, e.Facts, d.read()), `
		session s
		  turn 1..7 Go
		    request 1.25..1.5 m 5/20/10/3 title
		    request 2..3 m 5/20/10/3
		    tool 3..6 task Look
		    request 6..7 m 5/20/10/3
		subagent k explore of s by call
		  turn 3.5..5 Look
		    request 4..5 m 5/20/10/3`)
}

func TestTheTotalTellsWhetherOutputHoldsReasoning(t *testing.T) {
	for total, want := range map[int]int64{15: 10, 19: 14} {
		d := newDatabase(t)
		d.session(0, "s", nil)
		d.answer(1, 2, "s", "r", fmt.Sprintf(`"tokens":{"input":5,"output":10,"reasoning":4,"total":%d}`, total))
		f := d.read()[1]
		if f.Tokens.Output != want {
			t.Errorf("total %d: output is %d, want %d", total, f.Tokens.Output, want)
		}
	}
}

func TestEachStepOfAnOldMessageIsARequest(t *testing.T) {
	d := newDatabase(t)
	d.session(0, "s", nil)
	d.prompt(1, "s", "u", "Go")
	d.answer(2, 5, "s", "r", stops)
	d.part(3, "r", "1", `{"type":"step-finish","tokens":{"input":7}}`)
	d.part(5, "r", "2", `{"type":"step-finish",`+usage+`}`)
	producertest.Outline(t, producertest.Assemble(t, d.read()), `
		session s
		  turn 1..5 Go
		    request 2..3 m 7/0/0/0
		    request 3..5 m 5/20/10/3`)
}

func TestNothingIsLeftBesideAClosedDatabase(t *testing.T) {
	d := newDatabase(t)
	d.session(0, "s", nil)
	if err := d.Close(); err != nil {
		t.Fatal(err)
	}
	facts := d.read()
	if files, _ := os.ReadDir(filepath.Dir(d.path)); len(files) != 1 || len(facts) != 1 {
		t.Errorf("%d facts, and the files %v", len(facts), files)
	}
}

func TestAnotherProgramsDatabaseIsForeign(t *testing.T) {
	d := newDatabase(t)
	d.run(`DROP TABLE part`)
	if _, err := readDatabase(t.Context(), d.path, 0, emit.Writer{}, nil); !errors.Is(err, producer.ErrForeign) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyNewRowsAreStoredAndDeletedOnesStay(t *testing.T) {
	m := hmztest.New(t)
	d := newDatabase(t)
	d.session(0, "s", nil)
	d.answer(1, 2, "s", "first", stops)
	stored := func() (count int) {
		m.Import(d.path)
		tree, err := m.Store.Tree(t.Context(), storage.IDOf("s"), storage.MetadataOnly)
		facts, damage := storage.Unpack(nil, tree.Blocks)
		if err != nil || damage != nil {
			t.Fatal(err, damage)
		}
		return len(facts)
	}
	before := stored()
	for i := range 3 {
		d.run(fmt.Sprint("PRAGMA user_version = ", i+1))
		if after := stored(); after != before {
			t.Errorf("a change that adds no row took %d facts to %d", before, after)
		}
	}
	d.run("DELETE FROM message")
	d.answer(3, 4, "s", "second", stops)
	stored()
	if output := m.Status().Totals.Tokens.Output; output != 6 {
		t.Errorf("the output is %d, want 6", output)
	}
}

func TestHomes(t *testing.T) { producertest.CheckHomes(t) }
