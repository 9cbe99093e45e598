package kimi_test

import (
	"testing"

	"github.com/hmz/hmz/collector/internal/producer/kimi"
	"github.com/hmz/hmz/collector/internal/producertest"
)

func TestHomes(t *testing.T) { producertest.CheckHomes(t) }

func FuzzRead(f *testing.F) { producertest.Fuzz(f, kimi.Producer.Sources) }

func TestTextCanBeKeptOutOfCursors(t *testing.T) {
	producertest.CheckRedacts(t, kimi.Producer.Sources[0], `{"type":"turn.prompt","input":"private","time":1}
{"type":"turn.steer","input":"private"}
{"type":"permission.record_approval_result","action":"private"}
{"type":"context.append_loop_event","event":{"type":"tool.call","name":"Bash","args":{"command":"private"}}}`)
}
