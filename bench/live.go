//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"github.com/hmz/hmz/bench/internal/spans"
)

const (
	liveAgents   = 1000
	liveBatch    = 8
	liveHistory  = 100_000 // Spans stored before the clock starts.
	liveTime     = 20 * time.Second
	pollInterval = 50 * time.Millisecond
)

func (b *bench) live() error {
	printHeader("1,000 agents, spans a second", "Status p50 ms", "p99 ms",
		"A batch shows after, p50 ms", "p99 ms", "Peak MB")
	for _, rate := range []int{1000, 5000} {
		if err := b.liveAt(rate); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) liveAt(rate int) error {
	s, err := b.startHmz(filepath.Join(b.scratch, fmt.Sprint("live", rate)))
	if err != nil {
		return err
	}
	defer s.stop()

	workload := spans.Workload{
		Seed:   1,
		Spans:  liveHistory + rate*int(liveTime.Seconds()),
		Runs:   1,
		Agents: liveAgents,
		Batch:  liveBatch,
		Start:  time.Now().Add(-10 * time.Minute),
	}

	batches := slices.Collect(workload.Batches)
	send := overHTTP(s)
	history := liveHistory / liveBatch
	if err := sendAll(b.ctx, send, batches[:history], 32, 0); err != nil {
		return err
	}

	if err := checkStored(s, batches[:history]); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(b.ctx)
	loading, finish := context.WithCancel(ctx)
	group.Go(func() error {
		defer finish()
		return sendAll(ctx, send, batches[history:], 32, time.Second*liveBatch/time.Duration(rate))
	})
	var seen observations
	group.Go(func() (err error) {
		seen, err = watch(ctx, loading, s, send)
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}

	peak := s.used().peak
	time.Sleep(time.Second)
	if err := checkStored(s, append(batches, seen.probes...)); err != nil {
		return err
	}
	if len(seen.delays) == 0 {
		return errors.New("no batch showed in the status while the load lasted")
	}
	b.figures[batchDelay] = max(b.figures[batchDelay], 1000*quantile(seen.delays, 0.99).Seconds())
	fmt.Printf("| %d | %d | %d | %d | %d | %d |\n", rate,
		quantile(seen.latencies, 0.5).Milliseconds(), quantile(seen.latencies, 0.99).Milliseconds(),
		quantile(seen.delays, 0.5).Milliseconds(), quantile(seen.delays, 0.99).Milliseconds(), peak)
	return nil
}

// observations are what watch measured.
type observations struct {
	latencies []time.Duration // Of each request for the status.
	delays    []time.Duration // From the sending of each probe until it showed.
	probes    []spans.Batch
}

// watch asks for the status while the load lasts. Before each request it sends a batch from a
// new agent, which the answer must show.
func watch(ctx, loading context.Context, s *server, send sender) (seen observations, err error) {
	tick := time.Tick(pollInterval)
	for loading.Err() == nil {
		probe := spans.Workload{
			Seed:   2 + uint64(len(seen.probes)),
			Spans:  1,
			Runs:   1,
			Agents: 1,
			Batch:  1,
			Start:  time.Now(),
			Name:   "probe",
		}
		seen.probes = slices.AppendSeq(seen.probes, probe.Batches)
		sent := time.Now()
		if err := send(ctx, seen.probes[len(seen.probes)-1].Body); err != nil {
			return seen, err
		}

		asked := time.Now()
		response, err := http.Get("http://" + s.http + "/api/v1/status?everywhere")
		if err != nil {
			return seen, err
		}
		body, err := io.ReadAll(response.Body)
		err = errors.Join(err, response.Body.Close())
		if err != nil || response.StatusCode != http.StatusOK {
			return seen, errors.Join(err, errors.New(response.Status))
		}
		answered := time.Now()

		seen.latencies = append(seen.latencies, answered.Sub(asked))
		var shown int64
		for _, turns := range gjson.GetBytes(body, `agents.#(name=="probe")#.turns`).Array() {
			shown += turns.Int()
		}
		if int(shown) != len(seen.probes) {
			return seen, fmt.Errorf("the status shows %d of the %d probes that were acknowledged", shown, len(seen.probes))
		}
		seen.delays = append(seen.delays, answered.Sub(sent))
		<-tick
	}
	return seen, nil
}
