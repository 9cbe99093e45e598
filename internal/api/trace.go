package api

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/hmz/hmz/exporter/trace"
	"github.com/hmz/hmz/internal/api/report"
)

// A TraceSummary says what a trace holds, and where it went.
type TraceSummary struct {
	report.About
	File     string `json:"file,omitempty"` // Set by whoever saved it.
	Sessions int    `json:"sessions"`
	Slices   int    `json:"slices"`
	Programs int    `json:"programs"`
}

// Trace implements Service.
func (l *Local) Trace(ctx context.Context, request TraceRequest, open func(string) io.Writer) (*TraceSummary, error) {
	write := trace.Perfetto
	extension := ".pftrace"
	switch request.Format {
	case "", Perfetto:
	case ChromeJSON:
		write = trace.Chrome
		extension = ".json"
	default:
		return nil, fmt.Errorf("%w: a trace's format is perfetto or json, not %q", ErrInvalid, request.Format)
	}

	work, err := l.Select(ctx, request.Selection)
	if err != nil {
		return nil, err
	}
	if len(work.Sessions) == 0 {
		return nil, &Error{Message: strings.Join(work.Notes, "; "), Kind: ErrNotFound}
	}

	out := bufio.NewWriterSize(open(TraceName(work.Name)+extension), 1<<18)
	counts, err := write(out, work)
	if l.repair(ctx, work) {
		work.Notes = append(work.Notes, "hmz has read the damaged work again from any file that it still has: collect again")
	}
	summary := &TraceSummary{
		About:    report.Describe(work),
		Sessions: counts.Sessions,
		Slices:   counts.Slices,
		Programs: counts.Programs,
	}
	return summary, errors.Join(err, out.Flush())
}

// TraceName is a name for the trace of a selection that is safe on any system. It has no extension.
func TraceName(selection string) string {
	words := strings.FieldsFunc(selection, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_'
	})
	name := strings.Join(append([]string{"hmz"}, words...), "-")
	return name[:min(len(name), 80)]
}
