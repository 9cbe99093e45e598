package sniff_test

import (
	"database/sql"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/collector/internal/sniff"
	"github.com/hmz/hmz/internal/model"
)

func TestHasUsage(t *testing.T) {
	for record, want := range map[string]bool{
		`{"message":{"usage":{"input_tokens":1}}}`:              true,
		`{"usageMetadata":{"candidatesTokenCount":2}}`:          true,
		`{"steps":[{"tokens":{"cache":{"read":0},"in":3}}]}`:    true,
		`{"usage":{"inputOther":4}}`:                            true,
		`{"usage":{"totalTokens":5}}`:                           true,
		`{"tokensOut":6}`:                                       true,
		`{"modelUsage":{"a-model":{"cacheReadInputTokens":7}}}`: true,

		`{"usage":{"input_tokens":0,"output_tokens":0}}`:       false,
		`{"maxOutputTokens":9,"estimated_input_tokens":9}`:     false,
		`{"token_limits":{"input":9},"tokensBefore":9}`:        false,
		`{"tokens":9,"input":9,"message":{"output":9}}`:        false,
		`{"diskUsage":{"output_bytes":9},"firstTokenOutMs":9}`: false,
		`{"args":{"input_tokens":9},"text":"input_tokens: 9"}`: false,
		`{"content":[{"usage":{"input_tokens":9}}]}`:           false,
	} {
		if got := sniff.HasUsage(rawjson.Parse(record)); got != want {
			t.Errorf("%s: %v", record, got)
		}
	}
}

func TestKindIsNoSentence(t *testing.T) {
	record := rawjson.Parse(`{"type":"event","kind":"what a person wrote","payload":{"type":"bill.v2"}}`)
	if got := sniff.Kind(record); got != "event/bill.v2" {
		t.Error(got)
	}
}

func TestTables(t *testing.T) {
	path := filepath.Join(t.TempDir(), "agent.db")
	db, err := sql.Open("sqlite", path)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	_, err = db.Exec(`
		CREATE TABLE known (input_tokens INTEGER);
		CREATE TABLE "odd ""name""" (time_created INTEGER, data TEXT);
		CREATE TABLE usage (id TEXT PRIMARY KEY, output INTEGER) WITHOUT ROWID;
		CREATE TABLE idle (input_tokens INTEGER, data TEXT);
		CREATE TABLE account (access_token TEXT, input_tokens INTEGER);
		CREATE TABLE auth_profile (data TEXT);
		INSERT INTO known VALUES (1);
		INSERT INTO "odd ""name""" VALUES (1790000000000, 'not JSON'), (1790000001000, '{"usage":{"input":1}}'),
			(1790000002000, '{"usage":{"input":1}}'), (1790000003000, NULL);
		INSERT INTO usage VALUES ('a', 1);
		INSERT INTO idle VALUES (0, '{}');
		INSERT INTO account VALUES ('made-up', 1);
		INSERT INTO auth_profile VALUES ('{"usage":{"input":1}}')`)
	if err != nil {
		t.Fatal(err)
	}

	at := func(second int64) model.Time { return model.TimeOf(time.Unix(1790000000+second, 0)) }
	want := []sniff.Table{{Name: `odd "name"`, First: at(1), Last: at(2)}, {Name: "usage"}}
	got, err := sniff.Tables(t.Context(), path, []string{"known"})
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("%v, %v", got, err)
	}
}

func BenchmarkHasUsage(b *testing.B) {
	var index rawjson.Index
	record, err := index.Check(`{"parentUuid":"p","isSidechain":false,"cwd":"/shop","sessionId":"s","version":"2.1.0",` +
		`"type":"user","message":{"role":"user","content":[{"type":"tool_result","content":"ok"}]},"uuid":"u",` +
		`"timestamp":"2026-01-01T00:00:00Z","toolUseResult":{"stdout":"ok"},"durationMs":5}`)
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		sniff.HasUsage(record)
	}
}
