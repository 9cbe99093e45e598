package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/hmz/hmz/internal/control/mailbox"
	"github.com/hmz/hmz/internal/model"
)

// A Fleet is the agents that one data folder can reach.
type Fleet struct {
	Home string
	// By names the agent on whose behalf it acts. It is empty for the owner.
	By string
	// Record puts actions on their sessions' timelines.
	Record func(context.Context, []model.Action) error
}

// New makes a fleet that records its actions through a collector's Record.
func New(home string, record func(context.Context, []model.Action) error) *Fleet {
	return &Fleet{Home: home, Record: record}
}

const (
	// MaxText is the bytes of a message. Claude Code takes no more from a hook.
	MaxText = 8000
	// MaxGrace is the longest grace period of a stop.
	MaxGrace = 24 * time.Hour
)

// DefaultMaxFailures is the percentage of a batch that may fail unless told otherwise.
const DefaultMaxFailures = 50

// CheckText says what is wrong with a message.
func CheckText(text string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return errors.New("the message is empty")
	case len(text) > MaxText:
		return fmt.Errorf("the message is longer than %d bytes", MaxText)
	case !utf8.ValidString(text):
		return errors.New("the message is not UTF-8 text")
	}
	return nil
}

// Send gives one message to every target. It fails only for a bad message.
func (f *Fleet) Send(ctx context.Context, targets []Target, text string) (*Report, error) {
	if err := CheckText(text); err != nil {
		return nil, err
	}
	r := newReport("send", targets)
	message := mailbox.Message{Action: mailbox.Send, Text: text, By: f.By}
	f.actOnAll(ctx, r, r.Results, text, func(_ int, t *Target) (Outcome, string) {
		switch {
		case t.Subagent+t.Shell != "":
			return Failed, "only a main conversation takes messages"
		case t.send != nil && t.listening:
			return deliver(ctx, t.send, message)
		case t.send != nil:
			return enqueue(t.send, message)
		case t.stop != nil:
			return Failed, "its command takes no messages: that needs a CLI with hmz's hooks, or a listening SDK"
		case t.Running:
			return Failed, outOfReach
		}
		return Failed, "it is not running"
	})
	return r.summarise(), nil
}

// Broadcast is Send to all of a selection, of which some agents may have finished. It leaves those out, with a
// warning, unless that leaves none: a message that reaches nobody has failed.
func (f *Fleet) Broadcast(ctx context.Context, targets []Target, text string) (*Report, error) {
	var recipients []Target
	var finished []string
	for _, t := range targets {
		if t.Running || t.send != nil || t.stop != nil {
			recipients = append(recipients, t)
		} else {
			finished = append(finished, t.Name())
		}
	}
	if len(recipients) == 0 || len(finished) == 0 {
		return f.Send(ctx, targets, text)
	}
	r, err := f.Send(ctx, recipients, text)
	if err != nil {
		return nil, err
	}
	r.Warnings = append(r.Warnings, "not running, and so left out: "+strings.Join(slices.Compact(finished), ", "))
	return r, nil
}

const outOfReach = "it is out of reach: it was not started by hmz run on this machine, and has neither hmz's hooks nor a listening SDK"

// actOnAll acts on some targets at once, and records how it went.
func (f *Fleet) actOnAll(
	ctx context.Context, r *Report, results []Result, text string, act func(int, *Target) (Outcome, string),
) {
	began := time.Now()
	var group sync.WaitGroup
	for i := range results {
		group.Go(func() { results[i].Outcome, results[i].Detail = act(i, &results[i].Target) })
	}
	group.Wait()
	var actions []model.Action
	for _, result := range results {
		a := f.action(&result.Target, r.Action, string(result.Outcome), text)
		a.At = began
		switch {
		case result.Outcome == Failed:
			a.Failure = result.Detail
		case result.Detail == deliveredByHook:
			continue // The hook records what it delivers, however late.
		}
		actions = append(actions, a)
	}
	f.record(ctx, r, actions)
}

// action is one that is done now.
func (f *Fleet) action(t *Target, name, result, text string) model.Action {
	if t.Shell != "" {
		text = "background shell " + t.Shell + ": " + text
	}
	return model.Action{
		At:      time.Now(),
		Session: cmp.Or(t.Subagent, t.Session),
		Name:    name,
		Result:  result,
		Text:    text,
		By:      f.By,
	}
}

func (f *Fleet) record(ctx context.Context, r *Report, actions []model.Action) {
	if len(actions) == 0 {
		return
	}
	if err := f.Record(context.WithoutCancel(ctx), actions); err != nil {
		r.Warnings = append(r.Warnings, "the action is not on the timeline: "+err.Error())
	}
}
