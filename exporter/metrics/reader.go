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

	recent, err := r.update(ctx, l, now)
	if err != nil {
		return nil, err
	}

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
	if r.Team != nil {
		if err := s.addTeam(ctx, r.Config); err != nil {
			return nil, err
		}
	}
	s.gauge(workRead, float64(now)/1e9)
	return s, nil
}

// update brings a ledger up to date, and returns the trees that were recently at work.
func (r *reader) update(ctx context.Context, l *ledger, now model.Time) ([]query.Recent, error) {
	for {
		prices := r.Reader.Prices().Revision()
		if l.isRepriced(prices) {
			r.trees = nil // Which spending is the latest must be told anew.
		}
		recent, err := r.Reader.Recent(ctx, max(l.sealedUntil.Add(-model.IdleGap), 0))
		if err != nil {
			return nil, err
		}
		if err := r.tallyChanged(ctx, l, recent, now); err != nil {
			return nil, err
		}
		if r.Reader.Prices().Revision() == prices {
			l.update(r.total(l, recent, now), prices, now)
			return recent, nil
		}
		r.trees = nil // They may be at either price.
	}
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
					theirs.raise(a.Shown)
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

// tallyChanged assembles the trees that have changed, and keeps a tally of each that has unsealed work.
func (r *reader) tallyChanged(ctx context.Context, l *ledger, recent []query.Recent, now model.Time) error {
	sealedUntil := l.sealedUntil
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
		t := newTally(l, now)
		t.addTree(tree)
		trees[streams[0]] = treeTally{t, revisions[streams[0]]}
	})
	if err == nil {
		r.trees = trees
	}
	return err
}

// total adds up the work that counts now.
func (r *reader) total(l *ledger, recent []query.Recent, now model.Time) *tally {
	all := newTally(l, now)
	sealing := l.sealingAt(now)
	repeated := modelsWithRequests(recent)
	pending := map[turnID]bool{}
	for _, tree := range r.trees {
		all.latest = max(all.latest, tree.latest)
		for _, turn := range tree.pending {
			if turn.start >= sealing {
				pending[turn] = true
			}
		}
		for e, v := range tree.entries {
			if e.bucket < l.sealedUntil || repeated[e.metered] || e.isHeld(now, sealing) {
				continue
			}
			e = entry{name: e.name, bucket: e.bucket, isLatest: e.isLatest}
			if all.entries[e] == nil {
				all.entries[e] = e.Subject.vector()
			}
			all.entries[e].add(v)
		}
	}

	work := resultOf(recent, 0, now)
	if len(pending) > 0 {
		dropTurns(work.Sessions, pending) // Whether they take over from another agent is not known yet.
	}
	all.addHandovers(work)
	return all
}

// dropTurns replaces each summary that has any of some turns by a copy without them.
func dropTurns(sessions []*model.SessionSummary, dropped map[turnID]bool) {
	for i, s := range sessions {
		isDropped := func(t model.TurnEntry) bool { return dropped[turnID{session: s.Session, start: t.Start}] }
		if slices.ContainsFunc(s.Turns, isDropped) {
			kept := *s
			kept.Turns = slices.DeleteFunc(slices.Clone(s.Turns), isDropped)
			sessions[i] = &kept
		}
	}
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
