package collector_test

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

// novel is a response in a kind of record that no reader knows.
func novel(at, output int) string {
	return strings.Replace(answer(at, output), `"type":"assistant"`, `"type":"reply_v9","version":"9.1.0"`, 1)
}

// expectFloor checks that every view of some work is a floor, with one warning that has some words.
func expectFloor(t *testing.T, m *hmztest.Machine, selection []string, words ...string) {
	t.Helper()
	status := m.Status(selection...)
	if len(status.Warnings) != 1 || !status.Totals.IsFloor {
		t.Fatalf("%v: floor %v, with the warnings %q", selection, status.Totals.IsFloor, status.Warnings)
	}
	for _, word := range words {
		if !strings.Contains(status.Warnings[0], word) {
			t.Errorf("%q lacks %q", status.Warnings[0], word)
		}
	}

	cost := m.Cost(selection...)
	if !cost.Totals.IsFloor || !slices.Equal(cost.Warnings, status.Warnings) {
		t.Errorf("cost: floor %v, with the warnings %q", cost.Totals.IsFloor, cost.Warnings)
	}
	for _, run := range m.Runs(selection...).Runs {
		if !run.IsFloor {
			t.Errorf("the run %s is no floor", run.ID)
		}
	}
	if m.Explain(selection...).Check(report.Limits{Cost: new(model.Dollars(1000))}) == nil {
		t.Error("it passes a limit of cost")
	}
}

func expectExact(t *testing.T, m *hmztest.Machine, selection ...string) {
	t.Helper()
	if status := m.Status(selection...); len(status.Warnings) > 0 || status.Totals.IsFloor {
		t.Errorf("%v: floor %v, with the warnings %q", selection, status.Totals.IsFloor, status.Warnings)
	}
}

// mend changes the source of a name until the test ends, and raises its version.
func mend(t *testing.T, name string, change func(*producer.Source)) {
	source := collector.Sources[slices.IndexFunc(collector.Sources, func(s *producer.Source) bool { return s.Name == name })]
	before := *source
	t.Cleanup(func() { *source = before })
	source.Version++
	change(source)
}

// A renamingParser reads novel records as the responses that they are.
type renamingParser struct{ inner producer.Parser }

func (p *renamingParser) Parse(record rawjson.Value, w emit.Writer) {
	p.inner.Parse(rawjson.Parse(strings.Replace(record.Raw(), "reply_v9", "assistant", 1)), w)
}

func teachNovel(s *producer.Source) {
	newParser := s.NewParser
	recognises := s.Recognises
	s.NewParser = func(path string) producer.Parser { return &renamingParser{newParser(path)} }
	s.Recognises = func(path string, record rawjson.Value) bool {
		return record.Get("type").Is("reply_v9") || recognises(path, record)
	}
}

func TestAnUnknownRecordIsAFloorUntilItsReaderIsMended(t *testing.T) {
	for _, isRewritten := range []bool{false, true} {
		t.Run(map[bool]string{false: "intact", true: "rewritten"}[isRewritten], func(t *testing.T) {
			m := hmztest.New(t)
			m.Write(transcript, prompt(0, "Go."), answer(1, 7), novel(2, 30), novel(3, 100))
			m.Write(".claude/projects/-shop/b.jsonl", strings.ReplaceAll(answer(5, 1), `"a"`, `"b"`))
			m.Import()
			m.Restart()
			expectOutput(t, m, 8)
			expectFloor(t, m, nil, "claude 9.1.0", "2 records (reply_v9)")
			expectFloor(t, m, []string{"session=a"})
			expectExact(t, m, "session=b")
			expectExact(t, m, "start="+hmztest.Stamp(4))

			if isRewritten {
				m.Write(transcript, prompt(0, "Go on."), answer(1, 7), novel(2, 30), novel(3, 100))
			}
			mend(t, "Claude Code", teachNovel)
			m.Import()
			expectOutput(t, m, 138)
			expectExact(t, m)
		})
	}
}

func TestWhatToolsSayOfTokensIsNoUsage(t *testing.T) {
	const counts = `{"usage":{"input_tokens":5,"output_tokens":6}}`
	m := hmztest.New(t)
	m.Write(transcript, prompt(0, "Go."), call(1, "ask"),
		line("user", 2, `"toolUseResult":`+counts+`,"message":{"content":[{"type":"tool_result","tool_use_id":"toolu_1"}]}`),
		line("limits", 3, `"max_output_tokens":9000,"usage":{"input_tokens":0}`), answer(4, 1))
	m.Import()
	expectExact(t, m)
}

// foreign is a file's only record, which no source recognises.
func foreign(workspace string) string {
	return `{"type":"reply_v9","cli_version":"9.1.0","cwd":"` + workspace + `","timestamp":"` + hmztest.Stamp(2) + `",` +
		`"message":{"id":"msg_9","model":"claude-sonnet-4-5","usage":{"input_tokens":1,"output_tokens":30}}}`
}

func TestAnUnknownFileIsAFloorUntilItIsRecognised(t *testing.T) {
	m := hmztest.New(t)
	m.Write(transcript, prompt(0, "Go."), answer(3, 7))
	m.Write(".claude/projects/-shop/settings.jsonl", `{"theme":"dark"}`)
	m.Import()
	expectExact(t, m)

	path := m.Write(".claude/projects/-shop/new.jsonl", foreign("/shop"))
	m.Import()
	m.Restart()
	expectFloor(t, m, nil, "claude 9.1.0", "1 file ("+path+")")
	expectFloor(t, m, []string{"workspace=/shop"})
	expectExact(t, m, "workspace=/elsewhere")
	expectExact(t, m, "end="+hmztest.Stamp(1))
	if status := m.Status(); len(status.Agents) != 1 || len(m.Runs().Runs) != 1 {
		t.Errorf("the file shows as work: %+v", status.Agents)
	}

	must(t, os.Rename(path, filepath.Join(filepath.Dir(path), "moved.jsonl")))
	m.Import()
	expectFloor(t, m, nil, "1 file")

	mend(t, "Claude Code", teachNovel)
	m.Import()
	expectOutput(t, m, 37)
	expectExact(t, m)
}

func TestAnUnknownFileOutsideTheHomesIsOnlyReported(t *testing.T) {
	m := hmztest.New(t)
	if m.Import(m.Write("notes.jsonl", foreign("/shop"))).Err() == nil {
		t.Error("it was imported")
	}
	expectExact(t, m)
}

func TestAKnownFileOfWhichNothingIsUnderstoodIsAFloor(t *testing.T) {
	m := hmztest.New(t)
	m.Write(".dsh/sessions/--shop--/s/session.v9.jsonl", `{"type":"session","version":9,"id":"s","createdAt":1790000000000}`,
		`{"type":"model/reply","time":1790000001000,"data":{"usage":{"inputTokens":5}}}`)
	m.Import()
	expectFloor(t, m, nil, "dsh format 9", "1 file")
}

func TestAnUnknownTableIsAFloorUntilItIsKnown(t *testing.T) {
	m := hmztest.New(t)
	path := m.Append(".local/share/opencode/opencode.db", "")
	db, err := sql.Open("sqlite", path)
	must(t, err)
	defer db.Close()
	_, err = db.Exec(`CREATE TABLE reply_v9 (id TEXT, data TEXT);
		INSERT INTO reply_v9 VALUES ('a', '{"tokens":{"input":5,"output":6}}')`)
	must(t, err)
	m.Import()
	expectFloor(t, m, nil, "opencode", "1 table (reply_v9 in "+path+")")

	_, err = db.Exec(`CREATE TABLE bill (tokens_output INTEGER); INSERT INTO bill VALUES (7)`)
	must(t, err)
	for _, step := range []struct {
		known []string
		want  string
	}{{[]string{"reply_v9"}, "1 table (bill in"}, {[]string{"reply_v9", "bill"}, ""}} {
		mend(t, "opencode", func(s *producer.Source) {
			s.Tables = step.known
			s.ReadDatabase = readNothing
		})
		touch(t, path)
		m.Import()
		if step.want == "" {
			expectExact(t, m)
		} else {
			expectFloor(t, m, nil, step.want)
		}
	}
}

func TestARunIsAFloorUntilItsSessionsAreFound(t *testing.T) {
	at := `"at":"` + hmztest.Stamp(0) + `"`
	m := hmztest.New(t)
	m.Write(".hmz/epics/-shop/r1/epic.jsonl", `{"event":"began",`+at+`,"flow":"f","workspace":"/shop"}`,
		`{"event":"opened",`+at+`,"agent":"critic","backend":"someday","session":"a"}`)
	m.Import()
	expectFloor(t, m, []string{"run=r1"}, "1 session (a) on someday")
	expectFloor(t, m, []string{"workspace=/shop"})

	m.Write(transcript, prompt(1, "Go."), answer(2, 7))
	m.Import()
	expectExact(t, m, "run=r1")
	expectOutput(t, m, 7)
}

func readNothing(context.Context, string, int64, emit.Writer, func() error) (int64, error) {
	return 0, nil
}

func TestAnUnknownLogRecordIsAFloorWhileNoUsageIsKnown(t *testing.T) {
	m := hmztest.New(t)
	resource := hmztest.Attrs{"service.name": "claude-code", "service.version": "9.1.0"}
	counts := hmztest.Attrs{"session.id": "a", "input_tokens": 10, "output_tokens": 7}
	m.Log(resource, hmztest.Turn("t", "actor", "a", 0, 9), "model_call_v9", 1, counts)
	expectFloor(t, m, nil, "9.1.0", "1 record (model_call_v9)")

	m.Write(transcript, prompt(0, "Go."), answer(1, 7))
	m.Import()
	expectExact(t, m)
}
