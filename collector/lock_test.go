package collector

import (
	"context"
	"errors"
	"os"
	"testing"
	"time"
)

func TestImportsTakeTurnsUnlessTheHolderIsStuck(t *testing.T) {
	folder := t.TempDir()
	first, err := lockImport(t.Context(), folder)
	if err != nil || first.file == nil {
		t.Fatalf("a free lock was not taken: %v", err)
	}

	impatient, cancel := context.WithTimeout(t.Context(), 3*lockPoll)
	defer cancel()
	if _, err := lockImport(impatient, folder); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a held lock was not waited for: %v", err)
	}

	longAgo := time.Now().Add(-2 * lockTimeout)
	if err := os.Chtimes(first.file.Path(), longAgo, longAgo); err != nil {
		t.Fatal(err)
	}
	if second, err := lockImport(t.Context(), folder); err != nil || second.file != nil {
		t.Errorf("a stuck holder was not passed: %v", err)
	}

	first.release()
	third, err := lockImport(t.Context(), folder)
	if err != nil || third.file == nil {
		t.Fatalf("a released lock was not taken: %v", err)
	}
	third.release()
}
