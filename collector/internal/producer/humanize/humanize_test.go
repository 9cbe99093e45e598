package humanize_test

import (
	"testing"

	"github.com/hmz/hmz/collector/internal/producer/humanize"
	"github.com/hmz/hmz/collector/internal/producertest"
)

func TestHomes(t *testing.T) { producertest.CheckHomes(t) }

func FuzzRead(f *testing.F) { producertest.Fuzz(f, humanize.Producer.Sources) }
