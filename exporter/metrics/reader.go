package metrics

import (
	"bytes"
	"context"
	"slices"

	"github.com/hmz/hmz/internal/analysis"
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
	active := resultOf(recent, now.Add(-model.IdleGap), now)
	active.StaleAfter = r.StaleAfter
	s.addAgents(active, l)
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
		work, err := r.survey(ctx, l, now)
		if err != nil {
			return nil, err
		}
		if err := r.tallyChanged(ctx, l, work, now); err != nil {
			return nil, err
		}
		if r.Reader.Prices().Revision() == prices {
			l.update(r.total(l, work, now), prices, now)
			return work.recent, nil
		}
		r.trees = nil // They may be at either price.
	}
}

// unsealedWork is the trees that an update counts. At the first update they are all of history.
type unsealedWork struct {
	recent    []query.Recent
	past      []storage.ID          // Those that the update will seal whole. Their summaries are not kept.
	pastTally *tally                // Of those. It is set by tallyChanged.
	turns     analysis.TurnLog      // Of the past ones, and of those that went just before.
	repeated  map[serviceModel]bool // The models whose requests a service reports one by one.
}

func (r *reader) survey(ctx context.Context, l *ledger, now model.Time) (*unsealedWork, error) {
	work := &unsealedWork{turns: analysis.TurnLog{}, repeated: map[serviceModel]bool{}}
	recentFrom := min(l.sealingAt(now), now.Add(-model.IdleGap))
	for tree, err := range r.Reader.Recent(ctx, max(l.sealedUntil.Add(-model.IdleGap), 0)) {
		if err != nil {
			return nil, err
		}
		for _, s := range tree.Sessions {
			for i := range s.Usage {
				if u := &s.Usage[i]; u.Requests > 0 {
					work.repeated[serviceModel{s.Service, u.Model}] = true
				}
			}
		}

		if tree.Last >= recentFrom {
			work.recent = append(work.recent, tree)
			continue
		}
		for _, s := range tree.Sessions {
			work.turns.Add(s)
		}
		if tree.Last >= l.sealedUntil {
			work.past = append(work.past, tree.Tree)
		}
	}
	delete(work.repeated, serviceModel{}) // It marks what is not metered.
	return work, nil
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
func (r *reader) tallyChanged(ctx context.Context, l *ledger, work *unsealedWork, now model.Time) error {
	sealedUntil := l.sealedUntil
	trees := map[storage.ID]treeTally{}
	revisions := map[storage.ID][2]int64{}
	changed := slices.Clone(work.past)
	for _, tree := range work.recent {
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
	work.pastTally = newTally(l, now)
	err := r.Reader.Reassemble(ctx, changed, func(streams []storage.ID, tree *model.SessionTree) {
		for _, joined := range streams {
			delete(trees, joined)
		}
		t := work.pastTally
		if revision, isRecent := revisions[streams[0]]; isRecent {
			t = newTally(l, now)
			trees[streams[0]] = treeTally{t, revision}
		}
		t.addTree(tree)
	})
	if err == nil {
		r.trees = trees
	}
	return err
}

// total adds up the work that counts now.
func (r *reader) total(l *ledger, work *unsealedWork, now model.Time) *tally {
	all := newTally(l, now)
	sealing := l.sealingAt(now)
	tallies := []*tally{work.pastTally}
	for _, tree := range r.trees {
		tallies = append(tallies, tree.tally)
	}
	pending := map[turnID]bool{}
	for _, tree := range tallies {
		all.latest = max(all.latest, tree.latest)
		for _, turn := range tree.pending {
			if turn.start >= sealing {
				pending[turn] = true
			}
		}
		for e, v := range tree.entries {
			if e.bucket < l.sealedUntil || work.repeated[e.metered] || e.isHeld(now, sealing) {
				continue
			}
			e = entry{name: e.name, bucket: e.bucket, isLatest: e.isLatest}
			if all.entries[e] == nil {
				all.entries[e] = e.Subject.vector()
			}
			all.entries[e].add(v)
		}
	}

	sessions := resultOf(work.recent, 0, now).Sessions
	dropTurns(sessions, pending) // Whether they take over from another agent is not known yet.
	for _, s := range sessions {
		work.turns.Add(s)
	}
	all.addHandovers(work.turns)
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
