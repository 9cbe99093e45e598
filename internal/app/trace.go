package app

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/hmz/hmz/exporter/trace"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/query"
)

// A Trace is one that is ready to be written.
type Trace struct {
	Name  string // For its file.
	Write func(io.Writer) (*Collected, error)
}

// Trace prepares that of a selection in the App's own store. The parameter
// format is perfetto or json.
func (a *App) Trace(ctx context.Context, q url.Values) (*Trace, error) {
	write := trace.Perfetto
	extension := ".pftrace"
	switch format := cmp.Or(q.Get("format"), "perfetto"); format {
	case "perfetto":
	case "json", "chrome":
		write = trace.Chrome
		extension = ".json"
	default:
		return nil, fmt.Errorf("%w: a trace's format is perfetto or json, not %q", query.ErrInvalid, format)
	}
	v, err := a.View(ctx, q, Newest)
	if err != nil {
		return nil, err
	}
	if len(v.Sessions) == 0 {
		return nil, refusal{strings.Join(v.Notes, "; "), query.ErrNotFound}
	}
	return &Trace{fileName(v.Name) + extension, func(w io.Writer) (*Collected, error) {
		buffered := bufio.NewWriterSize(w, 1<<18)
		summary, err := write(buffered, v)
		return &Collected{report.Describe(v), "", summary.Sessions, summary.Slices, summary.Programs}, errors.Join(err, buffered.Flush())
	}}, nil
}

// fileName is a name for a trace of a selection that is safe on any system.
func fileName(selection string) string {
	words := strings.FieldsFunc(selection, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_'
	})
	name := strings.Join(append([]string{"hmz"}, words...), "-")
	return name[:min(len(name), 80)]
}
