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
	liveAgents  = 1000
	liveBatch   = 8
	liveHistory = 100_000 // Spans stored before the clock starts.
	liveTime    = 20 * time.Second
	askEvery    = 50 * time.Millisecond
)

func (b *bench) live() error {
	heading("1,000 agents, spans a second", "Status p50 ms", "p99 ms", "A batch shows after, p50 ms", "p99 ms", "Peak MB")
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
	workload := spans.Workload{Seed: 1, Spans: liveHistory + rate*int(liveTime.Seconds()), Runs: 1, Agents: liveAgents, Batch: liveBatch, Start: time.Now().Add(-10 * time.Minute)}
	batches := slices.Collect(workload.Batches)
	send := overHTTP(s)
	history := liveHistory / liveBatch
	if err := errors.Join(sendAll(b.ctx, send, batches[:history], 32, 0), checkStored(s, batches[:history])); err != nil {
		return err
	}
	var latencies, delays []time.Duration
	group, ctx := errgroup.WithContext(b.ctx)
	loading, finish := context.WithCancel(ctx)
	group.Go(func() error {
		defer finish()
		return sendAll(ctx, send, batches[history:], 32, time.Second*liveBatch/time.Duration(rate))
	})
	var probes []spans.Batch
	group.Go(func() (err error) {
		latencies, delays, probes, err = watch(ctx, loading, s, send)
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	peak := s.used().peak
	time.Sleep(time.Second)
	if err := checkStored(s, append(batches, probes...)); err != nil {
		return err
	}
	fmt.Printf("| %d | %d | %d | %d | %d | %d |\n", rate, quantile(latencies, 0.5).Milliseconds(), quantile(latencies, 0.99).Milliseconds(),
		quantile(delays, 0.5).Milliseconds(), quantile(delays, 0.99).Milliseconds(), peak)
	return nil
}

// watch asks for the status while the load lasts. It also sends batches from a
// new agent, one at a time, and times each from its sending until it shows.
func watch(ctx, loading context.Context, s *server, send sender) (latencies, delays []time.Duration, probes []spans.Batch, err error) {
	var sent time.Time
	var shown int64
	for tick := time.Tick(askEvery); loading.Err() == nil; <-tick {
		if len(probes) == int(shown) {
			probe := spans.Workload{Seed: 2 + uint64(shown), Spans: 1, Runs: 1, Agents: 1, Batch: 1, Start: time.Now(), Name: "probe"}
			probes = slices.AppendSeq(probes, probe.Batches)
			sent = time.Now()
			if err := send(ctx, probes[shown].Body); err != nil {
				return nil, nil, nil, err
			}
		}
		asked := time.Now()
		response, err := http.Get("http://" + s.http + "/api/v1/status?everywhere")
		if err != nil {
			return nil, nil, nil, err
		}
		body, err := io.ReadAll(response.Body)
		err = errors.Join(err, response.Body.Close())
		if err != nil || response.StatusCode != http.StatusOK {
			return nil, nil, nil, errors.Join(err, errors.New(response.Status))
		}
		answered := time.Now()
		latencies = append(latencies, answered.Sub(asked))
		if turns := gjson.GetBytes(body, `agents.#(name=="probe").turns`).Int(); turns > shown {
			shown = turns
			delays = append(delays, answered.Sub(sent))
		}
	}
	return latencies, delays, probes, nil
}
