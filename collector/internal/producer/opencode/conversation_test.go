package opencode_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hmz/hmz/collector/internal/producertest"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

const (
	rowsOfVersion2 = `
		CREATE TABLE session_message (id TEXT PRIMARY KEY, session_id, type, seq, time_created, time_updated, data);`
	version2 = rowsOfVersion2 + `
		CREATE TABLE session_part (message_id, ordinal, data);
		CREATE TABLE session_v2 (id TEXT PRIMARY KEY, parent_id, directory, title, time_created, time_updated,
			cost DEFAULT 0, tokens_input DEFAULT 0, tokens_output DEFAULT 0, tokens_reasoning DEFAULT 0,
			tokens_cache_read DEFAULT 0, tokens_cache_write DEFAULT 0);`
)

func newVersion2(t *testing.T) *database {
	return newDatabaseAt(t, filepath.Join(t.TempDir(), "opencode.db"), version2)
}

func (d *database) session2(at float64, id string, parent any) {
	d.run(`INSERT INTO session_v2 (id, parent_id, directory, time_created, time_updated) VALUES (?1, ?2, '/shop', ?3, ?3)`,
		id, parent, ms(at))
}

// row writes a row, whose id is its session and when it began.
func (d *database) row(created, updated float64, session, kind, fields string) {
	d.run(`REPLACE INTO session_message VALUES (?1, ?2, ?3, ?4, ?4, ?5, ?6)`,
		fmt.Sprint(session, created), session, kind, ms(created), ms(updated), "{"+fields+"}")
}

func (d *database) say(at float64, session, text string) {
	d.row(at, at, session, "user", fmt.Sprintf(`"text":%q`, text))
}

func (d *database) idle(at float64, session, outcome string) {
	d.row(at, at, session, "idle", fmt.Sprintf(`"outcome":%q`, outcome))
}

const spent = `"model":{"id":"m","providerID":"openrouter"},"cost":0.5,` +
	`"tokens":{"input":5,"output":2,"reasoning":1,"cache":{"read":20,"write":10}}`

// step writes a response, which ends its turn unless it has a call.
func (d *database) step(start, end float64, session, call string) {
	finish := "tool-calls"
	if call == "" {
		finish = "stop"
	}
	d.row(start, end, session, "assistant",
		fmt.Sprintf(`%s,"finish":%q,"time":{"completed":%d},"content":[%s]`, spent, finish, ms(end), call))
}

func tool(start, end float64, name, state string) string {
	return fmt.Sprintf(`{"type":"tool","id":"call_0","name":%q,"time":{"ran":%d,"completed":%d},"state":{%s}}`,
		name, ms(start), ms(end), state)
}

func TestVersion2(t *testing.T) {
	d := newVersion2(t)
	d.session2(0, "a", nil)
	d.session2(50, "fork", nil)
	for _, session := range []string{"a", "fork"} {
		d.say(1, session, "One")
		d.step(2, 5, session, tool(3, 4, "shell", `"input":{"command":"make"},"metadata":{"exit":3}`)+","+
			tool(3, 5, "shell", `"input":{"command":"serve"},"metadata":{"status":"running","shellID":"sh"}`))
		d.say(5, session, "Faster")
		d.step(6, 10, session, tool(7, 10, "subagent", `"input":{"agent":"explore"},"metadata":{"sessionID":"k"}`))
		d.row(10, 12, session, "compaction", `"status":"completed","summary":"So far",`+spent)
		d.step(13, 14, session, "")
		d.idle(15, session, "succeeded")
	}
	d.row(20, 20, "a", "synthetic", `"description":"serve","metadata":{"shellID":"sh","state":"completed"}`)
	d.row(21, 22, "a", "assistant", fmt.Sprintf(`"time":{"completed":%d},"error":{"message":"No credit"}`, ms(22)))
	d.idle(22, "a", "failed")
	d.session2(7, "k", "a")
	d.say(7, "k", "You are a subagent spawned by another session.\nLook")
	d.step(8, 9, "k", "")
	d.run(`INSERT INTO session_part VALUES ('k8', 0, ?)`, tool(8.5, 9, "read", `"status":"error"`))
	d.say(51, "fork", "Two")
	d.step(52, 53, "fork", "")

	producertest.Outline(t, producertest.Assemble(t, d.read()), `
		session a
		  turn 1..15 One
		    request 2..3 m 5/20/10/3
		    tool 3..4 shell make failed
		    tool 3..5 shell serve
		    task 3.. shell serve running
		    event 5..5 prompt Faster
		    request 6..7 m 5/20/10/3
		    tool 7..10 subagent
		    request 10..12 m 5/20/10/3 compaction
		    event 12..12 compacted So far
		    request 13..14 m 5/20/10/3
		  turn 20..22 failed serve
		    task 20.. done
		    request 21..22 failed
		session fork
		  turn 51..53 Two
		    request 52..53 m 5/20/10/3
		subagent k explore of a by call
		  turn 7..9 Look
		    request 8..8.5 m 5/20/10/3
		    tool 8.5..9 read failed`)
	if slices.ContainsFunc(d.facts, func(f fact.Fact) bool { return f.Tokens.Total() > 0 && f.Provider != "openrouter" }) {
		t.Error("a request has lost its provider")
	}
}

func TestVersion2IsFollowedAsItIsWritten(t *testing.T) {
	d := newVersion2(t)
	d.session2(0, "s", nil)
	d.say(1, "s", "Go")
	d.row(2, 2, "s", "assistant", `"error":{"message":"Busy"},"retry":{"attempt":1}`)
	d.read()
	asks := `{"type":"tool","name":"question","time":{"ran":%d},"state":{"input":{"questions":[{"question":"Which?"}]}}}`
	d.row(2, 30, "s", "assistant", `"content":[`+fmt.Sprintf(asks, ms(30))+`]`)
	producertest.Outline(t, producertest.Assemble(t, d.read()), `
		session s
		  turn 1.. Go
		    request 2..
		    tool 30.. question
		    wait 30.. question Which?`)

	d.step(2, 60, "s", tool(30, 60, "question", ""))
	d.step(61, 80, "s", tool(62, 80, "read", ""))
	before := len(d.read())
	d.idle(100, "s", "interrupted")
	producertest.Outline(t, producertest.Assemble(t, d.read()), `
		session s
		  turn 1..100 interrupted Go
		    request 2..30 m 5/20/10/3
		    tool 30..60 question
		    wait 30..60 question Which?
		    request 61..62 m 5/20/10/3
		    tool 62..80 read`)
	if slices.ContainsFunc(d.facts[before:], func(f fact.Fact) bool { return f.Name == "question" }) {
		t.Error("old rows were read again")
	}
}

func TestTheRestOfASessionsTotalsIsItsTitleUnlessItMayBeDeletedMessages(t *testing.T) {
	for _, c := range []struct {
		input        int64
		cost         float64
		title, floor bool
		model        string
		events       int // How many follow the last row.
	}{
		{input: 5, cost: 0.5},
		{input: 5 + 30, cost: 0.75, title: true},
		{input: 5 + 30, cost: 0.5, title: true, model: "m"},
		{input: 5 + 30, cost: 0.75, title: true, events: 20},
		{input: 5 + 90, cost: 0.75, title: true, events: 2},
		{input: 5 + 90, cost: 0.75, floor: true, events: 20},
	} {
		d := newVersion2(t)
		d.session2(0, "s", nil)
		d.say(1, "s", "Go")
		d.step(2, 3, "s", "")
		d.run(`UPDATE session_v2 SET cost = ?, tokens_input = ?, tokens_output = 2, tokens_reasoning = 1,
			tokens_cache_read = 20, tokens_cache_write = 10`, c.cost, c.input)
		isRest := func(f fact.Fact) bool { return f.Purpose == "title" || f.Kind == fact.UnreadLine }
		if slices.ContainsFunc(d.read(), isRest) {
			t.Errorf("%+v: the totals of a session at work were read", c)
		}

		d.idle(3, "s", "succeeded")
		d.run(`UPDATE session_message SET seq = 3 * rowid; CREATE TABLE event_sequence (aggregate_id, seq)`)
		d.run(`INSERT INTO event_sequence VALUES ('s', 9 + ?)`, c.events)
		facts := d.read()
		last := facts[len(facts)-1]
		isTitle := last.Purpose == "title" && last.Model == c.model &&
			last.Tokens == model.Tokens{Input: c.input - 5} && last.Cost == model.Dollars(c.cost-0.5)
		if isTitle != c.title || (last.Kind == fact.UnreadLine) != c.floor {
			t.Errorf("%+v: the last fact is %+v", c, last)
		}
	}
}

func TestANewKindOfRowWithUsageIsNoted(t *testing.T) {
	d := newVersion2(t)
	d.session2(0, "s", nil)
	d.row(1, 1, "s", "model-switched", `"model":{"id":"m"}`)
	d.row(2, 2, "s", "review", spent)
	d.row(3, 3, "s", "assistant", `"usage":{"inputTokens":9}`)
	var noted []string
	for _, f := range d.read() {
		if f.Kind == fact.UnreadLine {
			noted = append(noted, f.Name)
		}
	}
	if !slices.Equal(noted, []string{"review", "assistant"}) {
		t.Errorf("noted %q", noted)
	}
}

func TestRowsThatVersion1RepeatsUnderOtherIDsAreNotRead(t *testing.T) {
	d := newDatabaseAt(t, filepath.Join(t.TempDir(), "opencode.db"), version1+rowsOfVersion2)
	d.session(0, "both", nil)
	d.answer(1, 2, "both", "r", stops)
	d.step(1, 2, "both", "")
	d.session(0, "preview", nil)
	d.step(3, 4, "preview", "")
	producertest.Outline(t, producertest.Assemble(t, d.read()), `
		session both
		  no turn 1..2
		    request 1..2 m 5/20/10/3
		session preview
		  no turn 3..4
		    request 3..4 m 5/20/10/3`)
}

func TestUpgradesCountNothingTwice(t *testing.T) {
	m := hmztest.New(t)
	data := filepath.Join(m.UserHome, ".local", "share", "opencode")
	expect := func(stage string, turns, output int64) {
		t.Helper()
		m.Import()
		got := m.Status().Totals
		if got.Turns != turns || got.ToolCalls != 1 || got.Tokens.Output != output {
			t.Errorf("%s: %d turns, %d calls, output %d", stage, got.Turns, got.ToolCalls, got.Tokens.Output)
		}
	}

	response := fmt.Sprintf(`{"id":"s2","sessionID":"s","role":"assistant","time":{"created":%d,"completed":%d},%s}`,
		ms(2), ms(5), stops)
	times := fmt.Sprintf(`"time":{"start":%d,"end":%d}`, ms(3), ms(4))
	call := `{"id":"s2p","type":"tool","tool":"read","callID":"call_0","state":{` + times + `}}`
	for path, text := range map[string]string{
		"message/s/s1.json": fmt.Sprintf(`{"id":"s1","sessionID":"s","role":"user","time":{"created":%d}}`, ms(1)),
		"message/s/s2.json": response,
		"part/s2/s2p.json":  call,
	} {
		m.Write(".local/share/opencode/storage/"+path, text)
	}
	expect("files", 1, 3)

	d := newDatabaseAt(t, filepath.Join(data, "opencode.db"), version1)
	d.session(0, "s", nil)
	d.prompt(1, "s", "s1", "Go")
	d.message(2, 5, "s", "s2", response)
	d.part(4, "s2", "p", call)
	expect("version 1", 1, 3)

	d.run(version2)
	d.session2(0, "s", nil)
	d.say(1, "s", "Go")
	d.step(2, 5, "s", fmt.Sprintf(`{"type":"tool","id":"call_0","name":"read","time":{"created":%d,"completed":%d}}`, ms(3), ms(4)))
	d.say(6, "s", "More")
	d.step(7, 8, "s", "")
	expect("version 2", 2, 6)

	d.run(`DROP TABLE message; DROP TABLE part; DROP TABLE session`)
	d.say(8.5, "s", "Last")
	expect("version 2 alone", 3, 6)
}
