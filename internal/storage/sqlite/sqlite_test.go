package sqlite

import (
	"testing"

	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/storagetest"
)

func TestSuite(t *testing.T) {
	t.Parallel()
	storagetest.Run(t, func(t *testing.T) func() (storage.Store, error) {
		folder := t.TempDir()
		return func() (storage.Store, error) { return Open(t.Context(), folder) }
	})
}
