package collector_test

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/sqlite"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

// blocksOf returns the blocks of the session "a".
func blocksOf(t *testing.T, m *hmztest.Machine) (blocks []storage.Block) {
	t.Helper()
	must(t, m.Store.Index().Blocks(t.Context(), []storage.ID{storage.IDOf("a")}, func(b storage.Block) {
		blocks = append(blocks, b)
	}))
	return blocks
}

func factsOf(t *testing.T, m *hmztest.Machine) []fact.Fact {
	t.Helper()
	facts, err := storage.Unpack(nil, blocksOf(t, m))
	must(t, err)
	return facts
}

func cursorsOf(t *testing.T, m *hmztest.Machine) []storage.Cursor {
	t.Helper()
	cursors, err := m.Store.Cursors(t.Context())
	must(t, err)
	return slices.Collect(maps.Values(cursors))
}

func touch(t *testing.T, path string) {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	must(t, os.Chtimes(path, time.Time{}, info.ModTime().Add(time.Second)))
}

func collectorNamed(m *hmztest.Machine, host string) *collector.Collector {
	return collector.New(m.Store, collector.Machine{Name: host, DataFolder: m.Settings.Home, Home: m.UserHome})
}

func importWith(t *testing.T, c *collector.Collector) {
	t.Helper()
	if _, err := c.Import(t.Context(), collector.ImportRequest{}); err != nil {
		t.Error(err)
	}
}

func TestAFileIsStoredOnce(t *testing.T) {
	m := hmztest.New(t)
	path := m.Write(transcript, prompt(0, "Go."), answer(1, 7), answer(2, 30))
	var readers sync.WaitGroup
	for range 3 {
		readers.Go(func() { importWith(t, collectorNamed(m, "first")) })
	}
	readers.Wait()
	for _, step := range []struct {
		name   string
		change func()
	}{
		{"read by three at once", func() {}},
		{"touched", func() { touch(t, path) }},
		{"moved to another folder", func() {
			must(t, os.Remove(path))
			m.Write(".claude/projects/-moved/a.jsonl", prompt(0, "Go."), answer(1, 7), answer(2, 30))
		}},
	} {
		step.change()
		importWith(t, collectorNamed(m, "renamed"))
		if blocks, cursors := blocksOf(t, m), cursorsOf(t, m); len(blocks) != 1 || len(cursors) != 1 {
			t.Errorf("%s: %d blocks and %d cursors", step.name, len(blocks), len(cursors))
		}
	}
	if source := blocksOf(t, m)[0].Source; source.File != path || source.Machine == "first" || source.Reader == "" {
		t.Errorf("the source is %+v", source)
	}
	expectOutput(t, m, 37)
}

func TestAFileThatIsRewrittenWholeAddsOnlyWhatIsNew(t *testing.T) {
	often := hmztest.New(t)
	lines := []string{prompt(0, "Go.")}
	for i := 1; i <= 10; i++ {
		lines = append(lines, answer(i, 1))
		often.Import(often.Write(transcript, indented("["+strings.Join(lines, ",")+"]")))
	}
	once := hmztest.New(t)
	once.Import(once.Write(transcript, lines...))
	if got, want := len(factsOf(t, often)), len(factsOf(t, once)); got != want {
		t.Errorf("%d facts are stored, want %d", got, want)
	}
}

// asOlderReader moves what a machine has stored into a new store, as the version before would have
// left it. That version gave requests other keys, and saw one more at the given second.
func asOlderReader(t *testing.T, m *hmztest.Machine, mistakeAt float64, change func(*storage.Block, *storage.Cursor)) {
	t.Helper()
	facts := factsOf(t, m)
	for i := range facts {
		facts[i].Version--
		if facts[i].Kind == fact.Request {
			facts[i].Key = "old " + facts[i].Key
			facts[i].Alias = ""
		}
	}
	at := hmztest.At(mistakeAt).UnixNano()
	source := blocksOf(t, m)[0].Source
	source.Version--
	facts = append(facts, fact.Fact{
		Kind: fact.Request, Source: fact.FromTranscript, Version: source.Version, Flags: fact.HasUsage | fact.NoStableID,
		Key: "mistake", Session: "a", Start: at, End: at, Tokens: model.Tokens{Output: 1000},
	})
	blocks := storage.From(source, storage.Pack(facts))
	cursor := cursorsOf(t, m)[0]
	cursor.Version--
	version := func(n uint8) []byte { return fmt.Appendf(nil, `"Version":%d`, n) }
	cursor.State = bytes.Replace(cursor.State, version(source.Version+1), version(source.Version), 1)
	change(&blocks[0], &cursor)

	folder := t.TempDir()
	store, err := sqlite.Open(t.Context(), folder)
	must(t, err)
	must(t, m.Store.Close())
	db, err := sql.Open("sqlite", sqlite.URI(filepath.Join(folder, sqlite.File), ""))
	must(t, err)
	_, err = db.Exec("DROP TRIGGER refuse_older_readers")
	must(t, errors.Join(err, db.Close()))
	must(t, store.Append(t.Context(), blocks, []storage.Cursor{cursor}))
	m.UseStore(store)
}

func TestAMendedReaderReplacesWhatItSaid(t *testing.T) {
	same := func(*storage.Block, *storage.Cursor) {}
	format1 := func(b *storage.Block, c *storage.Cursor) {
		b.Source = storage.Source{}
		_, path, _ := strings.Cut(c.Path, ":")
		c.Path = "old-name:" + path
		c.State = regexp.MustCompile(`"(Generation|Since)":\d+,`).ReplaceAll(c.State, nil)
	}
	grown := []string{prompt(0, "Go."), answer(1, 1), answer(3, 2), answer(5, 4), answer(7, 8)}
	for _, test := range []struct {
		name      string
		store     func(*storage.Block, *storage.Cursor)
		mistakeAt float64
		lines     []string
		want      int64
	}{
		{"the file has grown", same, 60, grown, 15},
		{"the file is truncated", same, 60, grown[:3], 1007},
		{"format 1, and the file has grown", format1, 2, grown, 15},
		{"format 1, and the file is truncated", format1, 2, grown[:3], 7},
	} {
		t.Run(test.name, func(t *testing.T) {
			m := hmztest.New(t)
			m.Import(m.Write(transcript, grown[:4]...))
			asOlderReader(t, m, test.mistakeAt, test.store)
			expectOutput(t, m, 1007)
			m.Write(transcript, test.lines...)
			for range 2 {
				m.Import()
				expectOutput(t, m, test.want)
			}
			if cursors := cursorsOf(t, m); len(cursors) != 1 {
				t.Errorf("the cursors are %v", cursors)
			}
		})
	}
}

func TestPrunedWorkStaysPrunedWhenItsFileIsReadAgain(t *testing.T) {
	for keepCosts, want := range map[bool]int64{false: 7, true: 107} {
		m := hmztest.New(t)
		lines := []string{prompt(0, "Old words."), `{"type":"ai-title","aiTitle":"Old words too","sessionId":"a"}`, answer(1, 100)}
		path := m.Write(transcript, lines...)
		m.Import()
		_, err := m.Collector.Prune(t.Context(), collector.Pruning{Before: model.TimeOf(hmztest.At(10)), KeepCosts: keepCosts})
		must(t, err)
		resume := func() { m.Write(transcript, append(lines, prompt(20, "Go on."), answer(21, 7))...) }
		for _, change := range []func(){resume, func() { touch(t, path) }, func() { must(t, os.Remove(path)) }, resume} {
			change()
			m.Import()
			expectOutput(t, m, want)
			if text := stored(t, m); strings.Contains(text, "Old words") || !strings.Contains(text, "Go on.") {
				t.Errorf("keeping costs is %v, and the store has %s", keepCosts, text)
			}
		}
	}
}

func TestTheCursorOfADeletedFileGoesAndItsWorkStays(t *testing.T) {
	m := hmztest.New(t)
	elsewhere := m.Write("elsewhere.json", batch("b", 30))
	m.Import(m.Write(transcript, answer(1, 7)), elsewhere)
	must(t, os.Remove(filepath.Join(m.UserHome, transcript)))
	m.Import()
	if cursors := cursorsOf(t, m); len(cursors) != 1 || !strings.HasSuffix(cursors[0].Path, elsewhere) {
		t.Errorf("the cursors are %v", cursors)
	}
	expectOutput(t, m, 37)
}

func TestRepairReadsTheFileOfADamagedBlockAgain(t *testing.T) {
	for name, damage := range map[string]string{
		"with a source": "UPDATE blocks SET heads = x'00010203040506'",
		"of format 1":   "UPDATE blocks SET heads = x'00010203040506', source = NULL",
	} {
		t.Run(name, func(t *testing.T) {
			m := hmztest.New(t)
			m.Import(m.Write(transcript, prompt(0, "Go."), answer(1, 7)))
			db, err := sql.Open("sqlite", sqlite.URI(filepath.Join(m.Settings.Home, sqlite.File), ""))
			must(t, err)
			_, err = db.Exec(damage)
			must(t, errors.Join(err, db.Close()))
			m.Import(m.Append(transcript, answer(2, 30)+"\n"))
			must(t, m.Collector.Repair(t.Context(), []storage.ID{storage.IDOf("a")}))
			expectOutput(t, m, 37)
		})
	}
}
