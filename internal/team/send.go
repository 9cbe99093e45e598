package team

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/logsync"
	"github.com/hmz/hmz/internal/progress"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/sqlite"
	"github.com/hmz/hmz/query"
)

// A Sender sends one store's log. Any number of processes may each have one: they take turns.
type Sender struct {
	Store    *sqlite.Store
	Reader   *query.Reader
	Settings *config.Reloader
	Version  string
	// Stays says that the server is to expect this machine again, and to mark its totals if it falls silent.
	Stays bool
}

// A Result is what one Sync did.
type Result struct {
	Server   string  `json:"server"`
	Sessions int     `json:"sent_sessions"`
	Bytes    int64   `json:"sent_bytes"` // On the wire.
	Left     Backlog `json:"waiting"`
	Damaged  int     `json:"damaged_blocks"` // They were passed over.

	Interval time.Duration `json:"-"` // What the server asks for, if it was sent anything.
}

// About this much is sent at once.
const (
	batchBytes = 1 << 20
	batchFacts = logsync.MaxFacts / 2
	batchParts = logsync.MaxParts / 2
)

// lock keeps the other senders of the data folder waiting, until unlock is called.
func (s *Sender) lock(ctx context.Context) (unlock func(), err error) {
	lock := flock.New(filepath.Join(s.Store.Folder(), "sync.lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, fmt.Errorf("cannot take a turn at sending: %w", err)
	}
	return func() { _ = lock.Close() }, nil // Nothing was written.
}

// Sync sends each destination what it lacks, and tells it so even if that is nothing. It is safe to interrupt.
func (s *Sender) Sync(ctx context.Context) (results []*Result, err error) { return s.sync(ctx, 0) }

// sync leaves alone a destination that lacks nothing, and has had contact within some time.
func (s *Sender) sync(ctx context.Context, within time.Duration) (results []*Result, err error) {
	if len(Destinations(s.Settings.Current())) == 0 {
		return nil, nil
	}
	unlock, err := s.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := s.Settings.Fault(); err != nil { // Its owner may have meant to send less.
		return nil, fmt.Errorf("nothing is sent while the settings are faulty: %w", err)
	}

	for _, to := range Destinations(s.Settings.Current()) {
		t, ownErr := s.begin(ctx, &to)
		if ownErr == nil {
			ownErr = t.run(ctx, within)
		}
		if errors.Is(ownErr, errServerLostData) {
			t.restart()
			ownErr = t.run(ctx, 0)
		}
		if !errors.Is(ownErr, ErrOwnServer) {
			results = append(results, &t.result)
			err = errors.Join(err, ownErr)
		}
	}
	return results, err
}

// A transfer is one Sync with one destination.
type transfer struct {
	*outbox
	settings *config.Reloader
	header   logsync.Batch
	machine  string
	result   Result

	// These are of the batch in the making.
	parts        []logsync.Part
	sent         []*sqlite.Sent
	facts, bytes int
	finished     int // The trees that end in it.
}

func (s *Sender) begin(ctx context.Context, to *Destination) (*transfer, error) {
	settings := s.Settings.Current()
	o, openErr := s.open(ctx, to)
	name, nameErr := o.Name(ctx)
	machine, machineErr := datadir.MachineID(settings.Home)
	id := sha256.Sum256([]byte(machine + " " + name))
	t := &transfer{outbox: o, settings: s.Settings, machine: machine, result: Result{Server: to.Name()}}
	t.header = logsync.Batch{Sender: hex.EncodeToString(id[:16]), Host: settings.Host, Version: s.Version, Stays: s.Stays}
	return t, cmp.Or(openErr, nameErr, machineErr)
}

// ErrOwnServer means that a destination is the server of this very data folder.
var ErrOwnServer = errors.New("that is this machine's own server")

func (t *transfer) run(ctx context.Context, within time.Duration) error {
	var helloErr error
	if t.Acknowledged == 0 { // Nothing goes to a server that has not shown what it is.
		if _, helloErr = hello(ctx, t.to, t.machine); errors.Is(helloErr, ErrOwnServer) {
			return helloErr
		}
	}
	backlog, err := t.backlog(ctx)
	t.result.Left = *backlog
	if err := cmp.Or(err, helloErr); err != nil {
		return err
	}

	t.discard()
	step := progress.Begin(ctx, "Sending", backlog.Sessions)
	defer step.End()
	for i, tree := range backlog.trees {
		step.Reach(int64(i))
		for _, stream := range tree {
			if err := t.addStream(ctx, stream); err != nil {
				return err
			}
		}
		t.finished++
	}
	if backlog.Sessions > 0 || time.Since(t.Contact).Abs() >= within {
		if err := t.flush(ctx); err != nil {
			return err
		}
	}
	t.result.Left = Backlog{Mixed: backlog.Mixed, LastContact: t.Contact}
	if t.Position == backlog.position {
		return nil
	}
	t.Position = backlog.position
	return t.save(ctx, nil)
}

// nextSequence is a time, so that it rises even if the store is put back from a backup.
func (t *transfer) nextSequence() int64 {
	t.Sequence = max(t.Sequence+1, time.Now().UnixNano())
	return t.Sequence
}

func (t *transfer) addStream(ctx context.Context, u *sqlite.Unsent) error {
	if u.Edition == 0 {
		u.Edition = t.nextSequence()
	}
	depth := storage.MetadataOnly
	if t.to.SharesText() {
		depth = storage.WithContent
	}

	for u.Upto < u.Latest {
		ids, blocks, err := t.NextBlocks(ctx, u, depth)
		if err != nil {
			return err
		}
		if len(ids) == 0 { // They have been merged into a later block, or replaced. The next backlog has them.
			break
		}
		for i := range blocks {
			if err := t.addFacts(ctx, u, t.factsOf(blocks[i])); err != nil {
				return err
			}
			u.Upto = ids[i]
		}
	}

	if err := t.makeRoom(ctx); err != nil {
		return err
	}
	t.partOf(u).Completes = !u.Complete
	u.Complete = true
	return nil
}

// factsOf is all that ever leaves of a block.
func (t *transfer) factsOf(block storage.Block) []fact.Fact {
	facts, err := storage.Unpack(nil, []storage.Block{block})
	if err != nil {
		t.result.Damaged++
		block.Content = nil // The numbers may have survived the text.
		facts, _ = storage.Unpack(nil, []storage.Block{block})
	}
	sharesText := t.to.sharesTextOf(&block.Source)
	for i := range facts {
		if !sharesText {
			facts[i].Redact()
		}
		if block.Source.IsUnknown() { // Format 1 masked less.
			_ = facts[i].Validate() // It has passed that before.
		}
	}
	return facts
}

func (t *transfer) addFacts(ctx context.Context, u *sqlite.Unsent, facts []fact.Fact) error {
	for i := range facts {
		if err := t.makeRoom(ctx); err != nil {
			return err
		}
		part := t.partOf(u)
		part.Facts = append(part.Facts, facts[i])
		t.facts++
		t.bytes += facts[i].Size()
	}
	return nil
}

// partOf is the batch's last part, which it adds unless that is of the stream.
func (t *transfer) partOf(u *sqlite.Unsent) *logsync.Part {
	if last := len(t.sent) - 1; last < 0 || t.sent[last] != &u.Sent {
		t.parts = append(t.parts, logsync.Part{Stream: int64(u.Stream), Edition: u.Edition, LostUpto: int64(u.Pruned)})
		t.sent = append(t.sent, &u.Sent)
	}
	return &t.parts[len(t.parts)-1]
}

var errChoiceChanged = errors.New("the settings changed while it was sending: the next sending goes by them")

func (t *transfer) makeRoom(ctx context.Context) error {
	if t.facts < batchFacts && t.bytes < batchBytes && len(t.parts) < batchParts {
		return nil
	}
	isStillChosen := func(d Destination) bool { return reflect.DeepEqual(&d, t.to) }
	if !slices.ContainsFunc(Destinations(t.settings.Current()), isStillChosen) {
		return errChoiceChanged
	}
	return t.flush(ctx)
}

// flush sends the batch, and records that once it is acknowledged.
func (t *transfer) flush(ctx context.Context) error {
	batch := t.header
	batch.Parts = t.parts
	batch.After = t.Acknowledged
	batch.Sequence = t.nextSequence()
	batch.Waiting = t.result.Left.Sessions - t.finished
	answer, size, err := sendBatch(ctx, t.to, &batch)
	if err != nil {
		return err
	}

	t.Acknowledged = batch.Sequence
	t.Contact = time.Now().UTC()
	t.result.Bytes += size
	t.result.Interval = time.Duration(min(answer.IntervalSeconds, heartbeat.Seconds()) * float64(time.Second))
	t.result.Sessions += t.finished
	t.result.Left.Sessions = batch.Waiting
	sent := make([]sqlite.Sent, len(t.sent))
	for i := range sent {
		sent[i] = *t.sent[i]
	}
	t.discard()
	return t.save(ctx, sent)
}

func (t *transfer) discard() {
	t.parts = nil
	t.sent = nil
	t.facts = 0
	t.bytes = 0
	t.finished = 0
}
