package server

import "github.com/hmz/hmz/internal/api"

func (s *Server) registerSessions(api.SessionService) {}
