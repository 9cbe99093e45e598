package presence

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/hmz/hmz/internal/control/mailbox"
	"github.com/hmz/hmz/internal/process"
)

// A Watcher reports what has become of a data folder's sessions. It is safe for concurrent use,
// and any number of processes may each have one.
type Watcher struct {
	Home string
	// Record stores a JSON list of payloads as if a CLI's hooks had sent them.
	Record func(ctx context.Context, cli string, payloads []byte) error

	mu    sync.Mutex
	trees map[process.ID]*process.Tree // Of the CLIs that have questions open.
}

// A notice is the payload of a hook that the CLI did not call.
type notice struct {
	Event    string    `json:"hook_event_name"`
	Session  string    `json:"session_id"`
	Subagent string    `json:"agent_id,omitempty"`
	At       time.Time `json:"timestamp"`
	Added    struct {
		Asked time.Time `json:"asked,omitzero"`
	} `json:"hmz"`
}

// interval is how often Run looks.
const interval = 2 * time.Second

// Run looks again and again, until the context ends.
func (w *Watcher) Run(ctx context.Context, log *slog.Logger) {
	var failing bool
	for {
		err := w.Look(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			log.Warn("cannot record the end of a session", "error", err)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
		}
	}
}

// Look records the sessions that have ended and the commands that have been approved, and clears old mailboxes away.
func (w *Watcher) Look(ctx context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	boxes, err := mailbox.All(w.Home)
	trees := map[process.ID]*process.Tree{}
	for _, box := range boxes {
		switch e, found := In(box); {
		case !found && box.IsForgotten():
			err = errors.Join(err, box.Delete())
		case !found:
		case e.HasEnded() || !e.Process.IsVisible() && box.IsForgotten():
			err = errors.Join(err, w.end(ctx, e))
		case e.Process.IsVisible():
			err = errors.Join(err, w.noteApprovals(ctx, e, trees))
		}
	}
	w.trees = trees
	return err
}

func (w *Watcher) record(ctx context.Context, cli string, n notice) error {
	payloads, _ := json.Marshal([]notice{n}) // Texts and times of today always encode.
	return w.Record(ctx, cli, payloads)
}

// end closes a mailbox only once the end is stored, so that a failure is tried again.
func (w *Watcher) end(ctx context.Context, e Entry) error {
	ended := notice{Event: "SessionEnd", Session: e.Session, At: cmp.Or(e.Exited, time.Now())}
	if err := w.record(ctx, e.CLI, ended); err != nil {
		return err
	}
	if latest, _ := In(e.Mailbox); latest.Prompted.Equal(e.Prompted) { // Else it has been resumed meanwhile.
		e.Mailbox.Take(mailbox.Send)
		e.Mailbox.Take(mailbox.Stop)
		e.Mailbox.Close()
	}
	return nil
}

// noteApprovals ends the wait for each command that now runs. No hook tells of that before the command is over.
func (w *Watcher) noteApprovals(ctx context.Context, e Entry, trees map[process.ID]*process.Tree) (err error) {
	for call, q := range questionsIn(e.Mailbox) {
		if q.Command == (Mark{}) {
			continue
		}
		tree := cmp.Or(trees[e.Process], w.trees[e.Process], process.NewTree(e.Process.PID))
		trees[e.Process] = tree
		programs := tree.Scan()
		runsIt := func(p process.Process) bool { return p.Start.After(q.At) && q.Command.IsIn(p.Command()) }
		i := slices.IndexFunc(programs, runsIt)
		if i < 0 {
			continue
		}

		answered := notice{Event: "PermissionAnswered", Session: e.Session, Subagent: q.Subagent, At: programs[i].Start}
		answered.Added.Asked = q.At
		if _, isOwn := Answer(e.Mailbox, call); isOwn {
			err = errors.Join(err, w.record(ctx, e.CLI, answered))
		}
	}
	return err
}
