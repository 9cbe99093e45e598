//go:build integration

package e2e

import (
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2"

	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/testutil/chtest"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

// installAt is an installation on the home of a machine that the test also uses directly.
func installAt(t *testing.T, home string) installation {
	return installation{t, home, filepath.Join(home, "data")}
}

// serveOn starts a server for a store on a machine of its own, and returns its URL.
func serveOn(t *testing.T, dsn string, flags ...string) string {
	_, url := install(t).serveUntilTheEnd(append(flags, "--store", dsn)...)
	return url
}

// ask returns the status of a POST of JSON, or with no body, of a GET.
func ask(t *testing.T, url, body string) int {
	request, _ := http.NewRequest(http.MethodPost, url, strings.NewReader(body)) // The URL is a server's.
	request.Header.Set("Content-Type", "application/json")
	if body == "" {
		request.Method = http.MethodGet
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Error(err)
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestTeam(t *testing.T) {
	server := chtest.Engine(t)
	t.Run("sums in ClickHouse equal the embedded store's", func(t *testing.T) { checkSums(t, 9, machineOn(t, server.DSN())) })
	t.Run("two collectors with halves of a run give the embedded store's status", func(t *testing.T) { halves(t, server.DSN()) })
	t.Run("the view of usage adds up to the cost", func(t *testing.T) { usageView(t, server) })
	t.Run("a laptop's store is copied, and pruned there", func(t *testing.T) { copyAndPrune(t, server.DSN()) })
	t.Run("a copy can leave the content out", func(t *testing.T) {
		laptop := machineOn(t, "")
		laptop.Send(nil, asked(hmztest.Turn("1", "actor", "s", 0, 9), "A private matter."))
		for content, want := range map[string]string{"all": "A private matter.", "none": ""} {
			team := machineOn(t, server.DSN())
			installAt(t, laptop.UserHome).run("copy", "--store", team.Settings.Store, "--content", content)
			if runs := team.Runs().Runs; len(runs) != 1 || runs[0].Title != want {
				t.Errorf("with %s: %+v", content, runs)
			}
		}
	})
	t.Run("local transcripts are shared only when asked", func(t *testing.T) { transcriptsWhenAsked(t, server) })
	t.Run("run and setup point agents at the team's collector", func(t *testing.T) { pointAgents(t, server.DSN()) })
	t.Run("tables of format 1 give the same reports", func(t *testing.T) { openPinnedTables(t, server) })
	t.Run("killing ClickHouse under load loses nothing acknowledged", func(t *testing.T) { killUnderLoad(t, server) })
}

func halves(t *testing.T, dsn string) {
	collectors := []string{serveOn(t, dsn, "--ingest-only"), serveOn(t, dsn)}
	embedded := machineOn(t, "")
	for _, b := range history(1, 12) {
		b.resource["hmz.run.id"] = "nightly"
		var parts [2][]hmztest.Span
		for i, span := range b.spans {
			span.Open = false
			parts[i%2] = append(parts[i%2], span)
		}
		embedded.Send(b.resource, append(parts[0], parts[1]...)...)
		for i, part := range [][]hmztest.Span{parts[0], parts[1], parts[1]} { // The last is a retry, through the other.
			if status := ask(t, collectors[i%2]+"/v1/traces", hmztest.Traces(b.resource, part...)); status != http.StatusOK {
				t.Fatalf("got %d", status)
			}
		}
		ask(t, collectors[1]+"/api/v1/status", "")
	}
	args := []string{"status", "--json", "--run", "nightly", "--at", hmztest.Stamp(200 * hour)}
	want := installAt(t, embedded.UserHome).run(args...)
	var status report.Status
	if err := json.Unmarshal([]byte(want), &status); err != nil || status.Totals.Sessions < 10 || len(status.Handovers) == 0 {
		t.Fatalf("%v: %s", err, want)
	}
	for flag, source := range map[string]string{"--store": dsn, "--server": collectors[1]} {
		if got := installAt(t, t.TempDir()).run(append(args, flag, source)...); got != want {
			t.Errorf("with %s:\n%s\nwant:\n%s", flag, got, want)
		}
	}
	if status := ask(t, collectors[0]+"/api/v1/status", ""); status != http.StatusNotFound {
		t.Errorf("a collector that only ingests answers the API with %d", status)
	}
}

func copyAndPrune(t *testing.T, dsn string) {
	laptop := machineOn(t, "")
	team := machineOn(t, dsn)
	work := history(2, 30)
	for _, step := range []struct {
		work  []batch
		flags []string
	}{{work[:20], nil}, {work[20:], nil}, {nil, nil}, {nil, []string{"--again"}}} {
		for _, b := range step.work {
			laptop.Send(b.resource, b.spans...)
		}
		out := installAt(t, laptop.UserHome).run(append([]string{"copy", "--store", dsn}, step.flags...)...)
		if strings.HasPrefix(out, "Copied 0 ") != (len(step.work)+len(step.flags) == 0) {
			t.Errorf("got %q", out)
		}
		same(t, laptop, team, (*hmztest.Machine).Status)
	}
	prune := []string{"prune", "--force", "--before", hmztest.Stamp(70 * hour)}
	before := team.Cost().Totals.Requests
	installAt(t, team.UserHome).run(append(prune, "--keep-costs", "--store", dsn)...)
	same(t, laptop, team, (*hmztest.Machine).Cost, "requests=true")
	installAt(t, team.UserHome).run(append(prune, "--store", dsn)...)
	installAt(t, laptop.UserHome).run(prune...)
	same(t, laptop, team, (*hmztest.Machine).Runs)
	if after := team.Cost().Totals.Requests; after >= before {
		t.Errorf("pruning left %d of %d requests", after, before)
	}
}

func transcriptsWhenAsked(t *testing.T, server *chtest.Server) {
	for line, want := range map[string]int64{
		"cost": 0, "status -A": 0, "run -- /bin/true": 0, "serve": 0, "serve --ingest-only": 0, "serve --transcripts": 1, "import": 1,
	} {
		t.Run(line, func(t *testing.T) {
			dsn := server.DSN()
			laptop := hmztest.New(t)
			laptop.Write(".claude/projects/-shop/s.jsonl", fmt.Sprintf(`{"type":"assistant","sessionId":"s","uuid":"u","timestamp":%q,"cwd":"/shop",`+
				`"message":{"id":"m","role":"assistant","model":"claude-sonnet-4-5","content":[],"usage":{"input_tokens":100,"output_tokens":7}}}`, hmztest.Stamp(0)))
			if args := strings.Fields(line); args[0] == "serve" {
				installAt(t, laptop.UserHome).serveUntilTheEnd(append(args[1:], "--store", dsn)...)
			} else {
				installAt(t, laptop.UserHome).run(append([]string{"--store", dsn}, args...)...)
			}
			if got := machineOn(t, dsn).Cost().Totals.Requests; got != want {
				t.Errorf("%d requests are shared, want %d", got, want)
			}
		})
	}
}

func pointAgents(t *testing.T, dsn string) {
	collector := serveOn(t, dsn, "--ingest-only")
	laptop := t.TempDir()
	told := installAt(t, laptop).run("run", "--server", collector, "--agent", "actor", "--run", "nightly", "--", "/usr/bin/env")
	if !strings.Contains(told, "HMZ_SERVER="+collector+"\n") {
		t.Errorf("the agent is not pointed at %s:\n%s", collector, told)
	}
	if agents := machineOn(t, dsn).Status("run=nightly", "at="+time.Now().Format(time.RFC3339Nano)).Agents; len(agents) != 1 || agents[0].Name != "actor" {
		t.Errorf("the team's store has the agents %+v", agents)
	}
	installAt(t, laptop).run("setup", "claude", "--server", collector) // Its hooks start a server that sends there.
	if settings, err := os.ReadFile(filepath.Join(laptop, ".claude/settings.json")); err != nil || !strings.Contains(string(settings), collector) {
		t.Errorf("the settings do not name %s: %v\n%s", collector, err, settings)
	}
}

// killUnderLoad never sends a refused batch again, so that a retry cannot hide a loss.
func killUnderLoad(t *testing.T, server *chtest.Server) {
	dsn := server.DSN()
	collectors := []string{serveOn(t, dsn, "--ingest-only"), serveOn(t, dsn)}
	var acknowledged sync.Map
	var accepted, refused, sent atomic.Int64
	var stop atomic.Bool
	var senders sync.WaitGroup
	finish := func() { stop.Store(true); senders.Wait() }
	defer finish()
	for sender := range 6 {
		senders.Go(func() {
			for ; !stop.Load(); time.Sleep(10 * time.Millisecond) {
				session := fmt.Sprint("session", sent.Add(1))
				turn := hmztest.Turn(session, "actor", session, 0, 9)
				switch status := ask(t, collectors[sender%2]+"/v1/traces", hmztest.Traces(nil, turn, turn.Chat("gpt-5", 1, 2, 100, 10))); status {
				case http.StatusOK:
					acknowledged.Store(session, true)
					accepted.Add(1)
				case http.StatusServiceUnavailable:
					refused.Add(1)
				default:
					t.Errorf("got %d", status)
					return
				}
			}
		})
	}
	more := func(what string, count *atomic.Int64) {
		goal := count.Load() + 30
		hmztest.Eventually(t, what, func() bool { return count.Load() >= goal })
	}
	for range 3 {
		more("batches to be accepted", &accepted)
		ask(t, collectors[1]+"/api/v1/cost", "")
		server.Kill()
		more("batches to be refused", &refused)
		for _, path := range []string{"/readyz", "/api/v1/cost"} {
			if status := ask(t, collectors[1]+path, ""); status != http.StatusServiceUnavailable {
				t.Errorf("%s answers %d while ClickHouse is down", path, status)
			}
		}
		server.Start()
	}
	more("batches to be accepted", &accepted)
	finish()
	for _, row := range machineOn(t, dsn).Cost("by=session").Rows {
		acknowledged.Delete(row.Keys["session"])
		if row.Requests != 1 || row.Tokens.Input != 100 {
			t.Errorf("%s has %+v", row.Keys["session"], row.Spending)
		}
	}
	for session := range acknowledged.Range {
		t.Errorf("%s was acknowledged and is lost", session)
	}
	if status := ask(t, collectors[1]+"/api/v1/cost", ""); status != http.StatusOK {
		t.Errorf("the API answers %d once ClickHouse is back", status)
	}
	t.Logf("%d accepted, %d refused", accepted.Load(), refused.Load())
}

func openPinnedTables(t *testing.T, server *chtest.Server) {
	in := installPinned(t)
	dump := "CREATE DATABASE pinned\n" + string(readPinned(t, "clickhouse.sql.gz"))
	for statement := range strings.Lines(strings.ReplaceAll(dump, pinnedMachine, in.machine())) {
		if status := ask(t, "http://"+server.Address(), statement); status != http.StatusOK {
			t.Fatalf("got %d for %.80q", status, statement)
		}
	}
	store := "--store=http://" + server.Address() + "/pinned"
	in.checkPinnedReports("stored", store)
	in.checkResumes(store)
}

func usageView(t *testing.T, server *chtest.Server) {
	dsn := server.DSN()
	team := machineOn(t, dsn)
	for i, b := range history(3, 20) {
		team.Send(b.resource, b.spans...)
		if i%4 == 0 { // Leaves rows that later ones replace.
			team.Cost()
		}
	}
	var want strings.Builder
	rows := team.Cost("by=agent").Rows
	slices.SortFunc(rows, func(a, b report.Row) int { return strings.Compare(a.Keys["agent"], b.Keys["agent"]) })
	for _, row := range rows {
		var cost model.Money
		if row.Cost != nil {
			cost = *row.Cost
		}
		fmt.Fprintf(&want, "%s\t%d\t%d\t%d\n", row.Keys["agent"], row.Requests, row.Tokens.Output, cost)
	}

	conn, err := clickhouse.ParseDSN(dsn)
	must(t, err)
	db := clickhouse.OpenDB(conn)
	defer db.Close()
	sums, err := db.QueryContext(t.Context(), `
		SELECT agent, sum(requests), sum(output_tokens), toInt64(round(sum(cost_usd) * 1e9))
		FROM `+conn.Auth.Database+`.usage WHERE time > toDateTime('2026-01-01 00:00:00') GROUP BY agent ORDER BY agent`)
	must(t, err)
	defer sums.Close()
	var got strings.Builder
	for sums.Next() {
		var agent string
		var requests, output, cost int64
		must(t, sums.Scan(&agent, &requests, &output, &cost))
		fmt.Fprintf(&got, "%s\t%d\t%d\t%d\n", agent, requests, output, cost)
	}
	must(t, sums.Err())
	if got.String() != want.String() || len(rows) < 2 {
		t.Errorf("the view has\n%sand the cost has\n%s", &got, &want)
	}
}
