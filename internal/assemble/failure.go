package assemble

import (
	"fmt"
	"strconv"

	"github.com/hmz/hmz/internal/fact"
)

// A Failure is the end of a command under hmz run that did not exit with 0.
type Failure struct {
	At   int64 `json:"At"`
	Code int   `json:"Code,omitempty"` // As a shell gives it. Zero if it is not known.
}

// highestSignal bounds the signals whose numbers a shell adds to 128.
const highestSignal = 64

// String is such as "exit code 3".
func (f *Failure) String() string {
	switch signal := f.Code - 128; {
	case f.Code == 0:
		return "no exit code"
	case signal > 0 && signal <= highestSignal:
		return fmt.Sprintf("exit code %d (signal %d)", f.Code, signal)
	}
	return fmt.Sprint("exit code ", f.Code)
}

// noteFailure keeps how a launched command ended, and marks that moment with an
// event: the turn itself may be cut back to the command's start.
func (t *Turn) noteFailure() {
	if !t.Is(fact.Failed) || t.End == 0 {
		return
	}
	code, _ := strconv.Atoi(t.Detail) // A command that could not be started has none.
	t.Failure = &Failure{At: t.End, Code: code}
	t.Items = append(t.Items, &Item{Turn: t, Fact: &fact.Fact{
		Kind: fact.Event, Source: t.Source, Flags: fact.Failed, Key: t.Key + " exit",
		Name: "command ended", Title: t.Failure.String(), Start: t.End, End: t.End,
	}})
}
