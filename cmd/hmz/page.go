package main

import (
	"github.com/hmz/hmz/internal/server"
	"github.com/hmz/hmz/internal/server/web"
)

func init() {
	services = append(services, func(s *server.Server, ingestOnly bool) error {
		if !ingestOnly {
			web.Offer(s)
		}
		return nil
	})
}
