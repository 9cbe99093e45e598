package cline_test

import (
	"testing"

	"github.com/hmz/hmz/collector/internal/producer/cline"
	"github.com/hmz/hmz/collector/internal/producertest"
)

func TestHomes(t *testing.T) { producertest.CheckHomes(t) }

func FuzzRead(f *testing.F) {
	producertest.Fuzz(f, cline.Producer.Sources,
		`{"messages":[{"role":"user","content":"Go.","ts":1787216401000},{"role":"assistant","metrics":{"inputTokens":1}}]}`)
}
