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
	// ingestRounds are run by each server in turn, and its median by CPU time counts.
	ingestRounds = 5
)

type ingestCase struct {
	protocol     string
	sender       func(*server) sender
	scale, batch int
	inFlight     int
	rate         figure // Over Jaeger's.
}

func (b *bench) ingest() error {
	printHeader("Spans", "Sent", "Server", "Seconds", "Spans per CPU-second", "Peak MB", "Before the status", "Bytes a span")
	cases := []ingestCase{
		{protocol: "HTTP", sender: overHTTP, scale: 1, batch: 512, inFlight: 4, rate: httpRate},
		{protocol: "gRPC", sender: overGRPC, scale: 1, batch: 512, inFlight: 4, rate: grpcRate},
		{protocol: "HTTP", sender: overHTTP, scale: 1, batch: 8, inFlight: 32, rate: smallBatchRate},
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
		middles := map[string]ingestResult{}
		for _, name := range servers {
			slices.SortFunc(results[name], func(a, b ingestResult) int { return cmp.Compare(a.cpu, b.cpu) })
			middle := results[name][rounds/2]
			middles[name] = middle
			fmt.Printf("| %dk | %s, %d a batch | %s | %.1f | %.0fk | %d | %d | %d |\n",
				workload.Spans/1000, load.protocol, load.batch, name,
				middle.wall.Seconds(), float64(workload.Spans)/middle.cpu.Seconds()/1000, middle.peak, middle.sendingPeak, middle.spanSize)
		}

		own := middles["hmz"]
		if i == 0 {
			plain = own.usage
			b.figures[spanBytes] = float64(own.spanSize)
		}
		if peer, wasRun := middles["Jaeger"]; wasRun {
			b.figures[load.rate] = peer.cpu.Seconds() / own.cpu.Seconds()
		}
		if load.scale > 1 {
			b.figures[ingestPeak] = float64(own.peak) / float64(plain.peak)
			b.figures[tenfoldIngest] = own.cpu.Seconds() / plain.cpu.Seconds()
		}
	}
	return nil
}

// quietSeconds is how long each server must have been idle to have finished. hmz looks for blocks to merge every ten.
var quietSeconds = map[string]int{"hmz": 12, "Jaeger": 2}

type ingestResult struct {
	usage
	sendingPeak int64 // Megabytes, up to the last acknowledgement.
	spanSize    int64 // Bytes on disk.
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
	for quiet := 0; quiet < quietSeconds[name] && err == nil; quiet++ {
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
	result := ingestResult{usage{wall: wall, cpu: after.cpu - before.cpu, peak: after.peak}, sendingPeak, 0}
	if size, err := sizeOf(dataFolder(home)); err == nil {
		result.spanSize = size / int64(load.scale*ingestSpans)
	}
	return result, os.RemoveAll(home)
}
