package metrics

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
)

const (
	// maxLateness is how long after it was done work still raises a counter, at least.
	maxLateness = time.Hour
	// evictAfter is how long a thing has had no work when its series may go to another.
	evictAfter = 24 * time.Hour
	// createdLead dates a new series before the scrape that first has it.
	createdLead = 10 * time.Second
)

// limits are how many things of each subject have series of their own.
var limits = [subjects]int{modelSubject: 100, agent: 200, tool: 200, purpose: 50, handover: 500}

// A ledger turns totals, which imports raise and corrections and pruning lower,
// into counters. The work before sealedUntil is sealed: it was added up once, and
// whatever happens to it later changes nothing. A counter is the high-water mark
// of that sum and the work since. The store keeps the ledger, so that it outlasts
// a restart and all readers agree.
type ledger struct {
	sealedUntil model.Time
	accounts    map[name]*account
}

// An account is the counters of one thing. The JSON tags are a stored format.
type account struct {
	name
	Sealed  vector     `json:"Sealed"`
	Shown   vector     `json:"Shown"`
	From    model.Time `json:"From,omitempty"` // Its work of earlier buckets is the overflow's.
	Last    model.Time `json:"Last"`           // The latest bucket in which it had work.
	Created model.Time `json:"Born,omitempty"` // A moment at which it was zero, if scrapes saw that.
}

// sealableAt is the sealedUntil of a ledger that is up to date.
func sealableAt(now model.Time) model.Time { return bucketOf(now.Add(-maxLateness)) }

// update brings the ledger up to date with all the work since sealedUntil.
func (l *ledger) update(work map[entry]vector, now model.Time) {
	sealedUntil := max(l.sealedUntil, sealableAt(now))
	var created model.Time
	if sealedUntil.Sub(l.sealedUntil) <= model.UsageBucket {
		created = now.Add(-createdLead)
	}
	l.openAccounts(work, now, created)

	unsealed := map[*account]vector{}
	for e, v := range work {
		a := l.accounts[e.name]
		if a == nil || e.bucket < a.From {
			a = l.open(e.Subject.overflow(), created)
			a.Last = max(a.Last, e.bucket)
		}
		if e.bucket < sealedUntil {
			a.Sealed.add(v)
			continue
		}
		if unsealed[a] == nil {
			unsealed[a] = a.Subject.vector()
		}
		unsealed[a].add(v)
	}

	for _, a := range l.accounts {
		total := slices.Clone(a.Sealed)
		total.add(unsealed[a])
		a.Shown.raise(total)
	}
	l.sealedUntil = sealedUntil
}

func (l *ledger) open(n name, created model.Time) *account {
	if l.accounts[n] == nil {
		l.accounts[n] = &account{name: n, Sealed: n.Subject.vector(), Shown: n.Subject.vector(), Created: created}
	}
	return l.accounts[n]
}

// openAccounts opens accounts for new things, the latest at work first, while there is
// room or an account that is out of use.
func (l *ledger) openAccounts(work map[entry]vector, now, created model.Time) {
	newcomers := map[name]model.Time{}
	for e := range work {
		if a := l.accounts[e.name]; a != nil {
			a.Last = max(a.Last, e.bucket)
		} else {
			newcomers[e.name] = max(newcomers[e.name], e.bucket)
		}
	}

	var held [subjects][]*account // The longest out of use first.
	for _, a := range l.sorted() {
		if a.name != a.Subject.overflow() {
			held[a.Subject] = append(held[a.Subject], a)
		}
	}
	for _, accounts := range held {
		slices.SortStableFunc(accounts, func(a, b *account) int { return cmp.Compare(a.Last, b.Last) })
	}

	latestFirst := func(a, b name) int { return cmp.Or(cmp.Compare(newcomers[b], newcomers[a]), compareNames(a, b)) }
	for _, n := range slices.SortedFunc(maps.Keys(newcomers), latestFirst) {
		var from model.Time
		if own := held[n.Subject]; len(own) >= limits[n.Subject] {
			// An account with unsealed work stays, or that would show again in the overflow.
			canEvict := own[0].Last <= sealableAt(now).Add(-evictAfter) && own[0].Last < l.sealedUntil
			if !canEvict || newcomers[n] < sealableAt(now) {
				continue
			}
			delete(l.accounts, own[0].name)
			held[n.Subject] = own[1:]
			// What the overflow may have shown must stay there, or it would count twice.
			if other := l.accounts[n.Subject.overflow()]; other != nil && other.Last >= l.sealedUntil {
				from = min(other.Last, bucketOf(now)).Add(model.UsageBucket)
			}
		}
		a := l.open(n, created)
		a.From = from
		a.Last = newcomers[n]
		held[n.Subject] = append(held[n.Subject], a)
	}
}

// labelOf is the value under which a thing is exported.
func (l *ledger) labelOf(s subject, text string) string {
	if value := label(text); l.accounts[name{Subject: s, Value: value}] != nil {
		return value
	}
	return overflow
}

func compareNames(a, b name) int {
	return cmp.Or(cmp.Compare(a.Subject, b.Subject), strings.Compare(a.Value, b.Value), strings.Compare(a.To, b.To))
}

func (l *ledger) sorted() []*account {
	return slices.SortedFunc(maps.Values(l.accounts), func(a, b *account) int { return compareNames(a.name, b.name) })
}

type storedLedger struct {
	SealedUntil model.Time `json:"Horizon"`
	Accounts    []*account `json:"Accounts"`
}

// encode gives equal ledgers equal bytes.
func (l *ledger) encode() []byte {
	text, _ := json.Marshal(storedLedger{l.sealedUntil, l.sorted()}) // Texts and counts always encode.
	return storage.Compress(text)
}

// decodeLedger gives nil for one that is absent or damaged.
func decodeLedger(encoded []byte) *ledger {
	var stored storedLedger
	if text, err := storage.Decompress(encoded); err != nil || json.Unmarshal(text, &stored) != nil {
		return nil
	}
	l := &ledger{stored.SealedUntil, map[name]*account{}}
	for _, a := range stored.Accounts {
		if a == nil || a.Subject >= subjects || len(a.Sealed) != vectorSizes[a.Subject] || len(a.Shown) != len(a.Sealed) {
			return nil
		}
		l.accounts[a.name] = a
	}
	return l
}
