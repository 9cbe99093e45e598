package indexer

import (
	"encoding/binary"
	"encoding/json"
	"slices"

	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// sealedTree is all that an update needs of a tree, besides the blocks that have come since it was sealed.
// The zero value has sealed nothing.
type sealedTree struct {
	seal *assemble.Seal
	sums Row // Of the sealed turns. Its summaries are unfinished.
	open []fact.Fact
}

func (t *sealedTree) encode() []byte {
	carried, _ := json.Marshal(t.seal) // Texts and numbers always encode.

	names := make([]byte, 0, 8*len(t.seal.Names))
	for _, name := range t.seal.Names {
		names = binary.LittleEndian.AppendUint64(names, name)
	}

	open := make([]*fact.Fact, len(t.open))
	for i := range open {
		open[i] = &t.open[i]
	}
	metadata, _ := fact.Encode(nil, nil, open)
	return joinSections(carried, names, t.sums.encode(), metadata)
}

// decodeSealed appends the open facts to a buffer.
func decodeSealed(data []byte, buffer []fact.Fact) (*sealedTree, error) {
	var carried, names, sums, metadata []byte
	if err := splitSections(data, &carried, &names, &sums, &metadata); err != nil {
		return nil, err
	}
	row, err := ParseRow(sums)
	if err != nil {
		return nil, err
	}

	t := &sealedTree{seal: &assemble.Seal{Names: make(assemble.Names, len(names)/8)}, sums: *row}
	for i := range t.seal.Names {
		t.seal.Names[i] = binary.LittleEndian.Uint64(names[8*i:])
	}
	if err := json.Unmarshal(carried, t.seal); err != nil {
		return nil, err
	}
	t.open, err = fact.Decode(buffer, string(metadata), "")
	return t, err
}

// sums are the summaries of a tree, finished or not.
type sums struct {
	whole    *model.Summary
	gap      Gap
	afterGap *model.Summary // Nil without a gap.
}

// extend returns the unfinished sums of the sealed turns and those of a tree.
func (t *sealedTree) extend(tree *model.SessionTree, recentFrom model.Time) (s sums, err error) {
	s.whole, err = t.sums.Whole(Everything)
	if err != nil {
		return s, err
	}

	s.gap = latestGap(tree, s.whole, t.sums.Gap)
	switch {
	case s.gap == Gap{}:
	case s.gap == t.sums.Gap:
		s.afterGap, err = t.sums.AfterGap(Everything)
	case s.gap.After >= lastOf(s.whole):
		s.afterGap = withoutWork(s.whole)
	default: // Late work has narrowed the sealed gap.
		s.gap = Gap{}
	}
	if err != nil {
		return s, err
	}

	addTurns(s.whole, tree, model.TimeRange{}, recentFrom)
	if s.afterGap != nil {
		addTurns(s.afterGap, tree, model.TimeRange{From: s.gap.Before}, recentFrom)
	}
	return s, nil
}

// withoutWork is an unfinished summary as it would be for a range of time that begins after all of it.
func withoutWork(summary *model.Summary) *model.Summary {
	after := new(model.Summary)
	for _, s := range summary.Sessions {
		after.Sessions = append(after.Sessions, &model.SessionSummary{
			Labels:   s.Labels,
			Person:   s.Person,
			Session:  s.Session,
			Lineage:  s.Lineage,
			Type:     s.Type,
			Workflow: s.Workflow,
			Advisor:  s.Advisor,
			Progress: model.Progress{LastRequests: slices.Clone(s.Progress.LastRequests)},
		})
	}
	return after
}

// finish ends the adding of turns, and lists only the requests that the usual rates may need.
func (s sums) finish(now model.Time) {
	for _, summary := range []*model.Summary{s.whole, s.afterGap} {
		if summary != nil {
			summary.Finish()
			summary.DropRecent(now.Add(-listedFor))
		}
	}
}

func (s sums) row() Row {
	return Row{Gap: s.gap, whole: encodeSummary(s.whole), afterGap: encodeSummary(s.afterGap)}
}
