//go:build linux

package e2e

import (
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/hmz/hmz/internal/storage/sqlite"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

func (in installation) database() *sql.DB {
	db, err := sql.Open("sqlite", sqlite.URI(filepath.Join(in.data, sqlite.File), "_txlock=immediate&_pragma=busy_timeout(60000)"))
	must(in.t, err)
	in.t.Cleanup(func() { must(in.t, db.Close()) })
	return db
}

func TestAStoreThatCannotBeWrittenAnswers503AndRecovers(t *testing.T) {
	t.Parallel()
	for reason, spoil := range map[string]func(in installation, server *exec.Cmd) (mend func() error){
		"locked": func(in installation, _ *exec.Cmd) func() error {
			lock, err := in.database().Begin()
			must(in.t, err)
			return lock.Rollback
		},
		// The limit on the size of the server's files stands for a full disk.
		"disk": func(in installation, server *exec.Cmd) func() error {
			var roomy unix.Rlimit
			must(in.t, unix.Getrlimit(unix.RLIMIT_FSIZE, &roomy))
			must(in.t, unix.Prlimit(server.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Max: roomy.Max}, nil))
			return func() error { return unix.Prlimit(server.Process.Pid, unix.RLIMIT_FSIZE, &roomy, nil) }
		},
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			in := install(t)
			server, url := in.serveUntilTheEnd()
			Eventually(t, "the first batch", func() bool { return post(url, 0) })
			in.totals()
			mend := spoil(in, server)
			response, err := http.Post(url+"/v1/traces", "application/json", strings.NewReader(Traces(nil, Turn("refused", "actor", "s", 0, 9))))
			must(t, err)
			defer response.Body.Close()
			answer, err := io.ReadAll(response.Body)
			must(t, err)
			if response.StatusCode != http.StatusServiceUnavailable || response.Header.Get("Retry-After") == "" || !strings.Contains(string(answer), reason) {
				t.Errorf("got %s, %v: %s", response.Status, response.Header, answer)
			}
			for _, path := range []string{"/healthz", "/api/v1/cost"} {
				if status := statusOf(t, url+path); status != http.StatusOK {
					t.Errorf("%s answers %d meanwhile", path, status)
				}
			}
			if status := statusOf(t, url+"/readyz"); reason == "disk" && status != http.StatusServiceUnavailable {
				t.Errorf("/readyz answers %d meanwhile", status)
			}
			must(t, mend())
			Eventually(t, "readiness after the fault", func() bool { return statusOf(t, url+"/readyz") == http.StatusOK })
			Eventually(t, "a batch after the fault", func() bool { return post(url, 1) })
			if got := in.totals(); got.Turns != 2 || got.Requests != 2 {
				t.Errorf("two batches were acknowledged, but the totals are %+v", got)
			}
		})
	}
}

func TestEveryCommandLeavesANewerStoreAlone(t *testing.T) {
	t.Parallel()
	in := install(t)
	in.totals()
	db := in.database()
	_, err := db.Exec("PRAGMA user_version = 1000")
	must(t, err)
	must(t, db.Close())
	before, err := os.ReadFile(filepath.Join(in.data, sqlite.File))
	must(t, err)
	for _, line := range []string{"serve --http 127.0.0.1:0 --grpc=", "status", "cost", "import", "collect", "prune --before 2020-01-01"} {
		if output, err := in.command(strings.Fields(line)...).CombinedOutput(); err == nil || !strings.Contains(string(output), "upgrade hmz") {
			t.Errorf("hmz %s: %v: %s", line, err, output)
		}
	}
	if after, err := os.ReadFile(filepath.Join(in.data, sqlite.File)); err != nil || string(after) != string(before) {
		t.Errorf("the store was changed: %v", err)
	}
}

// A server that tails is ready only once it has read the transcripts.
func TestACollectorThatOnlyIngestsNeitherTailsNorAnswersReadings(t *testing.T) {
	t.Parallel()
	for ingestOnly, want := range map[bool]struct {
		requests int64
		status   int
	}{false: {2, http.StatusOK}, true: {1, http.StatusNotFound}} {
		in := install(t)
		m := New(t)
		m.UserHome = in.home
		m.Write(".claude/projects/-shop/s.jsonl", fmt.Sprintf(`{"type":"assistant","sessionId":"s","uuid":"u","timestamp":%q,"cwd":"/shop",`+
			`"message":{"id":"m","role":"assistant","model":"claude-sonnet-4-5","content":[],"usage":{"input_tokens":100,"output_tokens":7}}}`, Stamp(0)))
		_, url := in.serveUntilTheEnd(fmt.Sprint("--ingest-only=", ingestOnly))
		Eventually(t, "a batch", func() bool { return post(url, 0) })
		for _, path := range []string{"", "api/v1/status", "api/v1/runs", "api/v1/cost", "api/v1/stats", "api/v1/feed", "api/v1/explain", "api/v1/trace", "api/v1/members"} {
			if status := statusOf(t, url+"/"+path+"?everywhere"); status != want.status {
				t.Errorf("ingest-only %t: /%s answers %d", ingestOnly, path, status)
			}
		}
		reader := installation{t, t.TempDir(), in.data} // Its home has no transcripts to catch up on.
		if got := reader.totals().Requests; got != want.requests {
			t.Errorf("ingest-only %t: %d requests are stored, want %d", ingestOnly, got, want.requests)
		}
	}
}
