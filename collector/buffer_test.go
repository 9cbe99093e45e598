package collector_test

import (
	"errors"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

func TestAnImportThatFailsMidwayGoesOnWithoutAGap(t *testing.T) {
	t.Parallel()
	const turns = 900 // Of text that does not compress: enough for three commits.
	random := rand.New(rand.NewPCG(1, 1))
	var lines strings.Builder
	for i := range turns {
		text := make([]byte, 12_000)
		for j := range text {
			text[j] = "abcdefghijklmnopqrstuvwxyz    "[random.IntN(30)]
		}
		lines.WriteString(prompt(2*i, string(text)) + "\n" + answer(2*i+1, 1) + "\n")
	}
	for failing := int64(1); failing <= 3; failing++ {
		m := hmztest.New(t)
		var commits atomic.Int64
		m.Collector = collector.New(hookedStore{m.Store, func() error {
			if commits.Add(1) == failing {
				return errors.New("the disk is full")
			}
			return nil
		}}, collector.Machine{Home: m.UserHome, Getenv: func(string) string { return "" }})
		path := m.Append("long.jsonl", lines.String())
		if _, err := m.Collector.Import(t.Context(), collector.ImportRequest{Paths: []string{path}}); err == nil || !strings.Contains(err.Error(), "the disk is full") {
			t.Fatalf("commit %d failed, and the import says: %v", failing, err)
		}
		m.Import(path)
		expectOutput(t, m, turns)
	}
}
