//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/hmz/hmz/bench/internal/fake"
	"github.com/hmz/hmz/bench/internal/transcripts"
	"github.com/hmz/hmz/internal/api/report"
)

const transcriptMegabytes = 500

// The tasks that are compared.
const (
	peerTask  = "ccusage, any report"
	firstTask = "hmz, the first report"
	laterTask = "hmz, each later report"
)

// A task is a command that is measured, and checks its own result.
type task struct {
	name string
	run  func() (usage, error)
}

// inTurns runs all the tasks in each round, so that a change in the machine's speed falls on
// them alike. It returns the medians of each.
func inTurns(rounds int, tasks []task) ([]usage, error) {
	samples := make([][]usage, len(tasks))
	for range rounds {
		for i, task := range tasks {
			used, err := task.run()
			if err != nil {
				return nil, fmt.Errorf("%s: %w", task.name, err)
			}
			samples[i] = append(samples[i], used)
		}
	}
	var medians []usage
	for _, sample := range samples {
		medians = append(medians, median(sample))
	}
	return medians, nil
}

func (b *bench) transcripts() error {
	printHeader("Transcripts", "Work", "Seconds", "CPU-seconds", "Peak MB")
	var plain float64 // The seconds of the first report at the smaller size.
	for _, scale := range b.scales() {
		home := filepath.Join(b.scratch, "transcripts")
		written, err := transcripts.Write(home, scale*transcriptMegabytes*1e6, math.MaxInt, false)
		if err != nil {
			return err
		}
		tasks := b.tasks(home, written.Truth)
		medians, err := inTurns(max(5/scale, 1), tasks)
		if err != nil {
			return err
		}
		seconds := map[string]float64{}
		for i, task := range tasks {
			used := medians[i]
			seconds[task.name] = used.wall.Seconds()
			fmt.Printf("| %d MB | %s | %.3f | %.3f | %d |\n",
				scale*transcriptMegabytes, task.name, used.wall.Seconds(), used.cpu.Seconds(), used.peak)
		}
		if scale == 1 {
			plain = seconds[firstTask]
		} else {
			b.figures[tenfoldImport] = seconds[firstTask] / plain
		}
		if scale == 1 && b.ccusage != "" {
			b.figures[firstReport] = seconds[firstTask] / seconds[peerTask]
			b.figures[laterReport] = seconds[laterTask] / seconds[peerTask]
		}
		if err := os.RemoveAll(home); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) tasks(home string, truth fake.Truth) (tasks []task) {
	spent := truth
	spent.Turns = 0
	spent.ToolCalls = 0
	runCostReport := func() (usage, error) {
		var result report.Cost
		c, err := measure(b.command(home, b.hmz, "cost", "--by", "day,model", "--json"), &result)
		return c, cmp.Or(err, check(truthOf(report.Totals{Spending: result.Totals}), spent))
	}
	if b.ccusage != "" {
		tasks = append(tasks, task{peerTask, func() (usage, error) {
			var result struct {
				Totals struct{ InputTokens, OutputTokens, CacheReadTokens, CacheCreationTokens int }
			}
			c, err := measure(b.command(home, b.ccusage, "claude", "daily", "--offline", "--json"), &result)
			t := result.Totals
			return c, cmp.Or(err, check(fake.Truth{
				Requests:   spent.Requests,
				Input:      t.InputTokens,
				Output:     t.OutputTokens,
				CacheRead:  t.CacheReadTokens,
				CacheWrite: t.CacheCreationTokens,
			}, spent))
		}})
	}

	return append(tasks,
		task{firstTask, func() (usage, error) {
			if err := os.RemoveAll(dataFolder(home)); err != nil {
				return usage{}, err
			}
			return runCostReport()
		}},
		task{laterTask, runCostReport},
		task{"hmz, the status of it all", func() (usage, error) {
			var status report.Status
			c, err := measure(b.command(home, b.hmz, "status", "-A", "--json"), &status)
			return c, cmp.Or(err, check(truthOf(status.Totals), truth))
		}},
		task{"hmz, a trace of it all", func() (usage, error) {
			var collected struct{ Slices int }
			c, err := measure(b.command(home, b.hmz, "collect", "-A", "--json", "-o", "all.pftrace"), &collected)
			if least := truth.Turns + truth.Requests + truth.ToolCalls; err == nil && collected.Slices < least {
				err = fmt.Errorf("%d slices for %d things done", collected.Slices, least)
			}
			return c, errors.Join(err, os.Remove(filepath.Join(home, "all.pftrace")))
		}})
}
