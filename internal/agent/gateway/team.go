package gateway

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/agent/relay"
	"github.com/hmz/hmz/internal/mask/redact"
)

// A team is a server that the settings name.
type team struct{ address, token string }

func (t *team) post(ctx context.Context, path string, header http.Header, body []byte) (*relay.Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return relay.Post(ctx, http.DefaultClient, t.address+path, withToken(header, t.token), body)
}

// record sends a request with its secrets masked or, unless keepsText, with no text at all.
// A request that cannot be decoded is refused, since it cannot be redacted.
func (t *team) record(ctx context.Context, request *relay.Request, keepsText bool) (*relay.Answer, error) {
	rewrite := redact.Text
	if keepsText {
		rewrite = redact.Secrets
	}
	contentType := request.Header.Get("Content-Type")
	body, err := request.Inflated()
	if err == nil {
		body, err = collector.Rewrite(request.Signal, contentType, body, rewrite)
	}
	if err != nil {
		return relay.Refusal(http.StatusBadRequest, fmt.Errorf("cannot decode the %s: %w", request.Signal, err)), nil
	}
	answer, err := t.post(ctx, "/v1/"+request.Signal, http.Header{"Content-Type": {"application/x-protobuf"}}, body)
	if err == nil && strings.Contains(contentType, "json") { // A request in JSON expects JSON back.
		answer.Header.Set("Content-Type", "application/json")
		answer.Body = []byte("{}")
	}
	return answer, err
}
