package server

import "github.com/hmz/hmz/internal/api"

func (s *Server) registerConversations(api.ConversationService) {}
