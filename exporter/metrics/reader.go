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
	shown []byte // The ledger that was last exported.
	trees map[storage.ID]treeTally
}

// treeTally is the tally of one revision of a tree.
type treeTally struct {
	*tally
	revision [2]int64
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

	recent, err := r.Reader.Recent(ctx, max(l.sealedUntil.Add(-model.IdleGap), 0))
	if err != nil {
		return nil, err
	}
	work, err := r.workSince(ctx, l.sealedUntil, recent, now)
	if err != nil {
		return nil, err
	}
	l.update(work, now)

	// Nothing is exported before it is durable, or a restart could make it fall.
	encoded := l.encode()
	if !bytes.Equal(encoded, stored) {
		if err := r.Store.Append(ctx, nil, []storage.Cursor{{Path: ledgerName, State: encoded}}); err != nil {
			return nil, err
		}
	}
	r.shown = encoded

	s := countersOf(l)
	s.addAgents(resultOf(recent, now.Add(-model.IdleGap), now), r.StaleAfter, l)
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
	l.sealedUntil = min(l.sealedUntil, bucketOf(now).Add(model.UsageBucket))
	return l
}

// workSince adds up the tallies of the trees, of which it assembles only those that have changed.
func (r *reader) workSince(
	ctx context.Context, sealedUntil model.Time, recent []query.Recent, now model.Time,
) (map[entry]vector, error) {
	floor := sealableAt(now).Add(-evictAfter)
	trees := map[storage.ID]treeTally{}
	revisions := map[storage.ID][2]int64{}
	var changed []storage.ID
	for _, tree := range recent {
		if tree.Last < sealedUntil {
			continue
		}
		if known, ok := r.trees[tree.Tree]; ok && known.revision == tree.Revision && known.from <= sealedUntil {
			trees[tree.Tree] = known
		} else {
			changed = append(changed, tree.Tree)
			revisions[tree.Tree] = tree.Revision
		}
	}

	slices.Sort(changed) // As ClickHouse has them on disk.
	err := r.Reader.Reassemble(ctx, changed, func(streams []storage.ID, tree *model.SessionTree) {
		for _, joined := range streams {
			delete(trees, joined)
		}
		t := newTally(sealedUntil, floor)
		t.addTree(tree)
		trees[streams[0]] = treeTally{t, revisions[streams[0]]}
	})
	if err != nil {
		return nil, err
	}
	r.trees = trees

	all := newTally(sealedUntil, floor)
	repeated := modelsWithRequests(recent)
	all.addHandovers(resultOf(recent, 0, now))
	for _, tree := range trees {
		for e, v := range tree.entries {
			if e.bucket < sealedUntil || repeated[e.metered] {
				continue
			}
			e.metered = serviceModel{}
			if all.entries[e] == nil {
				all.entries[e] = e.Subject.vector()
			}
			all.entries[e].add(v)
		}
	}
	return all.entries, nil
}

// modelsWithRequests is the set of the models whose requests a service reports one by one.
func modelsWithRequests(recent []query.Recent) map[serviceModel]bool {
	set := map[serviceModel]bool{}
	for _, tree := range recent {
		for _, s := range tree.Sessions {
			for i := range s.Usage {
				if u := &s.Usage[i]; u.Requests > 0 {
					set[serviceModel{s.Service, u.Model}] = true
				}
			}
		}
	}
	delete(set, serviceModel{}) // It marks what is not metered.
	return set
}

// resultOf holds the sessions of the trees that were active since a moment.
func resultOf(recent []query.Recent, since, now model.Time) *model.Result {
	v := &model.Result{Now: now, Until: now, Window: model.DefaultWindow}
	for _, tree := range recent {
		if tree.Last >= since {
			v.Sessions = append(v.Sessions, tree.Sessions...)
		}
	}
	return v
}
