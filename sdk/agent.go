package sdk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/control/mailbox"
	"github.com/hmz/hmz/internal/otelexport"
	"github.com/hmz/hmz/schemas"
)

// An Agent is who works. It holds one conversation at a time.
type Agent struct {
	run     *Run
	name    string
	person  bool
	session atomic.Pointer[string]
	ledger  ledger
}

// Agent names a member of the run. An empty name is the one given to hmz run.
func (r *Run) Agent(name string) *Agent {
	a := &Agent{run: r, name: otelexport.Clean(cmp.Or(name, r.agent, "agent"))}
	a.ledger.began = r.config.Now()
	a.SetSession("")
	return a
}

// Person names a human who takes turns. People are left out of the handovers.
func (r *Run) Person(name string) *Agent {
	a := r.Agent(cmp.Or(name, "person"))
	a.person = true
	return a
}

// SetSession puts the agent's next turns in another conversation: an earlier one
// that it resumes, or with an empty id, a new one.
func (a *Agent) SetSession(id string) { a.session.Store(new(cmp.Or(id, uuid.NewString()))) }

// Turn opens a turn, which is ended with the answer. It is the agent's own even
// if ctx is another's turn: for work on another's behalf, see Subagent.
func (a *Agent) Turn(ctx context.Context, prompt string) (context.Context, *Span) {
	ctx = outsideTurn(ctx)
	s := scope{run: a.run, agent: a, session: *a.session.Load(), outside: trace.SpanContextFromContext(ctx)}
	if a.person {
		return s.turn(ctx, a.name, prompt, attribute.Bool(schemas.Person, true))
	}
	return s.turn(ctx, a.name, prompt)
}

// Spent is what the agent and its subagents have used in this process.
func (a *Agent) Spent() Spend { return a.ledger.spent() }

// Pace is how fast they used it over the last window of time.
func (a *Agent) Pace(window time.Duration) Pace { return a.ledger.pace(a.run.config.Now(), window) }

// ErrStopped is the cause with which hmz stop cancels the context of Listen.
var ErrStopped = errors.New("stopped by hmz")

// maxUnread is how many messages wait for an agent before more are refused.
const maxUnread = 64

// Listen lets the owner of this machine's hmz reach the agent. hmz send puts its
// message on the channel, which is never closed. hmz stop cancels the context,
// with a cause that wraps ErrStopped. Listening ends with the context or the run.
//
// The error says why the agent cannot be reached. The context and the channel are
// good to use even then.
func (a *Agent) Listen(ctx context.Context) (context.Context, <-chan string, error) {
	messages := make(chan string, maxUnread)
	folder := datadir.Folder(os.Getenv)
	if folder == "" {
		return ctx, messages, errors.New("neither HMZ_HOME nor a home folder is set")
	}

	inbox := mailbox.At(folder, mailbox.Registration{
		Channel: mailbox.SDK,
		Run:     a.run.ID(),
		Agent:   a.name,
		Launch:  a.run.launch,
		Session: uuid.NewString(),
	})

	if err := inbox.Open(); err != nil {
		return ctx, messages, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	serving, stopServing := context.WithCancel(ctx)
	a.run.listeners.Go(func() {
		defer stopServing()
		select {
		case <-serving.Done():
		case <-a.run.closed:
		}
	})

	a.run.listeners.Go(func() {
		inbox.Serve(serving, func(message mailbox.Message) error {
			if message.Action == mailbox.Stop {
				stop(fmt.Errorf("%w: %s", ErrStopped, message.Text))
				return nil
			}
			select {
			case messages <- message.Text:
				return nil
			default:
				return fmt.Errorf("it has %d unread messages", maxUnread)
			}
		})
	})
	return ctx, messages, nil
}
