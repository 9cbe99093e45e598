//go:build linux

// Command bench measures hmz beside its peers, and checks every total that it
// reads against the generator's truth. It prints a Markdown table for each part,
// and then the figures that have targets.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/bench/internal/fake"
	"github.com/hmz/hmz/internal/api/report"
)

// A bench is one run of the measurements.
type bench struct {
	ctx                           context.Context
	hmz, jaeger, ccusage, ripgrep string // The programs. A peer that is not given is left out.
	scratch                       string
	tenfold                       bool
	figures                       map[figure]float64
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	b := bench{figures: map[figure]float64{}}
	flag.StringVar(&b.hmz, "hmz", "", "the absolute `path` of hmz")
	flag.StringVar(&b.jaeger, "jaeger", "", "the absolute `path` of Jaeger v2")
	flag.StringVar(&b.ccusage, "ccusage", "", "the absolute `path` of ccusage")
	flag.StringVar(&b.ripgrep, "ripgrep", "", "the absolute `path` of ripgrep")
	flag.BoolVar(&b.tenfold, "tenfold", true,
		"also measure ten times each size, which takes 8 GB of disk")
	only := flag.String("only", "turn,transcripts,search,session,rest,live,laptops,ingest",
		"the `parts` to run; team and laptops-clickhouse, which measure ClickHouse, run only if they are named")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	b.ctx, stop = context.WithTimeout(ctx, time.Hour)
	defer stop()
	b.scratch, err = os.MkdirTemp("", "hmz-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.scratch)) }()

	// Commands go first: Linux counts this process's memory into a child's peak.
	parts := []part{
		{"turn", b.turn},
		{"transcripts", b.transcripts},
		{"search", b.search},
		{"session", b.session},
		{"rest", b.rest},
		{"live", b.live},
		{"laptops", func() error { return b.laptops(nil) }},
		{"laptops-clickhouse", b.laptopsOnClickHouse},
		{"ingest", b.ingest},
		{"team", b.team},
	}

	chosen := strings.Split(*only, ",")
	for _, name := range chosen {
		if !slices.ContainsFunc(parts, func(p part) bool { return p.name == name }) {
			return fmt.Errorf("-only: there is no part %q", name)
		}
	}
	defer b.printFigures()
	for _, part := range parts {
		if !slices.Contains(chosen, part.name) {
			continue
		}
		if err := part.run(); err != nil {
			return fmt.Errorf("%s: %w", part.name, err)
		}
	}
	return nil
}

// A part is a measurement that can be run alone.
type part struct {
	name string
	run  func() error
}

// scales are the multiples of a workload's size that are measured.
func (b *bench) scales() []int {
	if b.tenfold {
		return []int{1, 10}
	}
	return []int{1}
}

func printHeader(columns ...string) {
	fmt.Printf("\n| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat(" --- |", len(columns)))
}

func truthOf(t report.Totals) fake.Truth {
	return fake.Truth{
		Turns:      int(t.Turns),
		ToolCalls:  int(t.ToolCalls),
		Requests:   int(t.Requests),
		Input:      int(t.Tokens.Input),
		Output:     int(t.Tokens.Output),
		CacheRead:  int(t.Tokens.CacheRead),
		CacheWrite: int(t.Tokens.CacheWrite),
	}
}

func check(got, want fake.Truth) error {
	if got != want {
		return fmt.Errorf("the totals are %+v, but the truth is %+v", got, want)
	}
	return nil
}

// quantile sorts its sample.
func quantile[T cmp.Ordered](sample []T, q float64) T {
	slices.Sort(sample)
	return sample[int(q*float64(len(sample)-1)+0.5)]
}
