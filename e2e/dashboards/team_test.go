//go:build integration

package dashboards

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/access"
	"github.com/hmz/hmz/internal/roster"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/clickhouse"
	"github.com/hmz/hmz/internal/testutil/chtest"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

const token = "the team's token"

const config = `
metrics_labels = ["team"]
transcripts = true

[alerts]
run_budget = 1.5
day_budget = 1000
user_budgets = { first = 1 }
project_budgets = { shop = 1 }

[prices.priced]
input = 1000
output = 2000
cache_read = 0
`

// A collector is a process of the built hmz, which keeps its address and nothing else when it is replaced.
type collector struct {
	t       *testing.T
	command []string
	address string
	token   string // That of the user whose work is sent.
	stop    func()
}

func (c *collector) replace() {
	if c.stop != nil {
		c.stop()
	}
	home := c.t.TempDir()
	must(c.t, os.WriteFile(filepath.Join(home, "config.toml"), []byte(config), 0o600))
	writePlanLimit(c.t, home)
	cmd := exec.CommandContext(c.t.Context(), c.command[0], append(c.command[1:], "--http", c.address, "--grpc", "")...)
	cmd.Env = []string{"HOME=" + home, "HMZ_HOME=" + home, "HMZ_TOKEN=" + token}
	cmd.Stderr = c.t.Output()
	must(c.t, cmd.Start())
	c.stop = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	c.t.Cleanup(c.stop)
	eventually(c.t, func() error { return c.post("traces", "{}", http.StatusOK) })
}

func (c *collector) do(method, path, body string) (*http.Response, error) {
	request, err := http.NewRequest(method, "http://"+c.address+path, strings.NewReader(body))
	must(c.t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + c.token}, "Content-Type": {"application/json"}}
	return http.DefaultClient.Do(request)
}

func (c *collector) post(signal, body string, want int) error {
	response, err := c.do(http.MethodPost, "/v1/"+signal, body)
	if err != nil {
		return err
	}
	response.Body.Close()
	if response.StatusCode != want {
		return errors.New(response.Status)
	}
	return nil
}

// enrol gives a store the member first, who has a silent laptop, and returns their token.
func enrol(t *testing.T, dsn string) string {
	store, err := clickhouse.Open(t.Context(), dsn)
	must(t, err)
	defer store.Close()
	laptop := roster.Laptop{ID: "1", User: "first", Host: "desk", Contact: time.Now().Add(-48 * time.Hour), Sequence: 1, Stays: true}
	must(t, store.Append(t.Context(), nil, []storage.Cursor{laptop.Record()}))
	personal, err := roster.Roster{Store: store}.CreateToken(t.Context(), access.Person{User: "first", Role: access.Member})
	must(t, err)
	return personal
}

// writePlanLimit gives a home a transcript of Codex that tells of a plan's window, and costs nothing.
func writePlanLimit(t *testing.T, home string) {
	const id = "0199aaaa-0000-7000-8000-000000000001"
	const lines = `{"timestamp":%[1]q,"type":"session_meta","payload":{"id":%[2]q,"cwd":"/work/site"}}
{"timestamp":%[1]q,"type":"event_msg","payload":{"type":"token_count","rate_limits":{"primary":{"used_percent":40,"window_minutes":300,"resets_at":%[3]d}}}}
`
	now := time.Now().UTC()
	folder := filepath.Join(home, ".codex/sessions", now.Format("2006/01/02"))
	name := "rollout-" + now.Format("2006-01-02T15-04-05") + "-" + id + ".jsonl"
	must(t, os.MkdirAll(folder, 0o700))
	must(t, os.WriteFile(filepath.Join(folder, name), fmt.Appendf(nil, lines, now.Format(time.RFC3339), id, now.Add(time.Hour).Unix()), 0o600))
}

type attrs = hmztest.Attrs

// round is the work of two agents, which costs two dollars and ended some time ago.
func round(ago time.Duration) string {
	at := time.Since(hmztest.Epoch.Add(ago)).Seconds() - 1
	plan := hmztest.Turn(fmt.Sprint("plan", at), "planner", "p", at, at+.4)
	code := hmztest.Turn(fmt.Sprint("code", at), "coder", "c", at+.5, at+1)
	usage := attrs{"gen_ai.usage.cache_read.input_tokens": 200, "gen_ai.response.time_to_first_chunk": 0.05, "hmz.context_window": 4000}
	return hmztest.Traces(attrs{"hmz.run.id": "nightly", "hmz.workspace": "/work/shop", "team": "web"}, plan, code,
		plan.Chat("priced", at+.1, at+.2, 1000, 100).With(usage), code.Chat("priced", at+.8, at+.9, 1000, 100).With(usage),
		plan.Chat("home-made", at+.2, at+.3, 50, 5).With(attrs{"hmz.purpose": "title", "hmz.outcome": "refused"}),
		code.Tool("Read", fmt.Sprint(at), at+.5, at+.6), code.Tool("Bash", fmt.Sprint(at), at+.6, at+.7).Failing(),
		// A call whose turn is still to be reported keeps its agent working.
		hmztest.Turn("test", "tester", "t", at, at+1).Tool("Read", fmt.Sprint(at), at, at+.1).With(attrs{"hmz.agent": "tester", "hmz.run.id": "tests"}),
	)
}

func TestRules(t *testing.T) {
	succeeds(t, tool(t, "promtool", "check", "rules", "prometheus/rules.yaml"))
	succeeds(t, tool(t, "promtool", "test", "rules", "prometheus/rules_test.yaml"))
}

// Prometheus scrapes two readers and an ingest-only collector, all on one ClickHouse.
func TestATeamIsScraped(t *testing.T) {
	program := filepath.Join(t.TempDir(), "hmz")
	succeeds(t, exec.Command("go", "build", "-o", program, "../cmd/hmz"))
	dsn := chtest.Engine(t).DSN()
	personal := enrol(t, dsn)
	start := func(flags ...string) *collector {
		c := &collector{t: t, address: freeAddress(t), token: personal, command: append([]string{program, "serve", "--store", dsn}, flags...)}
		c.replace()
		return c
	}
	first := start()
	second := start()
	ingester := start("--ingest-only")
	p := startPrometheus(t, first.address, second.address, ingester.address)
	var spent float64
	work := func() {
		body := round(0)
		must(t, errors.Join(ingester.post("traces", body, http.StatusOK), first.post("traces", body, http.StatusOK)))
		spent += 2
	}
	work()
	p.is(t, "count(hmz_store_up == 1)", 3)
	p.is(t, `count(hmz_cost_dollars_total{model="priced"} == 2)`, 2)

	t.Run("every dashboard query has data", func(t *testing.T) {
		eventually(t, func() (failures error) {
			work()
			for _, d := range dashboards(t) {
				values, err := p.values(d)
				if err != nil {
					return err
				}
				for _, panel := range d.Panels {
					for _, q := range panel.Targets {
						if err := p.shows(q, values); err != nil {
							failures = errors.Join(failures, fmt.Errorf("%s: %s: %w", d.UID, panel.Title, err))
						}
					}
				}
			}
			return failures
		})
	})

	t.Run("the rules are about metrics that exist, and fire", func(t *testing.T) {
		for _, metric := range regexp.MustCompile(`hmz_\w+({.*?})?`).FindAllString(string(read(t, "prometheus/rules.yaml")), -1) {
			p.is(t, "count("+metric+") > bool 0", 1)
		}
		must(t, ingester.post("traces", "not JSON", http.StatusBadRequest))
		p.is(t, `count(ALERTS{alertname="HmzDataRefused", alertstate="firing"})`, 1)
		p.is(t, `count(ALERTS{alertname="HmzBudgetPassed", alertstate="firing"})`, 1)
		p.is(t, `count(ALERTS{alertname="HmzUserBudgetPassed", alertstate="firing", name="first"})`, 1)
		p.is(t, `count(ALERTS{alertname="HmzProjectBudgetPassed", alertstate="firing"})`, 1)
		p.is(t, `count(ALERTS{alertname="HmzLaptopSilent"})`, 1)
	})

	t.Run("promtool finds no fault in a scrape", func(t *testing.T) {
		response, err := first.do(http.MethodGet, "/metrics", "")
		must(t, err)
		defer response.Body.Close()
		check := tool(t, "promtool", "check", "metrics")
		check.Stdin = response.Body
		succeeds(t, check)
	})

	t.Run("old history and a new process are no spike", func(t *testing.T) {
		for days := range 20 {
			must(t, ingester.post("traces", round(time.Duration(days+1)*24*time.Hour), http.StatusOK))
		}
		first.replace()
		work()
		p.is(t, fmt.Sprintf(`count(hmz_cost_dollars_total{model="priced"} == %v)`, spent), 2)
		p.is(t, "max(max_over_time(hmz_cost_dollars_total[1h]))", spent)
		p.is(t, "max(resets(hmz_cost_dollars_total[1h]) + on (instance) group_left sum by (instance) (resets(hmz_turns_total[1h])))", 0)
	})
}
