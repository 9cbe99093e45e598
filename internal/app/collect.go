package app

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/atomicfile"
	"github.com/hmz/hmz/internal/mask"
)

// Collected says what a trace holds, and where it went.
type Collected struct {
	report.About
	File     string `json:"file,omitempty"`
	Sessions int    `json:"sessions"`
	Slices   int    `json:"slices"`
	Programs int    `json:"programs"`
}

// CollectedTrailer is the HTTP trailer in which the API's trace has its Collected.
const CollectedTrailer = "Hmz-Collected"

// Trailer is the value of CollectedTrailer. Clients read only a few kilobytes of
// it, so the last warnings may be left out.
func (c Collected) Trailer() string {
	for c.Selection = mask.Truncate(c.Selection, 200); ; c.Warnings = c.Warnings[:len(c.Warnings)-1] {
		text, _ := json.Marshal(c) // Texts and counts always encode.
		if value := url.QueryEscape(string(text)); len(value) < 3000 || len(c.Warnings) == 0 {
			return value
		}
	}
}

// Collect writes the trace of a selection to a file, whole or not at all. With
// no file given, it takes a new name in the working folder.
func (a *App) Collect(ctx context.Context, q url.Values, file string) (collected *Collected, err error) {
	q = maps.Clone(q)
	if strings.EqualFold(filepath.Ext(file), ".json") {
		q.Set("format", "json")
	}
	folder := a.Settings.Here
	if file != "" {
		folder = filepath.Dir(a.Settings.Path(file))
	}
	draft, err := atomicfile.Draft(folder)
	if err != nil {
		return nil, err
	}
	defer draft.Discard()
	collected, err = a.WriteTrace(ctx, q, draft)
	if err != nil {
		return nil, err
	}
	collected.File = file
	if file != "" {
		return collected, draft.Replace(a.Settings.Path(file))
	}
	collected.File, err = draft.Add(fileName(collected.Selection), ".pftrace")
	return collected, err
}

// WriteTrace writes the trace of a selection in the App's store or server.
func (a *App) WriteTrace(ctx context.Context, q url.Values, w io.Writer) (*Collected, error) {
	if a.Remote == nil {
		trace, err := a.Trace(ctx, q)
		if err != nil {
			return nil, err
		}
		return trace.Write(w)
	}
	collected := new(Collected)
	return collected, a.Remote.Get(ctx, "trace", q, func(response *http.Response) error {
		if _, err := io.Copy(w, response.Body); err != nil {
			return err
		}
		text, err := url.QueryUnescape(response.Trailer.Get(CollectedTrailer))
		if err != nil || text == "" {
			return err // A proxy may drop trailers.
		}
		return json.Unmarshal([]byte(text), collected)
	})
}
