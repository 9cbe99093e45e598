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
	firstReport    = figure{name: "The first cost report on 500 MB, over ccusage's time", format: "%.2fx", target: 1.5}
	laterReport    = figure{name: "A later report", format: "%.3fx", target: 0.03}
	searchTime     = figure{name: "The slowest search for four bytes or more, over ripgrep's time", format: "%.2fx", target: 1}
	httpRate       = figure{name: "Durable ingest over HTTP, over Jaeger's rate in memory", format: "%.2fx", target: 1.3, isFloor: true}
	grpcRate       = figure{name: "The same over gRPC", format: "%.2fx", target: 1, isFloor: true}
	smallBatchRate = figure{name: "The same in batches of 8", format: "%.2fx", target: 1, isFloor: true}
	spanBytes      = figure{name: "Bytes a span on disk", format: "%.0f", target: 200}
	tenfoldIngest  = figure{name: "Ten times the spans, in CPU time", format: "%.1fx", target: 11}
	tenfoldImport  = figure{name: "Ten times the transcripts, in time", format: "%.1fx", target: 11}
	ingestPeak     = figure{name: "Server's peak memory at 5M spans, over that at 500k", format: "%.2fx", target: 1.3}
	statusLineCPU  = figure{name: "The status line three times a second, at 20,000 sessions, of a core", format: "%.1f%%", target: 5}
	restCPU        = figure{name: "A server at rest on 20,000 sessions, of a core", format: "%.2f%%", target: 0.5}
	restPeak       = figure{name: "Its peak memory, with scrapes", format: "%.0f MB", target: 120}
	batchDelay     = figure{name: "A batch shows in the status of 1,000 busy agents, p99", format: "%.0f ms", target: 250}
)

// printFigures sets each figure beside its target. One is not measured if its part, peer or size was left out.
func (b *bench) printFigures() {
	printHeader("Figure", "Measured", "Target", "Met")
	for _, f := range []figure{
		firstReport, laterReport, httpRate, grpcRate, smallBatchRate, spanBytes, tenfoldIngest, tenfoldImport, searchTime,
		statusLineCPU, restCPU, restPeak, turnCPU, turnPeak, sessionCommand, sessionServer, ingestPeak, batchDelay,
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
