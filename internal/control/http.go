package control

import (
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/view"
)

// A request is the body of a POST.
type request struct {
	Agents      []string `json:"agents"`
	Sessions    []string `json:"sessions"`
	Text        string   `json:"text"`
	Reason      string   `json:"reason"`
	Grace       float64  `json:"grace_seconds"`
	Batch       int      `json:"batch"`
	MaxFailures int      `json:"max_failures"`
}

// DefaultMaxFailures is the percentage of a batch that may fail unless told otherwise.
const DefaultMaxFailures = 50

// Register adds the routes. Selected gives the view that a request's query picks.
func (f *Fleet) Register(mux *http.ServeMux, selected func(*http.Request) (*view.Result, error)) {
	route := func(pattern string, act func(*http.Request, *request, []Target) (any, error)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if code, err := f.authorise(r); err != nil {
				reply(w, code, nil, err)
				return
			}
			body := request{Agents: r.URL.Query()["agent"], MaxFailures: DefaultMaxFailures}
			targets, err := f.requested(w, r, &body, selected)
			var answer any
			if err == nil {
				answer, err = act(r, &body, targets)
			}
			reply(w, http.StatusBadRequest, answer, err)
		})
	}
	route("GET /api/v1/control/targets", func(_ *http.Request, _ *request, targets []Target) (any, error) {
		return map[string]any{"targets": targets}, nil
	})
	route("POST /api/v1/control/send", func(r *http.Request, body *request, targets []Target) (any, error) {
		return f.Send(r.Context(), targets, body.Text)
	})
	route("POST /api/v1/control/stop", func(r *http.Request, body *request, targets []Target) (any, error) {
		grace := time.Duration(min(max(body.Grace, -1), 2*maxGrace.Seconds()) * float64(time.Second))
		return f.Stop(r.Context(), targets, StopOptions{body.Reason, grace, body.Batch, body.MaxFailures})
	})
	route("POST /api/v1/control/keep", func(_ *http.Request, _ *request, targets []Target) (any, error) {
		return f.Keep(targets), nil
	})
}

func (f *Fleet) authorise(r *http.Request) (int, error) {
	secret, err := datadir.Secret(f.Home)
	if err != nil {
		return http.StatusInternalServerError, err
	}
	if subtle.ConstantTimeCompare([]byte(strings.TrimSpace(r.Header.Get(datadir.SecretHeader))), []byte(secret)) != 1 {
		return http.StatusForbidden, errors.New("this needs the header " + datadir.SecretHeader + ", with the text of control.secret in the server's data folder")
	}
	return 0, nil
}

func (f *Fleet) requested(w http.ResponseWriter, r *http.Request, body *request, selected func(*http.Request) (*view.Result, error)) ([]Target, error) {
	if r.Method == http.MethodPost {
		decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20))
		decoder.DisallowUnknownFields() // A misspelt "agents" must not mean everyone.
		if err := decoder.Decode(body); err != nil {
			return nil, fmt.Errorf("cannot read the body, which is a JSON object: %w", err)
		}
	}
	if body.Agents != nil && len(body.Agents) == 0 || body.Sessions != nil && len(body.Sessions) == 0 {
		return nil, errors.New("a list of agents or sessions is empty: leave it out to mean all")
	}
	v, err := selected(r)
	if err != nil {
		return nil, err
	}
	targets, err := f.Targets(Members(v), body.Agents...)
	return slices.DeleteFunc(targets, func(t Target) bool { return body.Sessions != nil && !slices.Contains(body.Sessions, t.Session) }), err
}

// reply sends the answer, or else the error with its code.
func reply(w http.ResponseWriter, code int, answer any, err error) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	if err != nil {
		w.WriteHeader(code)
		answer = map[string]string{"error": err.Error()}
	}
	_ = json.NewEncoder(w).Encode(answer) // The client has left.
}
