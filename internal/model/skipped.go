package model

import (
	"cmp"
	"slices"
	"strings"
)

// Skipped is spend that hmz knows of and cannot count.
type Skipped struct {
	Kind    SkippedKind
	CLI     string
	Version string // The CLI's. Empty if nothing says.
	Name    string // The type of the records, the path of the file, the table, or the session's id.
	Count   int64
}

// A SkippedKind says what was skipped. The values are stored.
type SkippedKind string

// The kinds.
const (
	SkippedLine    SkippedKind = "line"    // A line that cannot be read, whatever it held.
	SkippedRecord  SkippedKind = "record"  // A record of a known file, with usage that is not understood.
	SkippedRequest SkippedKind = "request" // A request whose CLI does not write its usage down.
	SkippedFile    SkippedKind = "file"    // A file with usage that is not understood.
	SkippedTable   SkippedKind = "table"   // Such a table of a database.
	SkippedSession SkippedKind = "session" // A session that a run opened, and of which nothing was found.
)

// UnknownPrefix begins the id of a session that stands for a skipped file or table. Whose work that
// holds is not known, so such a session is never selected, and only adds to the warnings.
const UnknownPrefix = "?unknown:"

// Origin is the Kind, CLI and Version in one text, as the Status of a KindUnreadLine has them.
func (s Skipped) Origin() string { return string(s.Kind) + "\t" + s.CLI + "\t" + s.Version }

// ParseSkipped undoes Origin.
func ParseSkipped(origin, name string) Skipped {
	kind, rest, _ := strings.Cut(origin, "\t")
	cli, version, _ := strings.Cut(rest, "\t")
	return Skipped{Kind: cmp.Or(SkippedKind(kind), SkippedLine), CLI: cli, Version: version, Name: name, Count: 1}
}

// Program is the CLI with its version.
func (s Skipped) Program() string {
	return cmp.Or(s.CLI, "an agent") + " " + cmp.Or(s.Version, "(version unknown)")
}

// AddSkipped adds to a sorted tally.
func AddSkipped(tally []Skipped, s Skipped) []Skipped {
	i, found := slices.BinarySearchFunc(tally, s, func(a, b Skipped) int {
		return cmp.Or(
			cmp.Compare(a.CLI, b.CLI),
			cmp.Compare(a.Version, b.Version),
			cmp.Compare(a.Kind, b.Kind),
			cmp.Compare(a.Name, b.Name),
		)
	})
	if !found {
		return slices.Insert(tally, i, s)
	}
	tally[i].Count += s.Count
	return tally
}

// CountUnread adds an item of KindUnreadLine to the summary.
func (s *SessionSummary) CountUnread(it *Item) {
	skipped := ParseSkipped(it.Status, it.Name)
	if skipped.Kind != SkippedSession { // A reader may serve several CLIs, which the session tells apart.
		skipped.CLI = cmp.Or(s.CLI, skipped.CLI)
	}
	s.Unread++
	s.Skipped = AddSkipped(s.Skipped, skipped)
}

// Skipped tallies what the selected work is known to lack.
func (r *Result) Skipped() []Skipped {
	var tally []Skipped
	for _, s := range slices.Concat(r.Sessions, r.Unknown) {
		for _, skipped := range s.Skipped {
			tally = AddSkipped(tally, skipped)
		}
	}
	return tally
}

const (
	// CompactedEvent is the Name of the event at which a summary replaced the context.
	CompactedEvent = "compacted"
	// PurposeCompaction is the purpose of the request that made such a summary.
	PurposeCompaction = "compaction"
)

// CountCompaction takes a compaction's usage to be unrecorded, until Summary.Finish finds a request for it.
func (s *SessionSummary) CountCompaction(cliVersion string) {
	s.Unread++
	s.Skipped = AddSkipped(s.Skipped, Skipped{Kind: SkippedRequest, CLI: s.CLI, Version: cliVersion, Name: PurposeCompaction, Count: 1})
}

// settleCompactions takes back one unrecorded compaction for each request that paid for one. It does so
// over the whole tree, since telemetry may give a subagent's request to the session above it.
func (summary *Summary) settleCompactions() {
	var paid int64
	for _, s := range summary.Sessions {
		for i := range s.Usage {
			if s.Usage[i].Purpose == PurposeCompaction {
				paid += s.Usage[i].Requests
			}
		}
	}
	for _, s := range summary.Sessions {
		var left []Skipped
		for _, skipped := range s.Skipped {
			if skipped.Kind == SkippedRequest && skipped.Name == PurposeCompaction {
				settled := min(paid, skipped.Count)
				paid -= settled
				skipped.Count -= settled
				s.Unread -= settled
			}
			if skipped.Count > 0 {
				left = append(left, skipped)
			}
		}
		s.Skipped = left
	}
}
