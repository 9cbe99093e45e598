package pi_test

import (
	"testing"

	"github.com/hmz/hmz/collector/internal/producer/pi"
	"github.com/hmz/hmz/collector/internal/producertest"
)

func TestHomes(t *testing.T) { producertest.CheckHomes(t) }

func FuzzRead(f *testing.F) { producertest.Fuzz(f, pi.Producer.Sources) }

func TestTextCanBeKeptOutOfCursors(t *testing.T) {
	producertest.CheckRedacts(t, pi.Producer.Sources[0], `{"type":"title","title":"private"}
{"type":"session","id":"a","timestamp":1}
{"type":"custom","id":"1","customType":"user_todo_edit","data":{"phases":[{"tasks":[{"content":"private"}]}]}}
{"type":"message","id":"2","message":{"role":"assistant","content":[{"type":"toolCall","name":"bash","arguments":{"command":"private"}}]}}`)
}
