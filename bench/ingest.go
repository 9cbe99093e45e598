//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hmz/hmz/bench/internal/spans"
)

const ingestSpans = 500_000

type ingestion struct {
	protocol     string
	sender       func(*server) sender
	scale, batch int
	inFlight     int
}

func (b *bench) ingest() error {
	heading("Spans", "Sent", "Server", "Seconds", "Spans per CPU-second", "Peak MB", "Bytes a span")
	ways := []ingestion{{"HTTP", overHTTP, 1, 512, 4}, {"gRPC", overGRPC, 1, 512, 4}, {"HTTP", overHTTP, 1, 8, 32}}
	if b.tenfold {
		ways = append(ways, ingestion{"HTTP", overHTTP, 10, 512, 4})
	}
	for _, way := range ways {
		workload := spans.Workload{Seed: 1, Spans: way.scale * ingestSpans, Runs: way.scale * 10, Agents: 8, Batch: way.batch, Start: time.Now().AddDate(0, 0, -2)}
		batches := slices.Collect(workload.Batches)
		if b.jaeger != "" && way.scale == 1 {
			if err := b.ingestInto("Jaeger", b.startJaeger, way, batches); err != nil {
				return err
			}
		}
		if err := b.ingestInto("hmz", b.startHmz, way, batches); err != nil {
			return err
		}
	}
	return nil
}

// ingestInto counts, for hmz, everything up to a checked status of all that was sent.
func (b *bench) ingestInto(name string, start func(home string) (*server, error), way ingestion, batches []spans.Batch) error {
	home := filepath.Join(b.scratch, "ingest")
	s, err := start(home)
	if err != nil {
		return err
	}
	before, began := s.used(), time.Now()
	if err = sendAll(b.ctx, way.sender(s), batches, way.inFlight, 0); err == nil && name == "hmz" {
		err = checkStored(s, batches)
	}
	wall := time.Since(began)
	// Both may still be at work: Jaeger on its queue, and hmz on merging small blocks.
	after := s.used()
	for quiet := 0; quiet < 12 && err == nil; quiet++ {
		time.Sleep(time.Second)
		if now := s.used(); now.cpu-after.cpu > 50*time.Millisecond {
			quiet = 0
		}
		after = s.used()
	}
	if s.stop(); err != nil {
		return err
	}
	count, stored := way.scale*ingestSpans, "none"
	if size, err := sizeOf(dataOf(home)); err == nil {
		stored = fmt.Sprint(size / int64(count))
	}
	fmt.Printf("| %dk | %s, %d a batch | %s | %.1f | %.0fk | %d | %s |\n",
		count/1000, way.protocol, way.batch, name, wall.Seconds(), float64(count)/(after.cpu-before.cpu).Seconds()/1000, after.peak, stored)
	return os.RemoveAll(home)
}
