package doctor

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/hmz/hmz/internal/agent/relay"
	"github.com/hmz/hmz/internal/agent/setup"
	"github.com/hmz/hmz/internal/config/datadir"
)

// Probe says why a server would not take an agent's telemetry. It sends an empty
// request, which also a collector that only ingests answers.
func Probe(ctx context.Context, w setup.Wiring) error {
	client := datadir.Client(w.Home)
	defer client.CloseIdleConnections()
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()

	header := http.Header{"Content-Type": {"application/x-protobuf"}}
	if w.Bearer != "" {
		header.Set("Authorization", "Bearer "+w.Bearer)
	}
	answer, err := relay.Post(ctx, client, w.Endpoint+"/v1/traces", header, nil)
	switch {
	case err != nil:
		return fmt.Errorf("cannot reach %s: %w", w.Endpoint, err)
	case answer.Code == http.StatusOK:
		return nil
	case answer.Code != http.StatusUnauthorized:
		return fmt.Errorf("%s answers telemetry with %d %s", w.Endpoint, answer.Code, http.StatusText(answer.Code))
	case w.Bearer == "":
		return fmt.Errorf("%s needs its token: set HMZ_TOKEN", w.Endpoint)
	}
	return fmt.Errorf("%s refuses the token: check HMZ_TOKEN", w.Endpoint)
}
