//go:build linux

package main

import "fmt"

// A figure is a result that has a target.
type figure struct {
	name    string
	format  string // Of a value.
	target  float64
	isFloor bool // The target is the least that will do, not the most.
}

var (
	turnCPU        = figure{name: "One more turn, CPU at 50,000 requests over that at 500", format: "%.1fx", target: 3}
	turnPeak       = figure{name: "One more turn, peak memory at 50,000 requests", format: "%.0f MB", target: 150}
	sessionCommand = figure{name: "Status of one session, at 20,000 sessions over 2,000", format: "%.1fx", target: 2}
	sessionServer  = figure{name: "The same from a running server", format: "%.1fx", target: 2}
	laterReport    = figure{name: "A later cost report on 500 MB, over ccusage's time", format: "%.3f", target: 0.05}
	firstReport    = figure{name: "The first report, over ccusage's time", format: "%.2fx", target: 2}
	searchTime     = figure{name: "The slowest search for four bytes or more, over ripgrep's time", format: "%.2fx", target: 2}
	ingestRate     = figure{name: "Ingest, over Jaeger's rate in memory", format: "%.2fx", target: 0.9, isFloor: true}
	ingestPeak     = figure{name: "Server's peak memory at 5M spans, over that at 500k", format: "%.2fx", target: 1.3}
	batchDelay     = figure{name: "A batch shows in the status of 1,000 busy agents, p99", format: "%.0f ms", target: 250}
)

// printFigures sets each figure beside its target. One is not measured if its part, peer or size was left out.
func (b *bench) printFigures() {
	printHeader("Figure", "Measured", "Target", "Met")
	for _, f := range []figure{
		turnCPU, turnPeak, sessionCommand, sessionServer, laterReport, firstReport, searchTime,
		ingestRate, ingestPeak, batchDelay,
	} {
		value, isMeasured := b.figures[f]
		bound := "at most"
		isMet := value <= f.target
		if f.isFloor {
			bound = "at least"
			isMet = value >= f.target
		}

		measured := fmt.Sprintf(f.format, value)
		verdict := "no"
		if !isMeasured {
			measured = "not measured"
			verdict = ""
		} else if isMet {
			verdict = "yes"
		}
		fmt.Printf("| %s | %s | %s %s | %s |\n", f.name, measured, bound, fmt.Sprintf(f.format, f.target), verdict)
	}
}
