//go:build linux

package main

import (
	"cmp"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hmz/hmz/bench/internal/spans"
)

const (
	ingestSpans = 500_000
	// ingestRounds are run by each server in turn, and its best counts. On a virtual machine
	// the first use of memory is slow, which would hold back the server that takes more.
	ingestRounds = 3
)

type ingestCase struct {
	protocol     string
	sender       func(*server) sender
	scale, batch int
	inFlight     int
}

func (b *bench) ingest() error {
	printHeader("Spans", "Sent", "Server", "Seconds", "Spans per CPU-second", "Peak MB", "Before the status", "Bytes a span")
	cases := []ingestCase{
		{protocol: "HTTP", sender: overHTTP, scale: 1, batch: 512, inFlight: 4},
		{protocol: "gRPC", sender: overGRPC, scale: 1, batch: 512, inFlight: 4},
		{protocol: "HTTP", sender: overHTTP, scale: 1, batch: 8, inFlight: 32},
	}
	if b.tenfold {
		cases = append(cases, ingestCase{protocol: "HTTP", sender: overHTTP, scale: 10, batch: 512, inFlight: 4})
	}

	var plain usage // Of hmz in the first case, which the figures are of.
	for i, load := range cases {
		workload := spans.Workload{
			Seed:   1,
			Spans:  load.scale * ingestSpans,
			Runs:   load.scale * 10,
			Agents: 8,
			Batch:  load.batch,
			Start:  time.Now().AddDate(0, 0, -2),
		}
		// The tenfold load is made as it is sent, since it would take 8 GB to hold.
		batches := iter.Seq[spans.Batch](workload.Batches)
		if load.scale == 1 {
			batches = slices.Values(slices.Collect(batches))
		}
		servers := []string{"Jaeger", "hmz"}
		rounds := ingestRounds
		if b.jaeger == "" || load.scale > 1 {
			servers = servers[1:]
		}
		if load.scale > 1 {
			rounds = 1
		}
		results := map[string][]ingestResult{}
		for _, name := range slices.Repeat(servers, rounds) {
			result, err := b.ingestInto(name, load, batches)
			if err != nil {
				return err
			}
			results[name] = append(results[name], result)
		}
		used := map[string]usage{}
		for _, name := range servers {
			best := slices.MinFunc(results[name], func(a, b ingestResult) int { return cmp.Compare(a.cpu, b.cpu) })
			used[name] = best.usage
			fmt.Printf("| %dk | %s, %d a batch | %s | %.1f | %.0fk | %d | %d | %s |\n",
				workload.Spans/1000, load.protocol, load.batch, name,
				best.wall.Seconds(), float64(workload.Spans)/best.cpu.Seconds()/1000, best.peak, best.sendingPeak, best.spanSize)
		}
		if i == 0 {
			plain = used["hmz"]
		}
		if i == 0 && b.jaeger != "" {
			b.figures[ingestRate] = used["Jaeger"].cpu.Seconds() / plain.cpu.Seconds()
		}
		if load.scale > 1 {
			b.figures[ingestPeak] = float64(used["hmz"].peak) / float64(plain.peak)
		}
	}
	return nil
}

type ingestResult struct {
	usage
	sendingPeak int64 // Megabytes, up to the last acknowledgement.
	spanSize    string
}

// ingestInto counts, for hmz, everything up to a checked status of all that was sent.
func (b *bench) ingestInto(name string, load ingestCase, batches iter.Seq[spans.Batch]) (ingestResult, error) {
	home := filepath.Join(b.scratch, "ingest")
	start := b.startJaeger
	if name == "hmz" {
		start = b.startHmz
	}

	s, err := start(home)
	if err != nil {
		return ingestResult{}, err
	}
	before := s.used()
	began := time.Now()
	sent, err := sendAsMade(b.ctx, load.sender(s), batches, load.inFlight)
	sendingPeak := s.used().peak
	if err == nil && name == "hmz" {
		err = checkStored(s, sent)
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

	s.stop()
	if err != nil {
		return ingestResult{}, err
	}
	result := ingestResult{usage{wall: wall, cpu: after.cpu - before.cpu, peak: after.peak}, sendingPeak, "none"}
	if size, err := sizeOf(dataFolder(home)); err == nil {
		result.spanSize = fmt.Sprint(size / int64(load.scale*ingestSpans))
	}
	return result, os.RemoveAll(home)
}
