package query

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/model"
)

// A scope is what a selection turned out to mean.
type scope struct {
	name     string
	group    model.Group
	notes    []string
	warnings []string
	tags     []string
	cut      model.TimeRange
	keeps    func(*model.SessionSummary) bool
}

func (p *pass) resolve(s *Selection) (*scope, error) {
	folder := cmp.Or(s.Workspace, s.Here)
	switch {
	case s.Everywhere:
		return &scope{name: "everything", cut: s.cut(), keeps: func(*model.SessionSummary) bool { return true }}, nil
	case len(s.Runs) > 0:
		return p.runs(s.Runs, s.cut())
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
		sc, err = p.newest("", s)
		if sc != nil {
			sc.notes = []string{fmt.Sprintf("nothing was recorded in %s; this is the newest work anywhere", folder)}
		}
	}
	if sc == nil && err == nil {
		sc = inFolder(folder, s.cut())
		sc.name = cmp.Or(s.Workspace, "everything")
		sc.keeps = func(*model.SessionSummary) bool { return false }
	}
	return sc, err
}

func inFolder(folder string, cut model.TimeRange) *scope {
	return &scope{name: folder, tags: []string{workspaceTag(folder)}, cut: cut, keeps: func(s *model.SessionSummary) bool { return s.Workspace == folder }}
}

func inStretch(stretch model.Stretch, cut model.TimeRange) *scope {
	own := stretch.Range()
	cut.From = max(cut.From, own.From)
	cut.To = min(cmp.Or(cut.To, own.To), cmp.Or(own.To, cut.To))
	return &scope{
		name: stretch.ID(), group: stretch.Group, tags: []string{groupTag(stretch.Group)}, cut: cut,
		keeps: func(s *model.SessionSummary) bool { return model.GroupOf(&s.Labels) == stretch.Group },
	}
}

// newest is the run or stretch that was last at work in a folder, or with none given,
// anywhere. It is nil if there is none. What is dated in the future counts only if there is nothing else.
func (p *pass) newest(folder string, s *Selection) (*scope, error) {
	best, passedOver, err := p.latestBy(p.now, folder, s)
	if err == nil && best.Last == 0 && passedOver != 0 {
		best, passedOver, err = p.latestBy(model.Forever, folder, s)
	}
	if err != nil || best.Last == 0 {
		return nil, err
	}
	sc, err := p.around(best, s.cut())
	if err == nil && passedOver != 0 {
		sc.warnings = append(sc.warnings, fmt.Sprintf(
			"some work is dated in the future, up to %s, and is not taken for the newest: a clock is wrong; hmz runs lists it",
			passedOver.UTC().Format(time.RFC3339)))
	}
	return sc, err
}

// latestBy finds the end of the latest work up to a moment, and the latest time that it passed over.
func (p *pass) latestBy(now model.Time, folder string, s *Selection) (best model.Stretch, passedOver model.Time, err error) {
	var tags []string
	if folder != "" {
		tags = []string{workspaceTag(folder)}
	}
	err = p.latestFirst(tags, s.cut(), func() model.Time { return best.Last }, func(shares []*model.SessionSummary) {
		shares = slices.DeleteFunc(slices.Clone(shares), func(share *model.SessionSummary) bool {
			return folder != "" && share.Workspace != folder || len(s.Agents) > 0 && !slices.Contains(s.Agents, share.Agent)
		})
		for _, share := range shares {
			if model.IsFuture(share.Last, now) {
				passedOver = max(passedOver, share.Last)
			}
		}
		for _, stretches := range model.StretchesBy(shares, now) {
			last := stretches[len(stretches)-1]
			if cmp.Or(cmp.Compare(last.Last, best.Last), strings.Compare(last.Kind+last.Name, best.Kind+best.Name)) > 0 {
				best = last
			}
		}
	})
	return best, passedOver, err
}

// around selects the whole run or stretch that ends with some work, which is its group's latest so far.
func (p *pass) around(end model.Stretch, cut model.TimeRange) (*scope, error) {
	stretch, goesOn, err := p.extend(end, cut)
	sc := inStretch(stretch, cut)
	if !goesOn {
		sc.cut.To = cut.To // A moving end would defeat the cache.
	}
	return sc, err
}

// activeFor is how long work is going on after its last sign of life. With a turn
// still open, that is as long as a silence lasts.
const activeFor = 10 * time.Minute

// active is every run and stretch that is going on. It is nil if none is.
func (p *pass) active(cut model.TimeRange) (*scope, error) {
	going := map[model.Group]model.Stretch{}
	err := p.latestFirst(nil, cut, func() model.Time { return p.now.Add(-model.IdleGap) }, func(shares []*model.SessionSummary) {
		for _, s := range shares {
			isOpen := slices.ContainsFunc(s.Turns, func(t model.TurnEntry) bool { return t.End == 0 })
			group := model.GroupOf(&s.Labels)
			if _, known := going[group]; known {
				continue
			}
			own := model.StretchesBy([]*model.SessionSummary{s}, p.now.Add(activeFor))[group]
			if len(own) == 0 {
				continue
			}
			silence := p.now.Sub(s.Last)
			if model.IsFuture(s.Last, p.now.Add(activeFor)) {
				silence = p.now.Sub(own[len(own)-1].Last)
			}
			if silence < activeFor || isOpen && silence < model.IdleGap {
				going[group] = own[len(own)-1]
			}
		}
	})
	if err != nil || len(going) == 0 {
		return nil, err
	}
	var stretches []model.Stretch
	for _, end := range going {
		if len(going) == 1 {
			return p.around(end, cut)
		}
		stretch, _, err := p.extend(end, cut)
		if err != nil {
			return nil, err
		}
		stretches = append(stretches, stretch)
	}
	return inStretches("active work", stretches, cut), nil
}

// inStretches selects several. A view has one cut, so a session that is in it is there whole.
func inStretches(name string, stretches []model.Stretch, cut model.TimeRange) *scope {
	sc := &scope{name: name, cut: cut}
	times := map[model.Group][]model.TimeRange{}
	for _, stretch := range stretches {
		sc.tags = append(sc.tags, groupTag(stretch.Group))
		times[stretch.Group] = append(times[stretch.Group], stretch.Range())
	}
	sc.keeps = func(s *model.SessionSummary) bool {
		return slices.ContainsFunc(times[model.GroupOf(&s.Labels)], func(own model.TimeRange) bool { return own.Meets(s.First, s.Last) })
	}
	return sc
}

// extend follows a group's work from a part of a stretch to the silences around it.
// It also reports whether the group has later work, which only a wrong clock can give it.
func (p *pass) extend(stretch model.Stretch, cut model.TimeRange) (_ model.Stretch, goesOn bool, err error) {
	if stretch.Kind == model.GroupRun {
		return stretch, false, nil
	}
	var later []model.Stretch
	var earlier []model.Stretch // Those that an earlier family may yet join to it.
	err = p.latestFirst([]string{groupTag(stretch.Group)}, cut, func() model.Time { return stretch.First.Add(-model.IdleGap) }, func(shares []*model.SessionSummary) {
		earlier = append(earlier, model.Stretches(shares)[stretch.Group]...)
		slices.SortFunc(earlier, func(a, b model.Stretch) int { return cmp.Compare(b.Last, a.Last) })
		for ; len(earlier) > 0 && stretch.First.Sub(earlier[0].Last) < model.IdleGap; earlier = earlier[1:] {
			stretch.First = min(stretch.First, earlier[0].First)
			if earlier[0].Last > stretch.Last {
				later = append(later, earlier[0])
			}
		}
	})
	slices.SortFunc(later, func(a, b model.Stretch) int { return cmp.Compare(a.First, b.First) })
	for _, next := range later {
		if next.First.Sub(stretch.Last) >= model.IdleGap {
			return stretch, model.IsFuture(next.First, p.now), err
		}
		stretch.Last = max(stretch.Last, next.Last)
	}
	return stretch, false, err
}

// latestFirst offers each family's shares until the families end before a floor.
func (p *pass) latestFirst(tags []string, cut model.TimeRange, floor func() model.Time, take func([]*model.SessionSummary)) error {
	for d, err := range p.summaries(tags, cut.From) {
		if err != nil || d.Last < floor() {
			return err
		}
		d, err = p.narrow(d, cut)
		if err != nil {
			return err
		}
		take(d.Sessions)
	}
	return nil
}

func (p *pass) sharesWith(tags ...string) (shares []*model.SessionSummary, err error) {
	for d, err := range p.summaries(tags, 0) {
		if err != nil {
			return nil, err
		}
		shares = append(shares, d.Sessions...)
	}
	return shares, nil
}

func (p *pass) runs(prefixes []string, cut model.TimeRange) (*scope, error) {
	var stretches []model.Stretch
	var ids []string
	for _, prefix := range prefixes {
		stretch, err := p.run(prefix)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(stretches, stretch) {
			stretches = append(stretches, stretch)
			ids = append(ids, stretch.ID())
		}
	}
	if len(stretches) == 1 {
		return inStretch(stretches[0], cut), nil
	}
	sc := inStretches(strings.Join(ids, ", "), stretches, cut)
	if slices.ContainsFunc(stretches, func(s model.Stretch) bool { return s.Kind != model.GroupRun }) {
		sc.notes = []string{"a session that was also at work outside these stretches counts whole"}
	}
	return sc, nil
}

// run finds a run, or else a stretch, by the start of its id.
func (p *pass) run(prefix string) (none model.Stretch, _ error) {
	found := map[string]model.Stretch{}
	for _, tags := range [][]string{{runTag(prefix)}, nil} {
		shares, err := p.sharesWith(tags...)
		if err != nil {
			return none, err
		}
		for _, stretches := range model.Stretches(shares) {
			for _, stretch := range stretches {
				if id := stretch.ID(); strings.HasPrefix(id, prefix) && (tags == nil || stretch.Kind == model.GroupRun) {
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
		return none, fmt.Errorf("%w: no run's id starts with %q; hmz runs lists them", ErrNotFound, prefix)
	case len(ids) > 1 && ids[0] != prefix:
		return none, fmt.Errorf("%w: the ids of %d runs start with %q, such as %q", ErrInvalid, len(ids), prefix, ids[:min(len(ids), 5)])
	}
	return found[ids[0]], nil
}

func (p *pass) sessions(prefixes []string, cut model.TimeRange) (*scope, error) {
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
			matches = sessionsStarting(start, shares)
			if len(matches) > 0 {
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
	sc.keeps = func(s *model.SessionSummary) bool {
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

func sessionsStarting(prefix string, shares []*model.SessionSummary) (matches []string) {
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
