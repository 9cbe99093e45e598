package client

import (
	"context"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/api/wire"
)

// Sessions implements api.Service.
func (c *Client) Sessions(ctx context.Context, request api.SessionsRequest) (*report.Sessions, error) {
	return getJSON[report.Sessions](ctx, c, wire.Sessions.Path, wire.Sessions.Encode(request))
}
