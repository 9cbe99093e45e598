package alert

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/atomicfile"
)

// deliverWithin is how long a post that fails is tried again.
const deliverWithin = 24 * time.Hour

// The files of an outbox, in the data folder.
const (
	sentFile    = "alerts-sent"    // An id on each line.
	pendingFile = "alerts-pending" // A JSON list.
)

// An outbox holds the alerts that are yet to be delivered, which may no longer be
// current by then, and remembers those that were. It outlasts a restart.
type outbox struct {
	folder  string
	known   map[string]bool // The ids of both. Nil until the files have been read.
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

func (o *outbox) read(name string) ([]byte, error) {
	text, err := os.ReadFile(filepath.Join(o.folder, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}

func (o *outbox) load() error {
	if o.known != nil {
		return nil
	}
	sent, sentErr := o.read(sentFile)
	pending, pendingErr := o.read(pendingFile)
	if err := errors.Join(sentErr, pendingErr); err != nil {
		return err
	}
	o.known = map[string]bool{}
	for id := range strings.FieldsSeq(string(sent)) {
		o.known[id] = true
	}
	if len(pending) == 0 {
		return nil
	}
	err := json.Unmarshal(pending, &o.pending)
	o.pending = slices.DeleteFunc(o.pending, func(p *pendingAlert) bool { return p == nil || o.known[p.Notice.ID] })
	for _, p := range o.pending {
		o.known[p.Notice.ID] = true
	}
	return err
}

// add queues the notices that are new. They are delivered even if they cannot be saved.
func (o *outbox) add(notices []notice, now time.Time) error {
	if err := o.load(); err != nil {
		return err
	}
	before := len(o.pending)
	for _, n := range notices {
		if !o.known[n.ID] {
			o.known[n.ID] = true
			o.pending = append(o.pending, &pendingAlert{Notice: n, Queued: now})
		}
	}
	if len(o.pending) == before {
		return nil
	}
	return o.save()
}

// due lists those to try now: the new ones in their order, and then those that have waited longest.
func (o *outbox) due(now time.Time) ([]*pendingAlert, error) {
	err := o.load()
	due := slices.DeleteFunc(slices.Clone(o.pending), func(p *pendingAlert) bool { return p.next.After(now) })
	slices.SortStableFunc(due, func(a, b *pendingAlert) int { return a.next.Compare(b.next) })
	return due, err
}

// done takes an alert out for good.
func (o *outbox) done(alert *pendingAlert) error {
	o.pending = slices.DeleteFunc(o.pending, func(p *pendingAlert) bool { return p == alert })
	f, err := os.OpenFile(filepath.Join(o.folder, sentFile), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString("\n" + alert.Notice.ID) // A line that was torn then spoils no other.
	return errors.Join(err, f.Sync(), f.Close(), o.save())
}

func (o *outbox) save() error {
	path := filepath.Join(o.folder, pendingFile)
	if len(o.pending) == 0 {
		return os.RemoveAll(path)
	}
	text, _ := json.Marshal(o.pending) // Texts and times before the year 10000 always encode.
	return atomicfile.Replace(path, text)
}
