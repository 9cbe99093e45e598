package query

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/goccy/go-json"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
)

// A store that can add up roll-ups spares a history-wide reading the digests.
// Each roll-up is one Usage of one share, with a sample: that share, cut down. A
// sum comes back as its first sample with the numbers of all. Its roll-ups agree
// in whatever the reading looks at, so the reading is the same.

// A piece is the share of a roll-up, with at most one Usage, and the stretch of its work that holds that.
type piece struct {
	model.SessionSummary
	model.Stretch
}

func (p *piece) usage() (u model.Usage) {
	if len(p.Usage) > 0 {
		u = p.Usage[0]
	}
	return u
}

// keys are stored by their position: only append. A reading names those that it needs.
var keys = []struct {
	names []string
	of    func(p *piece) string
}{
	// The warnings and withoutRestatedMeters need the first.
	{[]string{"model", "purpose"}, func(p *piece) string {
		return fmt.Sprintf("%d %t %q %q %q", len(p.Usage), p.usage().Requests > 0, p.usage().Model, p.usage().Purpose, p.Service)
	}},
	{[]string{"agent"}, func(p *piece) string { return p.Agent }},
	{[]string{"workspace"}, func(p *piece) string { return p.Workspace }},
	{[]string{"role"}, func(p *piece) string { return p.Role }},
	{[]string{"run"}, func(p *piece) string { return p.Run }},
	{[]string{"branch"}, func(p *piece) string { return p.Branch }},
	{[]string{"account"}, func(p *piece) string { return p.Account }},
	{[]string{"host"}, func(p *piece) string { return p.Host }},
	{[]string{"cli"}, func(p *piece) string { return p.CLI }},
	{[]string{"session", "subagent"}, func(p *piece) string { return fmt.Sprintf("%q %q", p.Session, p.Lineage) }},
	{[]string{"subagent_type"}, func(p *piece) string { return fmt.Sprint(len(p.Lineage) > 0, p.Type) }},
	{[]string{"day", "week", "month"}, func(p *piece) string { return strconv.FormatInt(int64(p.usage().Bucket), 10) }},
	// Work that begins within one length of silence is of one stretch.
	{[]string{"runs"}, func(p *piece) string {
		period := p.Stretch.First / model.Time(model.IdleGap)
		if p.Kind == model.GroupRun {
			period = min(p.Stretch.First, 1)
		}
		return fmt.Sprintf("%q %d %q %q %t %t %t", p.Group, period, p.Workspace, p.Agent, isListed(&p.SessionSummary), p.Title == "", len(p.Flows) == 0)
	}},
}

// isListed reports whether a run names the share's agent and counts its session and turns.
func isListed(s *model.SessionSummary) bool {
	return s.Counted && s.Session != "" && len(s.Lineage) == 0 && !s.Advisor
}

func numbersOf(s *model.SessionSummary, sum *model.Sum, turns *int64) []*int64 {
	t := &sum.Tokens
	return []*int64{
		turns, &s.Unread, &s.Exclusive, &sum.Requests, &sum.Failed, &sum.Unpriced, (*int64)(&sum.Cost), (*int64)(&sum.Claimed),
		&t.Input, &t.Output, &t.CacheRead, &t.CacheWrite, &t.CacheWrite1h, &t.Reasoning,
	}
}

// rollupsOf gives none for a family that must be read by itself: one with an open
// turn, whose state depends on the time, with metrics that others may restate, with a
// command that failed, or with clocks that disagree.
func rollupsOf(d *model.Summary) (rollups []storage.Rollup) {
	for _, s := range d.Sessions {
		if s.Metered || s.Failure != nil || s.Skew > 0 || slices.ContainsFunc(s.Turns, func(t model.TurnEntry) bool { return t.End == 0 }) {
			return nil
		}
		rollups = appendRollups(rollups, s)
	}
	return rollups
}

func appendRollups(rollups []storage.Rollup, s *model.SessionSummary) []storage.Rollup {
	group := model.GroupOf(&s.Labels)
	stretches := model.Stretches([]*model.SessionSummary{s})[group]
	if len(stretches) == 0 {
		stretches = []model.Stretch{{Group: group}}
	}
	at := func(moment model.Time) int {
		return sort.Search(len(stretches)-1, func(i int) bool { return stretches[i].Last >= moment })
	}
	p := piece{SessionSummary: model.SessionSummary{
		Labels: s.Labels, Session: s.Session, Lineage: s.Lineage, Type: s.Type, Title: s.Title,
		Counted: s.Counted, Advisor: s.Advisor, Person: s.Person, First: s.First,
	}}
	if len(s.Flows) > 0 && s.Flows[0].Title+s.Flows[0].Name != "" {
		p.Flows = s.Flows[:1]
	}
	var members []string
	turns := make([]int64, len(stretches))
	usage := make([][]model.Usage, len(stretches))
	if isListed(s) {
		members = []string{s.Session}
		for _, t := range s.Turns {
			if t.Counts() {
				turns[at(t.Start)]++
			}
		}
	}
	for _, u := range s.Usage {
		usage[at(u.Bucket)] = append(usage[at(u.Bucket)], u)
	}
	// Samples sort as a view's shares do.
	order := fmt.Sprintf("%019d%04d%x %x ", s.First, len(s.Lineage), s.Session, s.Agent)
	once := model.SessionSummary{Unread: s.Unread, Exclusive: s.Exclusive}
	for i, stretch := range stretches {
		for j := range max(len(usage[i]), 1) {
			p.Stretch = stretch
			p.Usage = usage[i][j:min(j+1, len(usage[i]))]
			r := storage.Rollup{First: int64(stretch.First), Last: int64(stretch.Last), Members: members}
			for _, key := range keys {
				r.Keys = append(r.Keys, int64(xxhash.Sum64String(key.of(&p))))
			}
			for _, n := range numbersOf(&once, new(p.usage().Sum), &turns[i]) {
				r.Numbers = append(r.Numbers, *n)
				*n = 0
			}
			if len(p.Usage) > 0 {
				p.Usage[0].Sum = model.Sum{}
			}
			sample, _ := json.Marshal(&p.SessionSummary) // The digest encodes.
			r.Sample = order + string(sample)
			rollups = append(rollups, r)
		}
	}
	return rollups
}

// pooled is the share that stands for a sum.
func pooled(sum *storage.Rollup) (*model.SessionSummary, error) {
	s := &model.SessionSummary{Aggregate: &model.Aggregate{Sessions: sum.Members}}
	used := new(model.Sum)
	_, sample, _ := strings.Cut(sum.Sample, "{")
	if err := json.Unmarshal([]byte("{"+sample), s); err != nil {
		return nil, err
	}
	if len(s.Usage) > 0 {
		used = &s.Usage[0].Sum
	}
	numbers := numbersOf(s, used, &s.Aggregate.Turns)
	if len(numbers) != len(sum.Numbers) {
		return nil, fact.ErrCorrupt
	}
	for i, n := range numbers {
		*n = sum.Numbers[i]
	}
	s.Last = cmp.Or(model.Time(sum.Last), s.First)
	if sum.Last != 0 {
		s.Turns = []model.TurnEntry{{Start: model.Time(sum.First), End: model.Time(sum.Last), Kind: model.Continued}}
	}
	return s, nil
}

// summingOf says how the store can add up a selection, if it can.
func summingOf(s *Selection, sc *scope) (summing storage.Aggregation, ok bool) {
	names := append([]string{"model"}, s.Sums...)
	if s.All {
		names = append(names, "workspace")
	}
	if len(s.Agents) > 0 {
		names = append(names, "agent")
	}
	summing = storage.Aggregation{Filter: storage.Filter{Prefixes: sc.tags, Since: int64(sc.cut.From)}, Until: int64(sc.cut.Until()), Members: slices.Contains(names, "runs")}
	for i, key := range keys {
		before := len(names)
		names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(key.names, name) })
		if len(names) < before {
			summing.By = append(summing.By, i)
		}
	}
	return summing, len(s.Sums) > 0 && len(names) == 0 && (s.Everywhere || s.All)
}

// gather is scan, but where the store can add up what the selection is wanted
// for, one digest of pooled shares stands for most families.
func (p *pass) gather(s *Selection, sc *scope) iter.Seq2[*digest, error] {
	summer, can := p.store.(storage.Aggregator)
	can = can && len(p.overlay.families) == 0
	summing, ok := summingOf(s, sc)
	switch {
	case !ok || !can && summing.Members:
		return p.scan(sc.tags, sc.cut)
	case !can:
		return poolSpending(p.scan(sc.tags, sc.cut), summing.By, p.now)
	}
	summing.Until = min(summing.Until, int64(p.now.Add(model.ClockTolerance))) // What is dated later is warned of.
	return func(yield func(*digest, error) bool) {
		sums, apart, err := summer.Sum(p.ctx, p.recipe, summing)
		pool := &digest{Summary: &model.Summary{Sessions: make([]*model.SessionSummary, len(sums))}}
		for i := 0; err == nil && i < len(sums); i++ {
			pool.Sessions[i], err = pooled(&sums[i])
		}
		if !yield(pool, err) || err != nil {
			return
		}
		for _, summary := range apart {
			d, err := p.digestOf(summary)
			if err == nil {
				d, err = p.narrow(d, sc.cut)
			}
			if !yield(d, err) || err != nil {
				return
			}
		}
	}
}
