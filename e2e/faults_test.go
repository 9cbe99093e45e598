//go:build unix

package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/config/datadir"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

// Each sender repeats only the batch that was cut off, as an exporter does, and
// the transcript is written once. So a loss or a doubling shows in the totals.
func TestAHundredKillsLoseAndDoubleNothing(t *testing.T) {
	t.Parallel()
	in := install(t)
	random := rand.New(rand.NewPCG(1, 2))
	m := New(t)
	m.UserHome = in.home
	const senders, kills, batchesEach = 3, 100, 20
	var sent [senders]int
	for round := range kills + 1 {
		server, url := in.serve()
		var load sync.WaitGroup
		for i := range sent {
			load.Go(func() {
				for limit := sent[i] + batchesEach; sent[i] < limit && post(url, sent[i]*senders+i); {
					sent[i]++
				}
			})
		}
		load.Go(func() {
			if response, err := http.Get(url + "/api/v1/status?everywhere"); err == nil {
				response.Body.Close()
			}
		})
		m.Append(".claude/projects/-shop/s.jsonl", fmt.Sprintf(`{"type":"assistant","sessionId":"s","uuid":"u%[1]d","timestamp":%[2]q,"cwd":"/shop",`+
			`"message":{"id":"m%[1]d","role":"assistant","model":"claude-sonnet-4-5","content":[],"usage":{"input_tokens":100,"output_tokens":7}}}`+"\n", round, Stamp(float64(round))))
		if round == kills {
			load.Wait()
		}
		time.Sleep(time.Duration(random.IntN(80_000)) * time.Microsecond)
		_ = server.Process.Kill()
		_ = server.Wait()
		load.Wait()
	}
	want := int64(sent[0] + sent[1] + sent[2])
	if got := in.totals(); got.Turns != want || got.Requests != want+kills+1 || got.Tokens.Output != 7*got.Requests {
		t.Errorf("%d batches were acknowledged and %d lines written, but the totals are %+v", want, kills+1, got)
	}
}

func TestCommandsRunBesideAServerThatStopsCleanly(t *testing.T) {
	t.Parallel()
	in := install(t)
	server, url := in.serve()
	const batches = 200
	post(url, 0)
	var all sync.WaitGroup
	all.Go(func() {
		for n := 1; n < batches; n++ {
			Eventually(t, "an acknowledgement", func() bool { return post(url, n) })
		}
	})
	for _, line := range []string{"status", "cost --by day", "runs", "import", "collect -o a.json", "status --server " + url} {
		all.Go(func() {
			for range 3 {
				if output, err := in.command(strings.Fields(line)...).CombinedOutput(); err != nil {
					t.Errorf("hmz %s: %v: %s", line, err, output)
				}
			}
		})
	}
	all.Wait()
	_ = server.Process.Signal(syscall.SIGTERM)
	if err := server.Wait(); err != nil || datadir.Server(in.data) != "" {
		t.Errorf("the server ended with %v, and left the address %q", err, datadir.Server(in.data))
	}
	if got := in.totals(); got.Turns != batches {
		t.Errorf("%d turns, want %d", got.Turns, batches)
	}
}
