package transcripts

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/hmz/hmz/bench/internal/fake"
)

// A Session is a transcript of short records, which grows by a turn at a time.
type Session struct {
	transcript
}

// NewSession begins a session in one of a user's projects. Sessions with different seeds share no ids.
func NewSession(home, project string, seed uint64, start time.Time) *Session {
	g := &generator{
		rnd: fake.New(seed, 0),
		dir: filepath.Join(home, ".claude", "projects", "-home-dev-"+project),
		cwd: "/home/dev/" + project,
	}
	return &Session{transcript{generator: g, session: g.rnd.UUID(), model: mainModels[0], clock: start}}
}

// ID is the session's id.
func (s *Session) ID() string { return s.session }

// Truth is all that the session has done.
func (s *Session) Truth() fake.Truth { return s.home.Truth }

// AppendTurn adds a turn to the file. Each of its requests but the last calls a tool.
func (s *Session) AppendTurn(requests int) error {
	s.home.Turns++
	s.prompt = s.rnd.UUID()
	s.addBrief(record{Type: "user", PromptID: s.prompt, Message: userMessage{"user", s.rnd.Prose(40)}})
	for range requests - 1 {
		call := block{Type: "tool_use", ID: s.rnd.ID("toolu_01", 22), Name: "Bash"}
		call.Input = object{"command": fmt.Sprint("echo ", s.home.ToolCalls)}
		s.addResponse(call, "tool_use")
		result := block{Type: "tool_result", ToolUseID: call.ID, Content: "ok"}
		s.addBrief(record{Type: "user", PromptID: s.prompt, Message: userMessage{"user", []block{result}}})
		s.home.ToolCalls++
	}
	s.addResponse(block{Type: "text", Text: s.rnd.Prose(40)}, "end_turn")
	return s.flush()
}

// RecordGap is about the time between two records of a Session.
const RecordGap = 100 * time.Millisecond

func (s *Session) addBrief(r record) {
	s.clock = s.clock.Add(RecordGap - time.Millisecond)
	s.add(r, 1)
}

func (s *Session) addResponse(content block, stop string) {
	billed := tokens{Input: 1 + s.rnd.IntN(9), Output: 1 + s.rnd.IntN(99)}
	s.home.Add(fake.Truth{Requests: 1, Input: billed.Input, Output: billed.Output})
	s.addBrief(record{Type: "assistant", RequestID: s.rnd.ID("req_011C", 20), Message: assistantMessage{
		Model:      s.model,
		ID:         s.rnd.ID("msg_01", 22),
		Type:       "message",
		Role:       "assistant",
		Content:    []block{content},
		StopReason: &stop,
		Usage:      usage{tokens: billed, ServiceTier: "standard"},
	}})
}

func (s *Session) flush() error {
	if err := os.MkdirAll(s.dir, 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(s.Path(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = s.buf.WriteTo(file)
	return errors.Join(err, file.Close())
}

// Path is that of the session's transcript.
func (s *Session) Path() string { return filepath.Join(s.dir, s.session+".jsonl") }
