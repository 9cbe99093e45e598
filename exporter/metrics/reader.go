package metrics

import (
	"bytes"
	"context"
	"slices"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/query"
)

// ledgerName is that of the cursor that holds the ledger: how far the store has been counted.
const ledgerName = "metrics ledger 1"

// A reader turns the store's work into samples. It is not safe for concurrent use.
type reader struct {
	Config
	shown    []byte // The ledger that was last exported.
	families map[storage.ID]counted
}

// counted is the tally of one edition of a family.
type counted struct {
	*tally
	edition [2]int64
}

func newReader(c Config) *reader { return &reader{Config: c} }

func (r *reader) read(ctx context.Context) (samples, error) {
	now := model.TimeOf(r.Now())
	cursors, err := r.Store.Cursors(ctx, ledgerName)
	if err != nil {
		return nil, err
	}
	stored := cursors[ledgerName].State
	l := r.resume(stored, now)
	recent, err := r.Reader.Recent(ctx, max(l.horizon.Add(-model.IdleGap), 0))
	if err != nil {
		return nil, err
	}
	work, err := r.workSince(ctx, l.horizon, recent, now)
	if err != nil {
		return nil, err
	}
	l.post(work, now)
	// Nothing is exported before it is durable, or a restart could make it fall.
	encoded := l.encode()
	if !bytes.Equal(encoded, stored) {
		if err := r.Store.Append(ctx, nil, []storage.Cursor{{Path: ledgerName, State: encoded}}); err != nil {
			return nil, err
		}
	}
	r.shown = encoded
	s := countersOf(l)
	s.addFleet(viewOf(recent, now.Add(-model.IdleGap), now), r.StaleAfter, l)
	if r.Alerts != nil {
		state, err := r.Alerts(ctx)
		if err != nil {
			return nil, err
		}
		s.addAlerts(state)
	}
	s.gauge(workRead, float64(now)/1e9)
	return s, nil
}

// resume takes up the stored ledger, which any reader may have written, with no
// counter below what this one has shown.
func (r *reader) resume(stored []byte, now model.Time) *ledger {
	l := decodeLedger(stored)
	if !bytes.Equal(stored, r.shown) {
		if own := decodeLedger(r.shown); l == nil {
			l = own
		} else if own != nil {
			for n, a := range own.accounts {
				if theirs := l.accounts[n]; theirs != nil {
					theirs.Shown.raise(a.Shown)
				}
			}
		}
	}
	if l == nil {
		return &ledger{accounts: map[name]*account{}}
	}
	// A clock that was far ahead must not stop the counters until that time has come.
	l.horizon = min(l.horizon, quarterOf(now).Add(model.UsageBucket))
	return l
}

// workSince adds up the tallies of the families, of which it folds only those that have changed.
func (r *reader) workSince(ctx context.Context, horizon model.Time, recent []query.Recent, now model.Time) (map[entry]vector, error) {
	floor := horizonAt(now).Add(-disuse)
	families := map[storage.ID]counted{}
	editions := map[storage.ID][2]int64{}
	var changed []storage.ID
	for _, f := range recent {
		if known, ok := r.families[f.Family]; ok && known.edition == f.Edition && known.from <= horizon && f.Last >= horizon {
			families[f.Family] = known
		} else if f.Last >= horizon {
			changed = append(changed, f.Family)
			editions[f.Family] = f.Edition
		}
	}
	slices.Sort(changed) // As ClickHouse has them on disk.
	err := r.Reader.Reassemble(ctx, changed, func(streams []storage.ID, f *model.SessionTree) {
		for _, joined := range streams {
			delete(families, joined)
		}
		t := newTally(horizon, floor)
		t.addFamily(f)
		families[streams[0]] = counted{t, editions[streams[0]]}
	})
	if err != nil {
		return nil, err
	}
	r.families = families

	all := newTally(horizon, floor)
	restated := itemised(recent)
	all.addHandovers(viewOf(recent, 0, now))
	for _, f := range families {
		for e, v := range f.entries {
			if e.quarter < horizon || restated[e.metered] {
				continue
			}
			e.metered = (billing{})
			if all.entries[e] == nil {
				all.entries[e] = e.Subject.vector()
			}
			all.entries[e].add(v)
		}
	}
	return all.entries, nil
}

// itemised is the set of the models whose requests a service reports one by one.
func itemised(recent []query.Recent) map[billing]bool {
	set := map[billing]bool{}
	for _, f := range recent {
		for _, s := range f.Sessions {
			for i := range s.Usage {
				if u := &s.Usage[i]; u.Requests > 0 {
					set[billing{s.Service, u.Model}] = true
				}
			}
		}
	}
	delete(set, billing{}) // It marks what is not metered.
	return set
}

// viewOf holds the shares of the families that were active since a moment.
func viewOf(recent []query.Recent, since, now model.Time) *model.Result {
	v := &model.Result{Now: now, Until: now, Window: model.DefaultWindow}
	for _, f := range recent {
		if f.Last >= since {
			v.Sessions = append(v.Sessions, f.Sessions...)
		}
	}
	return v
}
