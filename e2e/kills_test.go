//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/storage/sqlite"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

// work appends some turns, each with one request, to each of some sessions, and counts them.
func (in installation) work(name string, sessions, firstTurn, turns int) int64 {
	for s := range sessions {
		var lines strings.Builder
		for n := firstTurn; n < firstTurn+turns; n++ {
			head := fmt.Sprintf(`{"sessionId":"%s%d","cwd":"/work/shop","timestamp":%q,`, name, s, Stamp(float64(10*n)))
			fmt.Fprintf(&lines, `%[1]s"type":"user","uuid":"u%[2]s","message":{"role":"user","content":"Go."}}`+"\n"+
				`%[1]s"type":"assistant","uuid":"a%[2]s","message":{"id":"msg_%[2]s","model":"claude-sonnet-4-5",`+
				`"stop_reason":"end_turn","usage":{"output_tokens":7},"content":[]}}`+"\n", head, fmt.Sprint(name, s, "-", n))
		}
		in.append(fmt.Sprintf(".claude/projects/-shop/%s%d.jsonl", name, s), lines.String())
	}
	return int64(sessions * turns)
}

// history is many short sessions, and one that is long enough to be sealed.
func (in installation) history() (turns int64) {
	return in.work("short", 600, 0, 1) + in.work("long", 1, 0, 700)
}

func (in installation) expectTurns(want int64) {
	in.t.Helper()
	if got := in.totals(); got.Turns != want || got.Requests != want || got.Tokens.Output != 7*want || got.IsFloor {
		in.t.Errorf("got %+v, want %d turns of one request", got, want)
	}
}

// killAfterOpening kills a command some time after it has opened the store, and reports whether it was still running.
func (in installation) killAfterOpening(delay time.Duration, args ...string) bool {
	index := filepath.Join(in.data, sqlite.File+"-shm")
	_ = os.Remove(index) // SQLite makes it anew.
	cmd := in.command(args...)
	must(in.t, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for _, err := os.Stat(index); err != nil && len(ended) == 0; _, err = os.Stat(index) {
		time.Sleep(50 * time.Microsecond)
	}
	time.Sleep(delay)
	_ = cmd.Process.Kill()
	err := <-ended
	if cmd.ProcessState.Exited() {
		must(in.t, err)
	}
	return !cmd.ProcessState.Exited()
}

// later lengthens a delay by a seeded factor, so that a few kills span a command on a machine of any speed.
func later(random *rand.Rand, delay time.Duration) time.Duration {
	return 200*time.Microsecond + time.Duration(float64(delay)*(1+random.Float64()))
}

func (in installation) number(query string) (n int) {
	db := in.database()
	must(in.t, db.QueryRow(query).Scan(&n))
	must(in.t, db.Close())
	return n
}

func (in installation) execute(statement string) {
	db := in.database()
	_, err := db.Exec(statement)
	must(in.t, errors.Join(err, db.Close()))
}

func TestAnUpgradeFromFormat1OutlastsAKillAtAnyMoment(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	for delay, wasKilled := time.Duration(0), true; wasKilled; delay = later(random, delay) {
		in := installPinnedSQLite(t)
		wasKilled = in.killAfterOpening(delay, "cost", "-A")
		in.checkPinnedReports("stored")
		in.expect(`found no damage`, "doctor")
	}
}

func TestAFirstIndexOutlastsKills(t *testing.T) {
	t.Parallel()
	in := install(t)
	turns := in.history()
	in.run("import")
	if rows := in.number("SELECT count(*) FROM summaries"); rows > 0 {
		t.Fatalf("the import has already made %d rows", rows)
	}
	random := rand.New(rand.NewPCG(5, 6))
	for delay := time.Millisecond; in.killAfterOpening(delay, "status", "-A"); {
		delay = later(random, delay)
	}
	in.expectTurns(turns)
	in.expectTurns(turns + in.work("long", 1, 700, 5))
	in.expect(`found no damage`, "doctor")
}

// A kill seldom falls between two batches of rows, so a trigger ends the saving there.
func TestAHalfSavedIndexIsFinished(t *testing.T) {
	t.Parallel()
	in := install(t)
	turns := in.history()
	in.run("import")
	in.execute(`CREATE TRIGGER halt BEFORE INSERT ON summaries WHEN (SELECT count(*) FROM summaries) >= 550
		BEGIN SELECT RAISE(ABORT, 'halted'); END`)
	in.expectTurns(turns)
	if rows := in.number("SELECT count(*) FROM summaries"); rows == 0 || rows > 550 {
		t.Fatalf("%d rows were saved", rows)
	}

	in.execute("DROP TRIGGER halt")
	in.expectTurns(turns + in.work("short", 600, 1, 1))
	if rows := in.number("SELECT count(*) FROM summaries"); rows != 601 {
		t.Errorf("there are %d rows", rows)
	}
}

// A door is one address for a team's server that starts anew on others. It tells when a batch or its answer passes.
type door struct {
	url    string
	server atomic.Value // Its URL.
	passes chan struct{}
}

func newDoor(t *testing.T) *door {
	d := &door{passes: make(chan struct{}, 100)}
	front := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host, _ = strings.Cut(d.server.Load().(string), "://")
			if r.In.Method == http.MethodPost {
				d.passes <- struct{}{}
			}
		},
		ModifyResponse: func(r *http.Response) error {
			if r.Request.Method == http.MethodPost {
				d.passes <- struct{}{}
			}
			return nil
		},
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	})
	t.Cleanup(front.Close)
	d.url = front.URL
	return d
}

func TestSyncOutlastsKillsOfEitherEnd(t *testing.T) {
	t.Parallel()
	team, laptop := install(t), install(t)
	token := team.run("token", "create", "first")
	d := newDoor(t)
	var server *exec.Cmd
	start := func() {
		var url string
		server, url = team.serve()
		d.server.Store(url)
	}
	start()
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()
	laptop.login(d.url, token, "--projects", "shop", "--since", "2000-01-01")
	turns := laptop.history()

	random := rand.New(rand.NewPCG(7, 8))
	for round := range 24 {
		turns += laptop.work("short", 20, 1+round, 1)
		for len(d.passes) > 0 {
			<-d.passes
		}
		var said strings.Builder
		sync := laptop.command("sync")
		sync.Stderr = &said
		must(t, sync.Start())
		ended := make(chan struct{})
		go func() {
			_ = sync.Wait()
			close(ended)
		}()
		for range 1 + random.IntN(3) {
			select {
			case <-d.passes:
			case <-ended:
			}
		}
		time.Sleep(time.Duration(random.IntN(100<<random.IntN(8))) * time.Microsecond)
		if round%2 == 0 {
			_ = sync.Process.Kill()
			<-ended
			continue
		}
		_, _ = server.Process.Kill(), server.Wait()
		if <-ended; !sync.ProcessState.Success() && !strings.Contains(said.String(), "cannot reach "+d.url) {
			t.Errorf("sync ends with %v: %s", sync.ProcessState, &said)
		}
		start()
	}
	laptop.run("sync")
	laptop.expectTurns(turns)
	team.expectTurns(turns)
}
