package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/hmz/hmz/internal/agent/setup"
	"github.com/hmz/hmz/internal/config/datadir"
)

// Probe says why a server would not take an agent's telemetry. It sends an empty
// request, which also a collector that only ingests answers.
func Probe(ctx context.Context, w setup.Wiring) error {
	endpoint := w.Endpoint
	token := w.Bearer
	client := datadir.Client(w.Home)
	defer client.CloseIdleConnections()

	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint+"/v1/traces", http.NoBody)
	if err != nil {
		return err
	}

	request.Header.Set("Content-Type", "application/x-protobuf")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	where := request.URL.Scheme + "://" + request.URL.Host
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("cannot reach %s: %w", where, errors.Unwrap(err))
	}
	defer response.Body.Close()

	switch {
	case response.StatusCode == http.StatusOK:
		return nil
	case response.StatusCode != http.StatusUnauthorized:
		return fmt.Errorf("%s answers telemetry with %s", where, response.Status)
	case token == "":
		return fmt.Errorf("%s needs its token: set HMZ_TOKEN", where)
	}
	return fmt.Errorf("%s refuses the token: check HMZ_TOKEN", where)
}
