package server

import (
	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/wire"
)

func (s *Server) registerSessions(service api.SessionService) {
	handle(s.Mux, wire.Sessions, service.Sessions)
}
