package server

import (
	"context"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/page"
	"github.com/hmz/hmz/internal/api/wire"
)

// registerPage adds the routes whose answers only the page draws.
func (s *Server) registerPage(service api.Service) {
	handleCompressed(s.Mux, wire.Timeline, service.Timeline)
	handleCompressed(s.Mux, wire.Slice, service.Slice)
	handleCompressed(s.Mux, wire.Spending, service.Spending)

	route := wire.Show
	route.Path = "/page/conversation"
	handleCompressed(s.Mux, route, func(ctx context.Context, request api.ShowRequest) (*page.Conversation, error) {
		conversation, err := service.Show(ctx, request)
		if err != nil {
			return nil, err
		}
		return page.ConversationOf(conversation), nil
	})
}
