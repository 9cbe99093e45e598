package metrics_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/exporter/metrics"
	"github.com/hmz/hmz/query"
)

func Example() {
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "hmz")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)

	store, err := collector.OpenStore(ctx, folder)
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()

	c := collector.New(store, collector.Machine{Name: "laptop"})
	if _, err := c.Import(ctx, collector.ImportRequest{Paths: []string{"../../query/testdata/hello.jsonl"}}); err != nil {
		log.Fatal(err)
	}

	exporter := metrics.New(metrics.Config{
		Store:      store,
		Collector:  c,
		Log:        slog.Default(),
		Reader:     query.NewReader(store, nil),
		StaleAfter: 10 * time.Minute,
	})
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { exporter.Run(ctx) })
	defer running.Wait()
	defer stop()

	// A program would serve it with http.Handle("GET /metrics", exporter).
	scrape := httptest.NewRecorder()
	exporter.ServeHTTP(scrape, httptest.NewRequestWithContext(ctx, http.MethodGet, "/metrics", nil))
	for line := range strings.Lines(scrape.Body.String()) {
		if strings.HasPrefix(line, "hmz_cost_dollars_total") {
			fmt.Print(line)
		}
	}
	// Output: hmz_cost_dollars_total{model="claude-sonnet-4-5"} 0.0045
}
