package sqlite

import (
	"testing"

	"github.com/hmz/hmz/internal/store"
	"github.com/hmz/hmz/internal/store/storetest"
)

func TestSuite(t *testing.T) {
	storetest.Run(t, func(t *testing.T) func() (store.Store, error) {
		folder := t.TempDir()
		return func() (store.Store, error) { return Open(t.Context(), folder) }
	})
}
