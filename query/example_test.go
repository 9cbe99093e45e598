package query_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/hmz/hmz/collector"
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
	if _, err := c.Import(ctx, collector.ImportRequest{Paths: []string{"testdata/hello.jsonl"}}); err != nil {
		log.Fatal(err)
	}

	work, err := query.NewReader(store, nil).Select(ctx, query.Selection{Workspace: "/shop"}, time.Now())
	if err != nil {
		log.Fatal(err)
	}

	// The summaries have the totals.
	for _, session := range work.Sessions {
		for _, usage := range session.Usage {
			fmt.Printf("%s: %d tokens, $%g\n", usage.Model, usage.Tokens.Total(), usage.Cost.Dollars())
		}
	}

	// The trees have each thing that was done.
	for tree, err := range work.Trees(query.WithContent) {
		if err != nil {
			log.Fatal(err)
		}
		for turn := range tree.Turns {
			for _, item := range turn.Items {
				if item.Kind == query.KindRequest {
					fmt.Printf("%q was answered %q\n", turn.Title, item.Content.Output)
				}
			}
		}
	}
	// Output:
	// claude-sonnet-4-5: 1100 tokens, $0.0045
	// "Say hello." was answered "Hello."
}
