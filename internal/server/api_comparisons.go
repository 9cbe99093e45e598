package server

import (
	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/wire"
)

func (s *Server) registerComparisons(service api.ComparisonService) {
	handle(s.Mux, wire.Tools, service.Tools)
	handle(s.Mux, wire.Diff, service.Diff)
}
