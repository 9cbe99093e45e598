package roster

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/storage"
)

// The records of machines that stay, and of those that come and go, which nobody lists.
const (
	laptopPath = "laptop "
	jobPath    = "job "
)

// A Laptop is a machine that sends its log. Its tags are a stored format.
type Laptop struct {
	ID       string    `json:"id"`
	User     string    `json:"user"`
	Host     string    `json:"host"`
	Version  string    `json:"version"`
	Contact  time.Time `json:"contact"`  // By the server's clock.
	Sequence int64     `json:"sequence"` // That of its latest batch.
	Digest   uint64    `json:"digest"`   // Of the latest batch that had facts.
	Waiting  int       `json:"waiting"`  // The sessions that it had yet to send.
	Stays    bool      `json:"stays"`    // It is expected to be heard from again.
	HasLeft  bool      `json:"has_left,omitempty"`
}

// Record is the cursor to store with the laptop's facts.
func (l *Laptop) Record() storage.Cursor {
	path := jobPath
	if l.Stays {
		path = laptopPath
	}
	cursor := record(path+l.User+" "+l.ID, l)
	cursor.Order = l.Sequence
	return cursor
}

// Laptop is what is known of a user's machine. It has no Sequence if nothing is.
func (r Roster) Laptop(ctx context.Context, user, id string) (Laptop, error) {
	laptop := Laptop{ID: id, User: user}
	paths := []string{laptopPath + user + " " + id, jobPath + user + " " + id}
	cursors, err := r.Store.Cursors(ctx, paths...)
	for _, path := range paths {
		if cursor, found := cursors[path]; found {
			err := json.Unmarshal(cursor.State, &laptop)
			return laptop, err
		}
	}
	return laptop, err
}

// forgottenAfter is the silence after which a laptop is taken to be out of use.
const forgottenAfter = 30 * 24 * time.Hour

// Laptops lists those that are expected to be heard from, by user and host.
// It goes by this machine's clock, as Contact does.
func (r Roster) Laptops(ctx context.Context) ([]Laptop, error) {
	all, err := recordsUnder[Laptop](ctx, r.Store, laptopPath)
	maps.DeleteFunc(all, func(_ string, l Laptop) bool { return l.HasLeft || time.Since(l.Contact) > forgottenAfter })
	return slices.SortedFunc(maps.Values(all), func(a, b Laptop) int {
		return cmp.Or(strings.Compare(a.User, b.User), strings.Compare(a.Host, b.Host), strings.Compare(a.ID, b.ID))
	}), err
}

// Forget stops expecting a user's laptops of a host name, or with none given all, and counts them.
// One that is heard from again is back.
func (r Roster) Forget(ctx context.Context, user, host string) (int, error) {
	laptops, err := r.Laptops(ctx)
	if err != nil {
		return 0, err
	}
	var records []storage.Cursor
	for _, laptop := range laptops {
		if laptop.User == user && (host == "" || strings.EqualFold(host, laptop.Host)) {
			laptop.HasLeft = true
			laptop.Sequence++
			records = append(records, laptop.Record())
		}
	}
	return len(records), r.Store.Append(ctx, nil, records)
}
