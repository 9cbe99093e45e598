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

// A ledger turns totals, which imports and prices raise and corrections and pruning lower,
// into counters. The work before sealedUntil is sealed: whatever happens to it changes nothing.
// Of the work since, each update compares the sums with those that the one before saw:
//
//   - what has left one account and entered another was renamed, and counts for nothing;
//   - any other fall is remembered as the account's excess, since a counter cannot fall;
//   - any other rise first makes up for the excess, and then raises the counter;
//   - after a change of prices, only the cost of the tokens that are new counts.
//
// The store keeps the ledger, so that it outlasts a restart and all readers agree.
type ledger struct {
	sealedUntil model.Time
	prices      uint64     // The revision of those that were last used. Zero if it is not known.
	latest      model.Time // Of the spending that has been seen.
	accounts    map[name]*account
}

// An account is the counters of one thing. The JSON tags are a stored format.
type account struct {
	name
	Shown   vector     `json:"Shown"`
	Seen    vector     `json:"Seen"`             // Its unsealed work at the last update.
	Excess  vector     `json:"Excess"`           // How much of each quantity was shown, and has since been taken back.
	Sealed  vector     `json:"Sealed,omitempty"` // Format 1 has this in place of Seen and Excess.
	From    model.Time `json:"From,omitempty"`   // Its work of earlier buckets is the overflow's.
	Last    model.Time `json:"Last"`             // The latest bucket in which it had work.
	Created model.Time `json:"Born,omitempty"`   // A moment at which it was zero, if scrapes saw that.
}

// sealableAt is the sealedUntil of a ledger that is up to date.
func sealableAt(now model.Time) model.Time { return bucketOf(now.Add(-maxLateness)) }

// sealingAt is the sealedUntil that an update will give the ledger.
func (l *ledger) sealingAt(now model.Time) model.Time { return max(l.sealedUntil, sealableAt(now)) }

func (l *ledger) isRepriced(prices uint64) bool { return l.prices != 0 && l.prices != prices }

// update brings the ledger up to date with all the work since sealedUntil.
func (l *ledger) update(work *tally, prices uint64, now model.Time) {
	sealedUntil := l.sealingAt(now)
	var created model.Time
	if sealedUntil.Sub(l.sealedUntil) <= model.UsageBucket {
		created = now.Add(-createdLead)
	}
	l.openAccounts(work.entries, now, created)

	changes := map[*account]*change{}
	changeOf := func(a *account) *change {
		if changes[a] == nil {
			s := a.Subject
			changes[a] = &change{account: a, work: s.vector(), latest: s.vector(), unsealed: s.vector()}
		}
		return changes[a]
	}
	for e, v := range work.entries {
		a := l.accounts[e.name]
		if a == nil || e.bucket < a.From {
			a = l.open(e.Subject.overflow(), created)
			a.Last = max(a.Last, e.bucket)
		}
		c := changeOf(a)
		c.work.add(v)
		if e.isLatest {
			c.latest.add(v)
		}
		if e.bucket >= sealedUntil {
			c.unsealed.add(v)
		}
	}

	var bySubject [subjects][]*change
	for _, a := range l.sorted() {
		bySubject[a.Subject] = append(bySubject[a.Subject], changeOf(a))
	}
	for s, own := range bySubject {
		creditAll(subject(s), own, l.isRepriced(prices))
	}
	for a, c := range changes {
		a.Seen = c.unsealed
	}
	l.sealedUntil = sealedUntil
	l.prices = prices
	l.latest = min(max(l.latest, work.latest), now)
}

// raise keeps the counters from falling below some that were shown from a ledger which was then
// overwritten. The work behind the difference is yet to be seen, and must not count again.
func (a *account) raise(shown vector) {
	before := slices.Clone(a.Shown)
	a.Shown.raise(shown)
	for _, q := range quantities[a.Subject] {
		a.Excess[q.first] += q.total(a.Shown) - q.total(before)
	}
}

func (l *ledger) open(n name, created model.Time) *account {
	if l.accounts[n] == nil {
		s := n.Subject
		l.accounts[n] = &account{name: n, Shown: s.vector(), Seen: s.vector(), Excess: s.vector(), Created: created}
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
	Prices      uint64     `json:"Prices"`
	Latest      model.Time `json:"Latest"`
	Accounts    []*account `json:"Accounts"`
}

// encode gives equal ledgers equal bytes.
func (l *ledger) encode() []byte {
	stored := storedLedger{SealedUntil: l.sealedUntil, Prices: l.prices, Latest: l.latest, Accounts: l.sorted()}
	text, _ := json.Marshal(stored) // Texts and counts always encode.
	return storage.Compress(text)
}

// decodeLedger gives nil for one that is absent or damaged.
func decodeLedger(encoded []byte) *ledger {
	var stored storedLedger
	if text, err := storage.Decompress(encoded); err != nil || json.Unmarshal(text, &stored) != nil {
		return nil
	}
	l := &ledger{sealedUntil: stored.SealedUntil, prices: stored.Prices, latest: stored.Latest, accounts: map[name]*account{}}
	for _, a := range stored.Accounts {
		if a == nil || a.Subject >= subjects {
			return nil
		}
		a.upgrade()
		size := vectorSizes[a.Subject]
		if len(a.Shown) != size || len(a.Seen) != size || len(a.Excess) != size {
			return nil
		}
		l.accounts[a.name] = a
	}
	return l
}

// upgrade converts an account of format 1, which has no weight. Its counters
// were its sealed work and the most that its unsealed work had been.
func (a *account) upgrade() {
	if a.Sealed == nil || len(a.Sealed) != len(a.Shown) || len(a.Shown) > vectorSizes[a.Subject] {
		return
	}
	shown := a.Shown
	a.Shown = a.Subject.vector()
	a.Seen = a.Subject.vector()
	a.Excess = a.Subject.vector()
	for i, sealed := range a.Sealed {
		a.Shown[i] = shown[i]
		a.Seen[i] = shown[i] - sealed
	}
	a.Sealed = nil
}
