package text

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/progress"
)

func TestReportSaysWhatWasSkippedAndWhy(t *testing.T) {
	report := collector.ImportResult{Unchanged: 1, Files: []collector.FileResult{
		{Path: "a.jsonl", Format: "Claude Code", Records: 1200, Skipped: 2, Reason: "line 7: not valid JSON", Torn: true},
		{Path: "b.pb", Format: "OTLP", Records: 1},
		{Path: "c\x1b[2J.json"},
		{Path: "d.gz", Failure: errors.New("permission denied")},
	}}
	want := `Read 1,201 records from 2 files:
  Claude Code  1 file  1,200 records
  OTLP         1 file  1 record
1 file had nothing new.
Skipped records in 1 file:
  a.jsonl: 2 records, the first at line 7: not valid JSON
Left an unfinished last record for next time in 1 file:
  a.jsonl
Did not recognise 1 file:
  c�[2J.json: not OTLP, nor a transcript that hmz knows
Could not finish 1 file:
  d.gz: permission denied
`
	if diff := cmp.Diff(want, ImportReport(report)); diff != "" {
		t.Error(diff)
	}
}

func TestAnUnknownFileFailsTheImportOnlyIfItWasNamed(t *testing.T) {
	for _, named := range []bool{false, true} {
		if err := (collector.ImportResult{Files: []collector.FileResult{{Named: named}}}).Err(); (err != nil) != named {
			t.Errorf("named %v: %v", named, err)
		}
	}
}

func TestMeterShowsOnlyLongWork(t *testing.T) {
	var terminal strings.Builder
	var clock time.Time
	ctx := progress.With(t.Context(), ProgressMeter(&terminal, func() time.Time { return clock }))
	step := progress.Begin(ctx, "Reading", 8)
	step.Reach(1)
	clock = clock.Add(time.Second)
	step.Reach(2)
	step.Reach(3)
	step.End()
	step.End()
	if got, want := terminal.String(), "\r\x1b[KReading ▰▰▱▱▱▱▱▱ 25%\r\x1b[K"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
