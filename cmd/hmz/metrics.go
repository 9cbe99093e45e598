package main

import (
	"github.com/hmz/hmz/exporter/metrics"
	"github.com/hmz/hmz/internal/server"
)

func init() {
	services = append(services, func(s *server.Server, ingestOnly bool) error {
		if ingestOnly {
			metrics.OfferHealth(s)
		} else {
			metrics.Offer(s)
		}
		return nil
	})
}
