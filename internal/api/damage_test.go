package api_test

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/sqlite"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

// tamper changes the embedded store behind hmz's back.
func tamper(t *testing.T, m *hmztest.Machine, statement string, args ...any) {
	t.Helper()
	db, err := sql.Open("sqlite", sqlite.URI(filepath.Join(m.Settings.Home, sqlite.File), ""))
	if err == nil {
		_, err = db.Exec(statement, args...)
		err = errors.Join(err, db.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
}

// damageLatestBlock overwrites a column of a session's latest block.
func damageLatestBlock(t *testing.T, m *hmztest.Machine, session, column string) {
	t.Helper()
	tamper(t, m, "UPDATE blocks SET "+column+" = x'0102030405060708' WHERE id = (SELECT max(id) FROM blocks WHERE stream = ?)",
		int64(storage.IDOf(session)))
}

func sendTurn(m *hmztest.Machine, run string, number, output int) {
	turn := hmztest.Turn(fmt.Sprint(run, number), "coder", run, float64(10*number), float64(10*number+9))
	m.Send(hmztest.Attrs{"hmz.run.id": run}, turn, turn.Chat("claude-haiku-4-5", float64(10*number), float64(10*number+1), 0, output).
		With(hmztest.Attrs{"gen_ai.conversation.id": run}))
}

func warnsOfDamage(warnings []string) bool {
	return slices.ContainsFunc(warnings, func(w string) bool { return strings.Contains(w, "damaged") })
}

func TestADamagedBlockCostsOnlyItself(t *testing.T) {
	m := hmztest.New(t)
	sendTurn(m, "hurt", 1, 1)
	sendTurn(m, "hurt", 2, 10)
	sendTurn(m, "whole", 3, 100)
	damageLatestBlock(t, m, "hurt", "heads")

	expect := func(selection string, output int64, warns bool) {
		t.Helper()
		cost := m.Cost(selection)
		if cost.Totals.Tokens.Output != output || cost.Totals.IsFloor != warns || warnsOfDamage(cost.Warnings) != warns {
			t.Errorf("%s: %+v, with the warnings %q", selection, cost.Totals, cost.Warnings)
		}
	}
	expect("everywhere=true", 101, true)
	expect("run=hurt", 1, true)
	expect("run=whole", 100, false)

	// Of a tree that is lost whole, nobody can say where it belonged.
	sendTurn(m, "lost", 4, 1000)
	damageLatestBlock(t, m, "lost", "heads")
	expect("run=whole", 100, true)
}

func TestDamageAfterIndexingIsToldByWhatReadsTheBlocks(t *testing.T) {
	m := hmztest.New(t)
	sendTurn(m, "r", 1, 1)
	sendTurn(m, "r", 2, 10)
	m.Status()
	damageLatestBlock(t, m, "r", "heads")

	trace, err := m.WriteTrace(io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	for report, warnings := range map[string][]string{
		"trace":   trace.Warnings,
		"explain": m.Explain().Warnings,
		"feed":    m.Feed().Warnings,
		"cost":    m.Cost("requests=true").Warnings,
	} {
		if !warnsOfDamage(warnings) {
			t.Errorf("the %s warns only of %q", report, warnings)
		}
	}
}

func TestADamagedBlockIsReadAgainFromItsFile(t *testing.T) {
	for _, column := range []string{"heads", "bodies"} {
		m := hmztest.New(t)
		m.Write(".claude/projects/-shop/s.jsonl", fmt.Sprintf(
			`{"type":"user","uuid":"u","sessionId":"s","cwd":"/shop","timestamp":%q,"message":{"role":"user","content":"Go."}}`,
			hmztest.Stamp(2)))
		m.Import()
		damageLatestBlock(t, m, "s", column)

		feed := m.Feed("bodies=true")
		if len(feed.Entries) != 1 || feed.Entries[0].Input != "Go." || len(feed.Warnings) > 0 {
			t.Errorf("with damaged %s: %+v", column, feed)
		}
	}
}

func TestADamagedRowIsMadeAgainFromTheLog(t *testing.T) {
	m := hmztest.New(t)
	sendTurn(m, "r", 1, 7)
	m.Status()
	tamper(t, m, "UPDATE summaries SET data = x'01020304050607080910'")

	if cost := m.Cost("run=r"); cost.Totals.Tokens.Output != 7 || len(cost.Warnings) > 0 {
		t.Errorf("got %+v", cost)
	}
}
