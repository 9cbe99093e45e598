package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/model"
)

// maxSkippedNames is how many files, tables or types of record a warning names.
const maxSkippedNames = 3

// skippedWarnings has a warning for each kind of thing that was skipped of each version of a CLI.
func skippedWarnings(work *model.Result) []string {
	var warnings []string
	for tally := work.Skipped(); len(tally) > 0; {
		sum := tally[0]
		sum.Count = 0
		var names []string
		for len(tally) > 0 && tally[0].Origin() == sum.Origin() {
			sum.Count += tally[0].Count
			names = append(names, tally[0].Name)
			tally = tally[1:]
		}
		sum.Name = someOf(names)
		warnings = append(warnings, DescribeSkipped(sum))
	}
	return warnings
}

func someOf(names []string) string {
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	if len(names) > maxSkippedNames {
		names = append(names[:maxSkippedNames], "…")
	}
	return strings.Join(names, ", ")
}

// DescribeSkipped says what the totals leave out.
func DescribeSkipped(s model.Skipped) string {
	things := format.Count(s.Count, string(s.Kind))
	if s.Name != "" {
		things += " (" + s.Name + ")"
	}

	switch s.Kind {
	case model.SkippedLine:
		if s.CLI == "" {
			return things + " of the transcripts could not be read"
		}
		return fmt.Sprintf("%s of the transcripts could not be read, from %s", things, s.Program())
	case model.SkippedRequest:
		return fmt.Sprintf("%s did not record the usage of %s, so the totals leave that out", s.Program(), things)
	case model.SkippedSession:
		return fmt.Sprintf("the totals leave out %s on %s: hmz cannot read that CLI, or did not find its files", things, s.CLI)
	}
	return fmt.Sprintf("%s wrote usage that hmz does not understand in %s, so the totals leave that out: a newer hmz may read it",
		s.Program(), things)
}
