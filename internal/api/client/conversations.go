package client

import (
	"context"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/api/wire"
)

// Show implements api.Service.
func (c *Client) Show(ctx context.Context, request api.ShowRequest) (*report.Conversation, error) {
	return getJSON[report.Conversation](ctx, c, wire.Show.Path, wire.Show.Encode(request))
}

// Search implements api.Service.
func (c *Client) Search(ctx context.Context, request api.SearchRequest) (*report.Hits, error) {
	return getJSON[report.Hits](ctx, c, wire.Search.Path, wire.Search.Encode(request))
}
