package client

import (
	"context"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/api/wire"
)

// Tools implements api.Service.
func (c *Client) Tools(ctx context.Context, request api.ToolsRequest) (*report.Tools, error) {
	return getJSON[report.Tools](ctx, c, wire.Tools.Path, wire.Tools.Encode(request))
}

// Diff implements api.Service.
func (c *Client) Diff(ctx context.Context, request api.DiffRequest) (*report.Diff, error) {
	return getJSON[report.Diff](ctx, c, wire.Diff.Path, wire.Diff.Encode(request))
}
