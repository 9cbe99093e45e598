package dsh_test

import (
	"testing"

	"github.com/hmz/hmz/collector/internal/producer/dsh"
	"github.com/hmz/hmz/collector/internal/producertest"
)

func TestHomes(t *testing.T) { producertest.CheckHomes(t) }

func FuzzRead(f *testing.F) { producertest.Fuzz(f, dsh.Producer.Sources) }
