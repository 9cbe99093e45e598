package sqlite

import (
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/storagetest"
)

var record = flag.Bool("record", false, "write the newest format's store into testdata; see testdata/README.md")

// A fixture is what a store in testdata was given. It is kept beside the store,
// as JSON, so that it stays the same when facts gain fields.
type fixture struct {
	Tree   []fact.Fact // Of the session named top.
	Cursor storage.Cursor
}

// released is the newest format that can no longer change, and so has a store in testdata.
const released = 1

func fixtureFile(format int, extension string) string {
	return filepath.Join("testdata", fmt.Sprint("format", format, extension))
}

func TestAStoreOfEveryFormatOpens(t *testing.T) {
	t.Parallel()
	if *record {
		recordFixture(openIn(t, t.TempDir()))
	}
	for old := 1; old <= released; old++ {
		h, want := openFixture(t, old)
		h.Holds("top", want.Tree...)
		cursors, err := h.s.Cursors(t.Context())
		h.Must(err)
		h.Equal("cursors", cursors, map[string]storage.Cursor{want.Cursor.Path: want.Cursor})
		h.Must(h.s.Append(t.Context(), storage.Pack([]fact.Fact{prunedCall()}), []storage.Cursor{want.Cursor}))
		h.Holds("pruned")

		h.Append(storagetest.Call("top", 1))
		h.Must(h.s.Compact(t.Context()))
		h.Holds("top", append(want.Tree, storagetest.Call("top", 1))...)
		h.Refresh(1)
		h.HasRows(1, string(h.Summary(h.Tree("top")).Data))
	}
}

func prunedCall() fact.Fact {
	f := storagetest.Call("pruned", 1)
	f.Start = int64(storagetest.Day(-9))
	f.End = int64(storagetest.Day(-9))
	return f
}

// openFixture opens a copy.
func openFixture(t *testing.T, format int) (testStore, fixture) {
	folder, given := copyFixture(t, format)
	return openIn(t, folder), given
}

func copyFixture(t *testing.T, format int) (string, fixture) {
	h := storagetest.Harness{T: t}
	folder := t.TempDir()
	packed, err := os.Open(fixtureFile(format, ".db.gz"))
	h.Must(err)
	defer packed.Close()
	unpacked, err := gzip.NewReader(packed)
	h.Must(err)
	content, err := io.ReadAll(unpacked)
	h.Must(err)
	h.Must(os.WriteFile(filepath.Join(folder, File), content, 0o600))
	text, err := os.ReadFile(fixtureFile(format, ".json"))
	h.Must(err)
	var given fixture
	h.Must(json.Unmarshal(text, &given))
	return folder, given
}

func recordFixture(h testStore) {
	given := fixture{
		everyKind(), storage.Cursor{
			Path:     "/home/dev/top.jsonl",
			Size:     1,
			Modified: 2,
			Version:  3,
			State:    []byte("state"),
		},
	}

	h.Must(h.s.Append(h.Context(), storage.Pack(append(slices.Clone(given.Tree), prunedCall())),
		[]storage.Cursor{given.Cursor}))
	h.Refresh(1)
	_, err := h.s.Prune(h.Context(), storage.Pruning{Before: storagetest.Day(0)})
	h.Must(err)
	h.Must(h.s.Close())

	file, err := os.Create(fixtureFile(format, ".db.gz"))
	h.Must(err)
	packed := gzip.NewWriter(file)
	_, err = packed.Write(h.file())
	h.Must(err)
	h.Must(packed.Close())
	h.Must(file.Close())
	text, err := json.Marshal(given)
	h.Must(err)
	h.Must(os.WriteFile(fixtureFile(format, ".json"), append(text, '\n'), 0o600))
}

// everyKind is one tree with a fact of each kind, in a session and its subagent.
// Every other fact has a different value in each field, so that fields which
// change places show.
func everyKind() (facts []fact.Fact) {
	for kind := fact.Session; kind <= fact.UnreadLine; kind++ {
		f := fact.Fact{Key: fmt.Sprint("key", kind), Start: int64(storagetest.Day(1))}
		if kind%2 == 1 {
			fillFields(reflect.ValueOf(&f).Elem(), new(100*int64(kind)))
			f.Start = int64(storagetest.Day(2))
			f.End = int64(storagetest.Day(5))
			f.At = int64(storagetest.Day(3))
			f.Seen = int64(storagetest.Day(4))
		}
		f.Kind = kind
		f.Flags = 1 << (kind - 1)
		f.Session = "top"
		if kind%3 == 0 {
			f.Session = "subagent"
			f.ParentSession = "top"
		}
		facts = append(facts, f)
	}
	return facts
}

func fillFields(v reflect.Value, count *int64) {
	for field, value := range v.Fields() {
		*count++
		switch {
		case value.Kind() == reflect.Struct:
			fillFields(value, count)
		case value.CanInt():
			value.SetInt(*count)
		case value.CanUint():
			value.SetUint(uint64(*count))
		default:
			value.SetString(fmt.Sprint(field.Name, " é ", *count))
		}
	}
}
