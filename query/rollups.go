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

// A store that can add up roll-ups spares a report over all history from reading every summary.
// Each roll-up is one Usage of one SessionSummary: its numbers, a hash for each thing that a
// report can group by, and a sample, which is that summary with only its labels. A sum comes back
// as its first sample with the numbers of all. Its roll-ups agree in whatever the report looks at,
// so the report is the same.

// A rollupRow is the sample of a roll-up, with at most one Usage, and the stretch of work that holds that.
type rollupRow struct {
	model.SessionSummary
	model.Stretch
}

func (p *rollupRow) usage() (u model.Usage) {
	if len(p.Usage) > 0 {
		u = p.Usage[0]
	}
	return u
}

// rollupKeys are stored by their position: only append. A query names those that it needs.
var rollupKeys = []struct {
	names []string
	of    func(p *rollupRow) string
}{
	// The warnings and withoutRepeatedMetrics need the first.
	{[]string{"model", "purpose"}, func(p *rollupRow) string {
		u := p.usage()
		return fmt.Sprintf("%d %t %q %q %q", len(p.Usage), u.Requests > 0, u.Model, u.Purpose, p.Service)
	}},
	{[]string{"agent"}, func(p *rollupRow) string { return p.Agent }},
	{[]string{"workspace"}, func(p *rollupRow) string { return p.Workspace }},
	{[]string{"role"}, func(p *rollupRow) string { return p.Role }},
	{[]string{"run"}, func(p *rollupRow) string { return p.Run }},
	{[]string{"branch"}, func(p *rollupRow) string { return p.Branch }},
	{[]string{"account"}, func(p *rollupRow) string { return p.Account }},
	{[]string{"host"}, func(p *rollupRow) string { return p.Host }},
	{[]string{"cli"}, func(p *rollupRow) string { return p.CLI }},
	{[]string{"session", "subagent"}, func(p *rollupRow) string { return fmt.Sprintf("%q %q", p.Session, p.Lineage) }},
	{[]string{"subagent_type"}, func(p *rollupRow) string { return fmt.Sprint(len(p.Lineage) > 0, p.Type) }},
	{[]string{"day", "week", "month"}, func(p *rollupRow) string { return strconv.FormatInt(int64(p.usage().Bucket), 10) }},
	// Work that begins within one idle gap is of one stretch.
	{[]string{"runs"}, func(p *rollupRow) string {
		period := p.Stretch.First / model.Time(model.IdleGap)
		if p.Kind == model.GroupRun {
			period = min(p.Stretch.First, 1)
		}
		return fmt.Sprintf("%q %d %q %q %t %t %t",
			p.Group, period, p.Workspace, p.Agent, isListed(&p.SessionSummary), p.Title == "", len(p.Flows) == 0)
	}},
}

// isListed reports whether a run names the session's agent and counts its session and turns.
func isListed(s *model.SessionSummary) bool {
	return s.Counted && s.Session != "" && len(s.Lineage) == 0 && !s.Advisor
}

// numbersOf lists the numbers of a roll-up in their stored order: only append.
func numbersOf(s *model.SessionSummary, sum *model.Sum, turns *int64) []*int64 {
	t := &sum.Tokens
	return []*int64{
		turns, &s.Unread, &s.Exclusive, &sum.Requests, &sum.Failed, &sum.Unpriced,
		(*int64)(&sum.Cost), (*int64)(&sum.Claimed),
		&t.Input, &t.Output, &t.CacheRead, &t.CacheWrite, &t.CacheWrite1h, &t.Reasoning,
	}
}

// rollupsOf gives none for a tree that must be read by itself: one with an open
// turn, whose state depends on the time, with metrics that others may repeat, with a
// command that failed, or with clocks that disagree.
func rollupsOf(d *model.Summary) (rollups []storage.Rollup) {
	for _, s := range d.Sessions {
		if s.Metered || s.Failure != nil || s.Skew > 0 || s.HasOpenTurn() {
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

	p := rollupRow{SessionSummary: model.SessionSummary{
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

	// Samples sort as a Result's sessions do.
	order := fmt.Sprintf("%019d%04d%x %x ", s.First, len(s.Lineage), s.Session, s.Agent)
	once := model.SessionSummary{Unread: s.Unread, Exclusive: s.Exclusive}
	for i, stretch := range stretches {
		for j := range max(len(usage[i]), 1) {
			p.Stretch = stretch
			p.Usage = usage[i][j:min(j+1, len(usage[i]))]
			r := storage.Rollup{First: stretch.First, Last: stretch.Last, Members: members}
			for _, key := range rollupKeys {
				r.Keys = append(r.Keys, int64(xxhash.Sum64String(key.of(&p))))
			}
			for _, n := range numbersOf(&once, new(p.usage().Sum), &turns[i]) {
				r.Numbers = append(r.Numbers, *n)
				*n = 0
			}
			if len(p.Usage) > 0 {
				p.Usage[0].Sum = model.Sum{}
			}
			sample, _ := json.Marshal(&p.SessionSummary) // The summary encodes.
			r.Sample = order + string(sample)
			rollups = append(rollups, r)
		}
	}
	return rollups
}

// summaryOfRollup is the summary that stands for a sum.
func summaryOfRollup(sum *storage.Rollup) (*model.SessionSummary, error) {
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
	s.Last = cmp.Or(sum.Last, s.First)
	if sum.Last != 0 {
		s.Turns = []model.TurnEntry{{Start: sum.First, End: sum.Last, Kind: model.Continued}}
	}
	return s, nil
}

// aggregationOf says how the store can add up a selection, if it can.
func aggregationOf(s *Selection, sc *scope) (aggregation storage.Aggregation, ok bool) {
	names := append([]string{"model"}, s.Sums...)
	if s.All {
		names = append(names, "workspace")
	}
	if len(s.Agents) > 0 {
		names = append(names, "agent")
	}
	aggregation = storage.Aggregation{
		Filter:  storage.Filter{Prefixes: sc.tags, Since: sc.within.From},
		Until:   sc.within.Until(),
		Members: slices.Contains(names, "runs"),
	}
	for i, key := range rollupKeys {
		before := len(names)
		names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(key.names, name) })
		if len(names) < before {
			aggregation.By = append(aggregation.By, i)
		}
	}
	return aggregation, len(s.Sums) > 0 && len(names) == 0 && (s.Everywhere || s.All)
}

// gather is scan, but where the store can add up what the selection is wanted
// for, one summary of sums stands for most trees.
func (e *execution) gather(s *Selection, sc *scope) iter.Seq2[*treeSummary, error] {
	aggregator, can := e.store.(storage.Aggregator)
	can = can && len(e.overlay.trees) == 0
	aggregation, ok := aggregationOf(s, sc)
	switch {
	case !ok || !can && aggregation.Members:
		return e.scan(sc.tags, sc.within)
	case !can:
		return aggregateUsage(e.scan(sc.tags, sc.within), aggregation.By, e.now)
	}
	aggregation.Until = min(aggregation.Until, e.now.Add(model.ClockTolerance)) // What is dated later is warned of.
	return func(yield func(*treeSummary, error) bool) {
		sums, apart, err := aggregator.Sum(e.ctx, e.version, aggregation)
		summed := &treeSummary{Summary: &model.Summary{Sessions: make([]*model.SessionSummary, len(sums))}}
		for i := 0; err == nil && i < len(sums); i++ {
			summed.Sessions[i], err = summaryOfRollup(&sums[i])
		}
		if !yield(summed, err) || err != nil {
			return
		}
		for _, summary := range apart {
			d, err := e.decodeSummary(summary)
			if err == nil {
				d, err = e.narrow(d, sc.within)
			}
			if !yield(d, err) || err != nil {
				return
			}
		}
	}
}
