package gateway

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/hmz/hmz/internal/agent/relay"
	"github.com/hmz/hmz/internal/server"
)

// OfferRelays adds to a server the routes that hmz setup has saved.
func OfferRelays(s *server.Server) {
	client := new(relay.Client)
	s.Go(func(ctx context.Context) error {
		<-ctx.Done()
		client.Close()
		return nil
	})
	var warned atomic.Int64 // The minute of the latest warning.
	warn := func(err error) {
		if minute := time.Now().Unix() / 60; warned.Swap(minute) != minute {
			s.Log.Warn("cannot relay", "error", err)
		}
	}
	s.Mux.HandleFunc("POST "+server.RelayPath+"{id}/v1/{signal}", func(w http.ResponseWriter, r *http.Request) {
		saved, err := relay.Load(s.App.Settings.Home, r.URL.Path)
		if err != nil {
			server.WriteError(w, http.StatusNotFound, "this server has no such relay: run hmz setup again")
			return
		}
		fork := relay.Fork{Record: recorderOf(s, saved), Route: saved.Route, Client: client, Warn: warn}
		fork.ServeHTTP(w, r)
	})
}

func recorderOf(s *server.Server, saved *relay.Saved) relay.Sink {
	return func(ctx context.Context, request *relay.Request) (*relay.Answer, error) {
		keepsText := !saved.NoText && s.App.Live.Current().KeepsText()
		if saved.Server != "" {
			return (&team{saved.Server, saved.Token}).record(ctx, request, keepsText)
		}
		return callHandler(ctx, s.Mux, "/v1/"+request.Signal, headersFor(request, keepsText), request.Body)
	}
}
