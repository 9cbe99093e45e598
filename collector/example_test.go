package collector_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/hmz/hmz/collector"
)

// This imports a Claude Code transcript into a store of its own.
func Example() {
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "hmz")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)

	path := filepath.Join(folder, "session.jsonl")
	line := `{"type":"user","sessionId":"a","timestamp":"2026-12-01T12:00:00Z","message":{"content":"Hello."}}`
	if err := os.WriteFile(path, []byte(line+"\n"), 0o600); err != nil {
		log.Fatal(err)
	}

	store, err := collector.OpenStore(ctx, filepath.Join(folder, "store"))
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()

	c := collector.New(store, collector.Machine{Name: "laptop"})
	result, err := c.Import(ctx, collector.ImportRequest{Paths: []string{path}})
	if err != nil {
		log.Fatal(err)
	}
	for _, file := range result.Files {
		fmt.Printf("%s: %d record\n", file.Format, file.Records)
	}
	// Output: Claude Code: 1 record
}
