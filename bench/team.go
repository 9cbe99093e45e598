//go:build linux

package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/hmz/hmz/bench/internal/fake"
	"github.com/hmz/hmz/bench/internal/spans"
	"github.com/hmz/hmz/internal/api/report"
)

const (
	teamSpans = 1_000_000
	// clickhouseTools is where scripts/install-clickhouse.sh puts the engine.
	clickhouseTools = ".tools/clickhouse"
)

// A deployment is ClickHouse's engine, and a collector that only writes to it.
type deployment struct {
	*bench
	engine, collector *server
	dsn               string
}

// team measures a team's store: a collector fills it, and commands read all of it.
func (b *bench) team() error {
	scales := b.scales()
	count := teamSpans * scales[len(scales)-1]
	workload := spans.Workload{
		Seed:   1,
		Spans:  count,
		Runs:   count / 50_000,
		Agents: 8,
		Batch:  512,
		Start:  time.Now().AddDate(0, 0, -2),
	}

	home := filepath.Join(b.scratch, "team")
	engine, err := b.startClickHouse(filepath.Join(home, "engine"))
	if err != nil {
		return err
	}
	d := deployment{bench: b, engine: engine}
	defer d.engine.stop()

	d.dsn = "http://" + d.engine.http + "/hmz"
	d.collector, err = b.start(filepath.Join(home, "collector"), func(s *server) *exec.Cmd {
		return b.command(s.home, b.hmz, "serve", "--ingest-only", "--store", d.dsn, "--http", s.http, "--grpc", "")
	}, "/readyz", http.StatusOK)
	if err != nil {
		return err
	}
	defer d.collector.stop()

	truth, err := d.fill(workload)
	if err != nil {
		return err
	}
	return d.report(workload, truth)
}

func (b *bench) startClickHouse(home string) (*server, error) {
	tools, err := filepath.Abs(clickhouseTools)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(tools); err != nil {
		return nil, fmt.Errorf("run scripts/install-clickhouse.sh first: %w", err)
	}
	return b.start(home, func(s *server) *exec.Cmd {
		_, port, _ := net.SplitHostPort(s.http) // It is a listener's address.
		library := filepath.Join(tools, "libchdb.so")
		return b.command(s.home, filepath.Join(tools, "chdbfront"), library, dataFolder(s.home), port)
	}, "/ping", http.StatusOK)
}

// fill makes the batches while it sends them, since they would not fit in memory.
// It counts ClickHouse's CPU time until its merges are done.
func (d deployment) fill(workload spans.Workload) (truth fake.Truth, err error) {
	send := overHTTP(d.collector)
	began := time.Now()
	sent, err := sendAsMade(d.ctx, send, workload.Batches, 32)
	if err != nil {
		return truth, err
	}
	for _, batch := range sent {
		truth.Add(batch.Truth)
	}
	wall := time.Since(began)
	for quiet := 0; quiet < 5 && err == nil; quiet++ {
		time.Sleep(time.Second)
		var merges int64
		merges, err = d.queryNumber("SELECT count() FROM system.merges")
		if merges > 0 {
			quiet = 0
		}
	}

	size, sizeErr := d.queryNumber("SELECT sum(bytes_on_disk) FROM system.parts WHERE active")
	err = errors.Join(err, sizeErr)
	if err != nil {
		return truth, err
	}

	collector := d.collector.used()
	engine := d.engine.used()
	printHeader("Spans", "Seconds", "Spans a second",
		"Collector's CPU-seconds", "Its peak MB", "ClickHouse's CPU-seconds", "Its peak MB", "Bytes a span")
	fmt.Printf("| %dk | %.0f | %.0fk | %.0f | %d | %.0f | %d | %d |\n",
		workload.Spans/1000, wall.Seconds(), float64(workload.Spans)/wall.Seconds()/1000,
		collector.cpu.Seconds(), collector.peak, engine.cpu.Seconds(), engine.peak, size/int64(workload.Spans))
	return truth, nil
}

// queryNumber runs a query whose result is one number.
func (d deployment) queryNumber(query string) (n int64, err error) {
	response, err := http.Post("http://"+d.engine.http, "text/plain", strings.NewReader(query))
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if _, err := fmt.Fscan(response.Body, &n); err != nil {
		return 0, fmt.Errorf("%s: %s: %w", query, response.Status, err)
	}
	return n, nil
}

// report times the commands, each as a new process. The first finds nothing summarised.
func (d deployment) report(workload spans.Workload, truth fake.Truth) error {
	printHeader("Command", "Seconds", "hmz's CPU-seconds", "ClickHouse's CPU-seconds")
	for i, line := range []string{"cost", "cost", "cost --by day,agent,model", "runs"} {
		repeats := 5
		name := "`hmz " + line + "`"
		if i == 0 {
			repeats = 1
			name += ", the first time"
		}
		var walls, own, engine []time.Duration
		for range repeats {
			var result struct {
				Totals report.Spending
				Runs   []report.Run
			}
			before := d.engine.used()
			args := append(strings.Fields(line), "--json", "--store", d.dsn)
			used, err := measure(d.command(d.collector.home, d.hmz, args...), &result)
			if err != nil {
				return err
			}
			walls = append(walls, used.wall)
			own = append(own, used.cpu)
			engine = append(engine, d.engine.used().cpu-before.cpu)
			got := truthOf(report.Totals{Spending: result.Totals})
			for _, run := range result.Runs {
				got.Add(truthOf(report.Totals{Spending: run.Spending, Turns: run.Turns}))
			}
			// Neither report counts tool calls, and only hmz runs counts turns.
			got.ToolCalls = truth.ToolCalls
			if line != "runs" {
				got.Turns = truth.Turns
			} else if len(result.Runs) != workload.Runs {
				return fmt.Errorf("%d runs are listed, of %d", len(result.Runs), workload.Runs)
			}
			if err := check(got, truth); err != nil {
				return fmt.Errorf("hmz %s: %w", line, err)
			}
		}
		fmt.Printf("| %s | %.2f | %.2f | %.2f |\n", name,
			quantile(walls, 0.5).Seconds(), quantile(own, 0.5).Seconds(), quantile(engine, 0.5).Seconds())
	}
	return nil
}
