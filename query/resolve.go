package query

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/fold"
	"github.com/hmz/hmz/internal/view"
)

// A scope is what a selection turned out to mean.
type scope struct {
	name  string
	group view.Group
	notes []string
	tags  []string
	cut   fold.Cut
	keeps func(*fold.Share) bool
}

func (p *pass) resolve(s *Selection) (*scope, error) {
	folder := cmp.Or(s.Workspace, s.Here)
	switch {
	case s.Everywhere:
		return &scope{name: "everything", cut: s.cut(), keeps: func(*fold.Share) bool { return true }}, nil
	case s.Run != "":
		return p.run(s.Run, s.cut())
	case len(s.Sessions) > 0:
		return p.sessions(s.Sessions, s.cut())
	case s.All:
		return inFolder(folder, s.cut()), nil
	case s.Active:
		if sc, err := p.active(s.cut()); sc != nil || err != nil {
			return sc, err
		}
		folder = ""
	}
	sc, err := p.newest(folder, s)
	if sc == nil && err == nil && folder != "" && s.Workspace == "" {
		if sc, err = p.newest("", s); sc != nil {
			sc.notes = []string{fmt.Sprintf("nothing was recorded in %s; this is the newest work anywhere", folder)}
		}
	}
	if sc == nil && err == nil {
		sc = inFolder(folder, s.cut())
		sc.name, sc.keeps = cmp.Or(s.Workspace, "everything"), func(*fold.Share) bool { return false }
	}
	return sc, err
}

func inFolder(folder string, cut fold.Cut) *scope {
	return &scope{name: folder, tags: []string{workspaceTag(folder)}, cut: cut, keeps: func(s *fold.Share) bool { return s.Workspace == folder }}
}

func inStretch(stretch view.Stretch, cut fold.Cut) *scope {
	own := stretch.Cut()
	cut.From, cut.To = max(cut.From, own.From), min(cmp.Or(cut.To, own.To), cmp.Or(own.To, cut.To))
	return &scope{
		name: stretch.ID(), group: stretch.Group, tags: []string{groupTag(stretch.Group)}, cut: cut,
		keeps: func(s *fold.Share) bool { return view.GroupOf(&s.Labels) == stretch.Group },
	}
}

// newest is the run or stretch that was last at work in a folder, or with none
// given, anywhere. It is nil if there is none.
func (p *pass) newest(folder string, s *Selection) (*scope, error) {
	var tags []string
	if folder != "" {
		tags = []string{workspaceTag(folder)}
	}
	cut := s.cut()
	var best view.Stretch
	err := p.latestFirst(tags, cut, func() int64 { return best.Last }, func(shares []*fold.Share) {
		shares = slices.DeleteFunc(slices.Clone(shares), func(share *fold.Share) bool {
			return folder != "" && share.Workspace != folder || len(s.Agents) > 0 && !slices.Contains(s.Agents, share.Agent)
		})
		for _, stretches := range view.Stretches(shares) {
			if last := stretches[len(stretches)-1]; cmp.Or(cmp.Compare(last.Last, best.Last), strings.Compare(last.Kind+last.Name, best.Kind+best.Name)) > 0 {
				best = last
			}
		}
	})
	if err != nil || best.Last == 0 {
		return nil, err
	}
	if best.Kind != view.Run {
		if best, err = p.extendBack(best, cut); err != nil {
			return nil, err
		}
	}
	return latestStretch(best, cut), nil
}

func latestStretch(stretch view.Stretch, cut fold.Cut) *scope {
	sc := inStretch(stretch, cut)
	sc.cut.To = cut.To // Nothing of its group comes later, and a moving end would defeat the cache.
	return sc
}

// activeFor is how long work is going on after its last sign of life. With a turn
// still open, that is as long as a silence lasts.
const activeFor = int64(10 * time.Minute)

// active is every run and stretch that is going on. It is nil if none is.
func (p *pass) active(cut fold.Cut) (*scope, error) {
	going := map[view.Group]view.Stretch{}
	err := p.latestFirst(nil, cut, func() int64 { return p.now - fold.Silence }, func(shares []*fold.Share) {
		for _, s := range shares {
			isOpen := slices.ContainsFunc(s.Turns, func(t fold.TurnEntry) bool { return t.End == 0 })
			group := view.GroupOf(&s.Labels)
			if _, known := going[group]; known || p.now-s.Last >= activeFor && (!isOpen || p.now-s.Last >= fold.Silence) {
				continue
			}
			if own := view.Stretches([]*fold.Share{s})[group]; len(own) > 0 {
				going[group] = own[len(own)-1]
			}
		}
	})
	if err != nil || len(going) == 0 {
		return nil, err
	}
	// A view has one cut, so a session that is in it is there whole.
	sc, begins := &scope{name: "active work", cut: cut}, map[view.Group]int64{}
	for group, stretch := range going {
		if group.Kind != view.Run {
			if stretch, err = p.extendBack(stretch, cut); err != nil {
				return nil, err
			}
		}
		if len(going) == 1 {
			return latestStretch(stretch, cut), nil
		}
		sc.tags, begins[group] = append(sc.tags, groupTag(group)), stretch.Cut().From
	}
	sc.keeps = func(s *fold.Share) bool {
		from, known := begins[view.GroupOf(&s.Labels)]
		return known && s.Last >= from
	}
	return sc, nil
}

// extendBack follows a group's work back from a stretch of it to a silence.
func (p *pass) extendBack(stretch view.Stretch, cut fold.Cut) (view.Stretch, error) {
	var apart []view.Stretch // Those that an earlier family may yet join to it.
	err := p.latestFirst([]string{groupTag(stretch.Group)}, cut, func() int64 { return stretch.First - fold.Silence }, func(shares []*fold.Share) {
		apart = append(apart, view.Stretches(shares)[stretch.Group]...)
		slices.SortFunc(apart, func(a, b view.Stretch) int { return cmp.Compare(b.Last, a.Last) })
		for ; len(apart) > 0 && stretch.First-apart[0].Last < fold.Silence; apart = apart[1:] {
			stretch.First = min(stretch.First, apart[0].First)
		}
	})
	return stretch, err
}

// latestFirst offers each family's shares until the families end before a floor.
func (p *pass) latestFirst(tags []string, cut fold.Cut, floor func() int64, take func([]*fold.Share)) error {
	for d, err := range p.summaries(tags, cut.From) {
		if err != nil || d.Last < floor() {
			return err
		}
		if d, err = p.narrow(d, cut); err != nil {
			return err
		}
		take(d.Shares)
	}
	return nil
}

func (p *pass) sharesWith(tags ...string) (shares []*fold.Share, err error) {
	for d, err := range p.summaries(tags, 0) {
		if err != nil {
			return nil, err
		}
		shares = append(shares, d.Shares...)
	}
	return shares, nil
}

// run finds a run, or else a stretch, by the start of its id.
func (p *pass) run(prefix string, cut fold.Cut) (*scope, error) {
	found := map[string]view.Stretch{}
	for _, tags := range [][]string{{runTag(prefix)}, nil} {
		shares, err := p.sharesWith(tags...)
		if err != nil {
			return nil, err
		}
		for _, stretches := range view.Stretches(shares) {
			for _, stretch := range stretches {
				if id := stretch.ID(); strings.HasPrefix(id, prefix) && (tags == nil || stretch.Kind == view.Run) {
					found[id] = stretch
				}
			}
		}
		if len(found) > 0 {
			break
		}
	}
	ids := slices.Sorted(maps.Keys(found))
	switch {
	case len(ids) == 0:
		return nil, fmt.Errorf("%w: no run's id starts with %q; hmz runs lists them", ErrNotFound, prefix)
	case len(ids) > 1 && ids[0] != prefix:
		return nil, fmt.Errorf("%w: the ids of %d runs start with %q, such as %q", ErrInvalid, len(ids), prefix, ids[:min(len(ids), 5)])
	}
	return inStretch(found[ids[0]], cut), nil
}

func (p *pass) sessions(prefixes []string, cut fold.Cut) (*scope, error) {
	sc := &scope{name: "session " + strings.Join(prefixes, ", "), cut: cut}
	for _, prefix := range prefixes {
		for _, start := range spellings(prefix) {
			sc.tags = append(sc.tags, sessionTag(start))
		}
	}
	shares, err := p.sharesWith(sc.tags...)
	if err != nil {
		return nil, err
	}
	chosen := map[string]bool{}
	for _, prefix := range prefixes {
		var matches []string
		for _, start := range spellings(prefix) {
			if matches = sessionsStarting(start, shares); len(matches) > 0 {
				break
			}
		}
		if len(matches) == 0 {
			return nil, fmt.Errorf("%w: no session's id starts with %q", ErrNotFound, prefix)
		}
		for _, session := range matches {
			chosen[session] = true
		}
	}
	sc.keeps = func(s *fold.Share) bool {
		return chosen[s.Session] || slices.ContainsFunc(s.Lineage, func(above string) bool { return chosen[above] })
	}
	return sc, nil
}

// spellings are what the typed start of a session's id may stand for, likeliest first.
// It may be written cli:id or cli:id:agent, and without a leading word "session".
func spellings(typed string) []string {
	id := strings.Replace(strings.TrimSuffix(typed, ":main"), ":agent-", "/agent-", 1)
	if _, rest, _ := strings.Cut(id, ":"); rest != "" {
		id = rest
	}
	id = cmp.Or(id, typed)
	return slices.Compact([]string{typed, id, "session-" + id, "session_" + id})
}

func sessionsStarting(prefix string, shares []*fold.Share) (matches []string) {
	for _, share := range shares {
		for _, session := range append([]string{share.Session}, share.Lineage...) {
			if session == prefix {
				return []string{session} // A whole id is not the start of others.
			}
			if slices.ContainsFunc(namesOf(session), func(name string) bool { return strings.HasPrefix(name, prefix) }) {
				matches = append(matches, session)
			}
		}
	}
	return matches
}
