package alert

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/atomicfile"
)

// deliverWithin is how long a post that fails is tried again.
const deliverWithin = 24 * time.Hour

// The files of an outbox, in the data folder.
const (
	sentFile    = "alerts-sent"    // See sentLog.
	pendingFile = "alerts-pending" // A JSON list.
)

// An outbox holds the alerts that are yet to be delivered, which may no longer be
// current by then, and remembers those that were. It outlasts a restart.
type outbox struct {
	folder  string
	sent    *sentLog // Nil until the files have been read.
	pending []*pendingAlert
}

type pendingAlert struct {
	Notice notice    `json:"notice"`
	Queued time.Time `json:"queued"`

	pause time.Duration // After its latest failure.
	next  time.Time
}

func (p *pendingAlert) postpone(now time.Time) {
	p.pause = min(max(2*p.pause, checkInterval), maxBackoff)
	p.next = now.Add(p.pause)
}

func readIfExists(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}

func (o *outbox) load() error {
	if o.sent != nil {
		return nil
	}
	sent, sentErr := readSentLog(filepath.Join(o.folder, sentFile))
	pending, pendingErr := readIfExists(filepath.Join(o.folder, pendingFile))
	if err := errors.Join(sentErr, pendingErr); err != nil {
		return err
	}
	o.sent = sent
	if len(pending) == 0 {
		return nil
	}
	err := json.Unmarshal(pending, &o.pending)
	o.pending = slices.DeleteFunc(o.pending, func(p *pendingAlert) bool { return p == nil || sent.has(p.Notice.ID) })
	return err
}

// add takes the notices of all the current alerts, and queues those that are new.
// They are delivered even if they cannot be saved.
func (o *outbox) add(notices []notice, now time.Time) error {
	if err := o.load(); err != nil {
		return err
	}
	queued := map[string]bool{}
	for _, p := range o.pending {
		queued[p.Notice.ID] = true
	}

	before := len(o.pending)
	current := map[string]bool{}
	for _, n := range notices {
		if !current[n.ID] && !queued[n.ID] && !o.sent.has(n.ID) {
			o.pending = append(o.pending, &pendingAlert{Notice: n, Queued: now})
		}
		current[n.ID] = true
	}
	err := o.sent.renew(current, now)
	if len(o.pending) == before {
		return err
	}
	return errors.Join(err, o.save())
}

// due lists those to try now: the new ones in their order, and then those that have waited longest.
func (o *outbox) due(now time.Time) ([]*pendingAlert, error) {
	err := o.load()
	due := slices.DeleteFunc(slices.Clone(o.pending), func(p *pendingAlert) bool { return p.next.After(now) })
	slices.SortStableFunc(due, func(a, b *pendingAlert) int { return a.next.Compare(b.next) })
	return due, err
}

// done takes an alert out, and remembers it as sent.
func (o *outbox) done(alert *pendingAlert, now time.Time) error {
	o.pending = slices.DeleteFunc(o.pending, func(p *pendingAlert) bool { return p == alert })
	if err := o.sent.add(alert.Notice.ID, now); err != nil {
		return err
	}
	return o.save()
}

func (o *outbox) save() error {
	path := filepath.Join(o.folder, pendingFile)
	if len(o.pending) == 0 {
		return os.RemoveAll(path)
	}
	text, _ := json.Marshal(o.pending) // Texts and times before the year 10000 always encode.
	return atomicfile.Replace(path, text)
}
