package presence

import (
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/hmz/hmz/internal/control/mailbox"
)

const questionExtension = ".question"

// A Question is a request for approval that has not been answered. It holds no text, since it stays on the disk.
type Question struct {
	At       time.Time `json:"at"`
	Subagent string    `json:"subagent,omitempty"`
	Command  Mark      `json:"command,omitzero"`
}

// Ask notes a question about the call with some hash.
func Ask(box *mailbox.Mailbox, call string, q Question) error {
	return box.Put(call+questionExtension, q)
}

// Answer takes away the question about a call. Of several callers, only one gets it.
func Answer(box *mailbox.Mailbox, call string) (q Question, found bool) {
	return q, box.Get(call+questionExtension, &q) && box.Remove(call+questionExtension)
}

// DropQuestions forgets the main conversation's, since a refusal calls no hook.
func DropQuestions(box *mailbox.Mailbox) {
	for call, q := range questionsIn(box) {
		if q.Subagent == "" {
			Answer(box, call)
		}
	}
}

func questionsIn(box *mailbox.Mailbox) map[string]Question {
	questions := map[string]Question{}
	for _, name := range box.Names(questionExtension) {
		var q Question
		if box.Get(name, &q) {
			questions[strings.TrimSuffix(name, questionExtension)] = q
		}
	}
	return questions
}

// A Mark finds a shell command among a process's arguments, without holding its text.
type Mark struct {
	Hash   uint64 `json:"hash"`
	Length int    `json:"length"`
}

// The bounds of the text that a mark stands for. A shorter one would be found by chance.
const (
	shortestMark = 4
	longestMark  = 64
)

// MarkOf takes the longest part of a command that no quoting changes. It is zero if that is too short.
func MarkOf(command string) Mark {
	parts := strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune("'\"\\\n…", r) })
	longest := slices.MaxFunc(append(parts, ""), func(a, b string) int { return len(a) - len(b) })
	longest = strings.TrimSpace(longest[:min(len(longest), longestMark)])
	if len(longest) < shortestMark {
		return Mark{}
	}
	return Mark{Hash: xxhash.Sum64String(longest), Length: len(longest)}
}

// IsIn reports whether a process's arguments hold the command.
func (m Mark) IsIn(arguments string) bool {
	for end := m.Length; m.Length > 0 && end <= len(arguments); end++ {
		if xxhash.Sum64String(arguments[end-m.Length:end]) == m.Hash {
			return true
		}
	}
	return false
}
