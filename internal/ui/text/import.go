package text

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/format"
)

// maxListed is how many files are named under one heading.
const maxListed = 10

// ImportReport says what was read, and what was skipped and why.
func ImportReport(r collector.ImportResult) string {
	var text strings.Builder
	writeImportTotals(&text, r)
	if isForeignTelemetry(r) {
		text.WriteString("None of it tells of an agent: hmz found no turn, model call or tool call.\n")
	}

	if r.Unchanged > 0 {
		fmt.Fprintf(&text, "%s had nothing new.\n", format.Count(r.Unchanged, "file"))
	}
	if r.Ignored > 0 {
		fmt.Fprintf(&text, "Passed over %s with other extensions; name a file to have it read.\n",
			format.Count(r.Ignored, "file"))
	}

	listFiles(r, &text, "Skipped records in", func(f *collector.FileResult) (string, bool) {
		return fmt.Sprintf("%s, the first at %s", format.Count(f.Skipped, "record"), f.Reason), f.Skipped > 0
	})
	listFiles(r, &text, "Found usage that hmz does not understand in", func(f *collector.FileResult) (string, bool) {
		return "", f.Unknown > 0 && f.Format != ""
	})
	listFiles(r, &text, "Shortened very long records in", func(f *collector.FileResult) (string, bool) {
		return format.Count(f.Clipped, "record"), f.Clipped > 0
	})
	listFiles(r, &text, "Left an unfinished last record for next time in", func(f *collector.FileResult) (string, bool) {
		return "", f.Torn
	})
	listFiles(r, &text, "Found newer copies of", func(f *collector.FileResult) (string, bool) { return "", f.Superseded })
	listFiles(r, &text, "Did not recognise", func(f *collector.FileResult) (string, bool) {
		return cmp.Or(f.Reason, "not OTLP, nor a transcript that hmz knows"), f.Format == "" && f.Failure == nil
	})
	listFiles(r, &text, "Could not finish", func(f *collector.FileResult) (string, bool) {
		return fmt.Sprint(f.Failure), f.Failure != nil
	})
	return text.String()
}

// isForeignTelemetry reports whether all that was read is OTLP that no report will show.
func isForeignTelemetry(r collector.ImportResult) bool {
	hasOTLP := false
	for _, f := range r.Files {
		isTranscript := f.Format != "" && f.Format != "OTLP"
		if f.Facts > 0 || isTranscript {
			return false
		}
		hasOTLP = hasOTLP || f.Format == "OTLP" && f.Records > 0
	}
	return hasOTLP
}

func writeImportTotals(w io.Writer, r collector.ImportResult) {
	var files int
	var records int64
	byFormat := map[string][]collector.FileResult{}
	for _, f := range r.Files {
		if f.Format != "" && !f.Superseded {
			files++
			records += f.Records
			byFormat[f.Format] = append(byFormat[f.Format], f)
		}
	}

	if files == 0 {
		fmt.Fprintln(w, "Read nothing.")
		if len(r.Searched) > 0 {
			fmt.Fprintf(w, "No agent has left files in:\n  %s\n", strings.Join(r.Searched, "\n  "))
		}
		return
	}

	fmt.Fprintf(w, "Read %s from %s:\n", format.Count(records, "record"), format.Count(files, "file"))
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	defer table.Flush()
	for _, name := range slices.Sorted(maps.Keys(byFormat)) {
		records = 0
		for _, f := range byFormat[name] {
			records += f.Records
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\n", name, format.Count(len(byFormat[name]), "file"),
			format.Count(records, "record"))
	}
}

func listFiles(r collector.ImportResult, w io.Writer, heading string, remark func(*collector.FileResult) (string, bool)) {
	var lines []string
	for i := range r.Files {
		if note, applies := remark(&r.Files[i]); applies {
			lines = append(lines, Clean(strings.TrimSuffix(r.Files[i].Path+": "+note, ": ")))
		}
	}
	if len(lines) == 0 {
		return
	}
	fmt.Fprintf(w, "%s %s:\n", heading, format.Count(len(lines), "file"))
	if len(lines) > maxListed+1 {
		lines = append(lines[:maxListed], fmt.Sprintf("and %d more", len(lines)-maxListed))
	}
	fmt.Fprintf(w, "  %s\n", strings.Join(lines, "\n  "))
}
