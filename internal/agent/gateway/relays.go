package gateway

import (
	"context"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/hmz/hmz/internal/agent/relay"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/server"
)

// RegisterRelays adds to a server the routes that hmz setup has saved.
func RegisterRelays(s *server.Server, settings *config.Reloader, log *slog.Logger) {
	client := new(relay.Client)
	s.Go(func(ctx context.Context) {
		<-ctx.Done()
		client.Close()
	})
	var warned atomic.Int64 // The minute of the latest warning.
	warn := func(err error) {
		minute := time.Now().Unix() / 60
		previous := warned.Swap(minute)
		if previous != minute {
			log.Warn("cannot relay", "error", err)
		}
	}

	s.Mux.HandleFunc("POST "+server.RelayPath+"{id}/v1/{signal}", func(w http.ResponseWriter, r *http.Request) {
		saved, err := relay.Load(settings.Current().Home, r.URL.Path)
		if err != nil {
			server.WriteError(w, http.StatusNotFound, "this server has no such relay: run hmz setup again")
			return
		}
		fork := relay.Fork{Record: recorderOf(s.Mux, settings, saved), Route: saved.Route, Client: client, Warn: warn}
		fork.ServeHTTP(w, r)
	})
}

func recorderOf(local http.Handler, settings *config.Reloader, saved *relay.Saved) relay.Sink {
	return func(ctx context.Context, request *relay.Request) (*relay.Answer, error) {
		keepsText := !saved.NoText && settings.Current().KeepsText()
		return callHandler(ctx, local, "/v1/"+request.Signal, headersFor(request, keepsText), request.Body)
	}
}
