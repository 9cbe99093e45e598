//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/hmz/hmz/internal/storage/sqlite"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

func TestDoctorRepairsWhatItCanAndNamesTheRest(t *testing.T) {
	t.Parallel()
	in := install(t)
	for _, session := range []string{"kept", "gone"} {
		in.append(".claude/projects/-shop/"+session+".jsonl", fmt.Sprintf(
			`{"type":"assistant","sessionId":%[1]q,"uuid":%[1]q,"timestamp":%q,"cwd":"/shop","message":{"id":%[1]q,`+
				`"role":"assistant","model":"claude-sonnet-4-5","content":[],"usage":{"output_tokens":7}}}`+"\n", session, Stamp(0)))
	}
	in.run("import")
	in.expect(`✓ read 2 blocks, and found no damage.*exit status 0$`, "doctor")

	db := in.database()
	_, err := db.Exec("UPDATE blocks SET heads = substr(heads, 2)")
	must(t, err)
	must(t, db.Close())
	gone := filepath.Join(in.home, ".claude/projects/-shop/gone.jsonl")
	must(t, os.Rename(gone, filepath.Join(in.home, "away")))
	in.expect(`replaced 1 damaged block.*✗ [^\n]* has 1 damaged block, from \S+gone.jsonl.*exit status 1$`, "doctor")
	in.expect(`warning: the store has 1 damaged session`, "backup", filepath.Join(in.home, "backup"))

	must(t, os.Rename(filepath.Join(in.home, "away"), gone))
	in.expect(`replaced 1 damaged block.*found no damage.*exit status 0$`, "doctor")
	in.expect(`claude-sonnet-4-5 +2 `, "cost", "--by", "model")

	must(t, os.Truncate(filepath.Join(in.data, sqlite.File), 20000))
	in.expect(`✗ the database in \S+ is damaged.*copy a backup.*exit status 1$`, "doctor")
	in.expect(`hmz doctor says what to do.*exit status 1$`, "backup", filepath.Join(in.home, "another"))
}

func TestABackupBesideABusyServerCanBeRestored(t *testing.T) {
	t.Parallel()
	in := install(t)
	_, url := in.serveUntilTheEnd()
	Eventually(t, "the first batch", func() bool { return post(url, 0) })
	var acknowledged atomic.Int64
	var stop atomic.Bool
	acknowledged.Store(1)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for !stop.Load() && post(url, int(acknowledged.Load())) {
			acknowledged.Add(1)
		}
	}()
	Eventually(t, "some batches", func() bool { return acknowledged.Load() > 20 })

	restored := install(t)
	must(t, os.MkdirAll(restored.data, 0o700))
	file := filepath.Join(restored.data, sqlite.File)
	least := acknowledged.Load()
	in.expect(`Copied the store.*exit status 0$`, "backup", file)
	stop.Store(true)
	<-stopped

	if got := restored.totals(); got.Requests < least || got.Requests > acknowledged.Load() || got.Turns != got.Requests {
		t.Errorf("got %+v, want from %d to %d turns of one request", got, least, acknowledged.Load())
	}
	restored.expect(`found no damage`, "doctor")
	in.expect(`exists: .*--force.*exit status 1$`, "backup", file)
	in.expect(`BACKUP DATABASE.*exit status 1$`, "backup", file, "--store", "clickhouse://127.0.0.1:1")
}
