package pi_test

import (
	"testing"

	"github.com/hmz/hmz/collector/internal/producer/pi"
	"github.com/hmz/hmz/collector/internal/thread/threadtest"
)

func TestHomes(t *testing.T) { threadtest.Run(t) }

func FuzzRead(f *testing.F) { threadtest.Fuzz(f, pi.Formats) }

func TestTextCanBeKeptOutOfCursors(t *testing.T) {
	threadtest.Forgets(t, pi.Formats[0], `{"type":"title","title":"private"}
{"type":"session","id":"a","timestamp":1}
{"type":"custom","id":"1","customType":"user_todo_edit","data":{"phases":[{"tasks":[{"content":"private"}]}]}}
{"type":"message","id":"2","message":{"role":"assistant","content":[{"type":"toolCall","name":"bash","arguments":{"command":"private"}}]}}`)
}
