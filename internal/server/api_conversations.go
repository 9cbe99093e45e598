package server

import (
	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/wire"
)

func (s *Server) registerConversations(service api.ConversationService) {
	handleCompressed(s.Mux, wire.Show, service.Show)
	handle(s.Mux, wire.Search, service.Search)
}
