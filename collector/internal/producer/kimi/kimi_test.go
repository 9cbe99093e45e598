package kimi_test

import (
	"testing"

	"github.com/hmz/hmz/collector/internal/producer/kimi"
	"github.com/hmz/hmz/collector/internal/thread/threadtest"
)

func TestHomes(t *testing.T) { threadtest.Run(t) }

func FuzzRead(f *testing.F) { threadtest.Fuzz(f, kimi.Formats) }

func TestTextCanBeKeptOutOfCursors(t *testing.T) {
	threadtest.Forgets(t, kimi.Formats[0], `{"type":"turn.prompt","input":"private","time":1}
{"type":"turn.steer","input":"private"}
{"type":"permission.record_approval_result","action":"private"}
{"type":"context.append_loop_event","event":{"type":"tool.call","name":"Bash","args":{"command":"private"}}}`)
}
