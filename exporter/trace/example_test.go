package trace_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/exporter/trace"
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

	work, err := query.NewReader(store, nil).Select(ctx, query.Selection{Workspace: "/shop"}, time.Now())
	if err != nil {
		log.Fatal(err)
	}

	file, err := os.Create(filepath.Join(folder, "shop.pftrace"))
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()

	summary, err := trace.Perfetto(file, work)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d session, %d slices\n", summary.Sessions, summary.Slices)
	// Output: 1 session, 2 slices
}
