//go:build integration

package team_test

import (
	"testing"

	"github.com/hmz/hmz/internal/testutil/chtest"
)

func TestOnClickHouse(t *testing.T) {
	server := chtest.Engine(t)
	for name, test := range onEitherStore {
		t.Run(name, func(t *testing.T) { test(t, server.DSN) })
	}
}
