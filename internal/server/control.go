package server

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/wire"
	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/control"
)

// controlPath begins the routes that reach this machine's agents.
const controlPath = "/api/v1/control/"

// A controlRequest is the body of a POST that acts on agents.
type controlRequest struct {
	control.Choice
	Text         string  `json:"text"`
	Reason       string  `json:"reason"`
	GraceSeconds float64 `json:"grace_seconds"`
	Batch        int     `json:"batch"`
	MaxFailures  int     `json:"max_failures"`

	members  []control.Member
	namesAny bool // It names agents or sessions, in its body or in its selection.
}

func (r *controlRequest) stopOptions() control.StopOptions {
	// A grace that is out of range stays so, to be refused, but cannot overflow.
	seconds := min(max(r.GraceSeconds, -1), 2*control.MaxGrace.Seconds())
	return control.StopOptions{
		Reason:      r.Reason,
		Grace:       time.Duration(seconds * float64(time.Second)),
		Batch:       r.Batch,
		MaxFailures: r.MaxFailures,
	}
}

// A controlAction does something to the targets of a request, and returns the answer.
type controlAction func(context.Context, *controlRequest, []control.Target) (any, error)

// RegisterControl adds the routes that send to this machine's agents and stop them.
// They need the data folder's secret, whoever asks.
func (s *Server) RegisterControl(service api.Service, fleet *control.Fleet) {
	handle := func(pattern string, takesParts bool, act controlAction) {
		s.Mux.Handle(pattern, &controlHandler{service: service, fleet: fleet, takesParts: takesParts, act: act})
	}
	handle("GET "+controlPath+"targets", false, func(_ context.Context, r *controlRequest, targets []control.Target) (any, error) {
		return map[string]any{"targets": targets, "parts": fleet.Parts(r.members)}, nil
	})
	handle("POST "+controlPath+"send", false, func(ctx context.Context, r *controlRequest, targets []control.Target) (any, error) {
		if r.namesAny {
			return fleet.Send(ctx, targets, r.Text)
		}
		return fleet.Broadcast(ctx, targets, r.Text)
	})
	handle("POST "+controlPath+"stop", true, func(ctx context.Context, r *controlRequest, targets []control.Target) (any, error) {
		ctx, cancel := s.untilStopping(ctx)
		defer cancel()
		return fleet.Stop(ctx, targets, r.stopOptions())
	})
	handle("POST "+controlPath+"keep", true, func(_ context.Context, _ *controlRequest, targets []control.Target) (any, error) {
		return fleet.Keep(targets), nil
	})
}

// untilStopping is for what must go on though its caller leaves: a context that ends only with the server.
func (s *Server) untilStopping(request context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(request))
	go func() {
		select {
		case <-s.stopping:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

type controlHandler struct {
	service    api.Service
	fleet      *control.Fleet
	takesParts bool // A selection of only subagents means those.
	act        controlAction
}

const needsControlSecret = "this needs the header " + datadir.SecretHeader +
	", with the text of control.secret in the server's data folder"

func (h *controlHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	secret, err := datadir.Secret(h.fleet.Home)
	if err != nil {
		WriteError(w, http.StatusInternalServerError, err.Error())
		return
	}
	given := strings.TrimSpace(r.Header.Get(datadir.SecretHeader))
	if subtle.ConstantTimeCompare([]byte(given), []byte(secret)) != 1 {
		WriteError(w, http.StatusForbidden, needsControlSecret)
		return
	}

	answer, err := h.perform(w, r)
	if err != nil {
		WriteError(w, http.StatusBadRequest, err.Error())
		return
	}
	WriteJSON(w, http.StatusOK, answer)
}

func (h *controlHandler) perform(w http.ResponseWriter, r *http.Request) (any, error) {
	request, err := readControlRequest(w, r)
	if err != nil {
		return nil, err
	}
	selection, err := wire.DecodeSelection(r.URL.Query())
	if err != nil {
		return nil, err
	}
	roster, err := h.service.Members(r.Context(), selection.ForAction())
	if err != nil {
		return nil, err
	}
	request.members = roster.Members
	request.namesAny = len(request.Agents)+len(request.Sessions)+len(selection.Sessions) > 0
	if h.takesParts {
		request.Choice = request.ForStop(roster.Members)
	}
	targets, err := h.fleet.Choose(roster.Members, request.Choice)
	if err != nil {
		return nil, err
	}
	return h.act(r.Context(), request, targets)
}

func readControlRequest(w http.ResponseWriter, r *http.Request) (*controlRequest, error) {
	request := &controlRequest{Choice: control.Choice{Agents: r.URL.Query()["agent"]}, MaxFailures: control.DefaultMaxFailures}
	if r.Method == http.MethodPost {
		decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20))
		decoder.DisallowUnknownFields() // A misspelt "agents" must not mean everyone.
		if err := decoder.Decode(request); err != nil {
			return nil, fmt.Errorf("cannot read the body, which is a JSON object: %w", err)
		}
	}

	isEmptyList := func(list []string) bool { return list != nil && len(list) == 0 }
	if slices.ContainsFunc([][]string{request.Agents, request.Sessions, request.Subagents, request.Shells}, isEmptyList) {
		return nil, errors.New("a list of agents, sessions, subagents or shells is empty: leave it out to mean all")
	}
	return request, nil
}
