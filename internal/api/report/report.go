// Package report answers questions about selected work, and words the answers. Its types are the
// JSON of the commands and of the API: lists are sorted and never null, and times are UTC.
package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/model"
)

// About opens every report.
type About struct {
	Selection string   `json:"selection"`
	Notes     []string `json:"notes"`    // How the selection was understood.
	Warnings  []string `json:"warnings"` // Why the numbers may fall short.
}

// Remarks are what a command prints apart from its result.
func (a *About) Remarks() (notes, warnings []string) { return a.Notes, a.Warnings }

// Describe says what was selected, and what its numbers leave out.
func Describe(work *model.Result) About {
	a := About{Selection: work.Name, Notes: append([]string{}, work.Notes...), Warnings: append([]string{}, work.Gaps...)}
	a.Warnings = append(a.Warnings, work.LateGaps...)
	a.Warnings = append(a.Warnings, work.PriceFaults...)
	a.Warnings = append(a.Warnings, priceWarnings(work)...)
	a.Warnings = append(a.Warnings, skippedWarnings(work)...)

	var exclusive int64
	for _, s := range work.Sessions {
		exclusive += s.Exclusive
	}
	if exclusive > 0 {
		a.Warnings = append(a.Warnings, format.Count(exclusive, "request")+
			" reported fewer input tokens than cached ones, so the input was taken to leave out the cache")
	}

	a.Warnings = append(a.Warnings, clockWarnings(work)...)
	a.Warnings = append(a.Warnings, sharedIDWarnings(work)...)
	return a
}

// sharedIDWarnings tell of sessions that have reached a team's server under two tokens. Neither may replace the other.
func sharedIDWarnings(work *model.Result) []string {
	if !slices.ContainsFunc(work.Sessions, func(s *model.SessionSummary) bool { return s.User != "" }) {
		return nil
	}
	users := map[string]string{}
	shared := map[string]bool{}
	for _, s := range work.Sessions {
		if user, found := users[s.Session]; found && user != s.User && isTopLevel(s) && !s.Metered {
			shared[s.Session] = true
		}
		users[s.Session] = s.User
	}
	if len(shared) == 0 {
		return nil
	}
	sessions := format.Count(len(shared), "session")
	return []string{"several users have sent " + sessions + " of the same id, and the work counts for each of them"}
}

func clockWarnings(work *model.Result) []string {
	var skew time.Duration
	var last model.Time
	for _, s := range work.Sessions {
		skew = max(skew, s.Skew)
		last = max(last, s.Last)
	}

	warnings := slices.Clone(work.Warnings)
	if model.IsFuture(last, work.Now) && work.Range.AsOf == 0 && len(warnings) == 0 {
		warnings = append(warnings,
			"some work is dated in the future, up to "+last.UTC().Format(time.RFC3339)+": a clock is wrong")
	}
	if skew > 0 {
		warnings = append(warnings, fmt.Sprintf(
			"some work begins %v outside what started it: the agents' clocks seem to disagree, so lengths of time may be wrong",
			skew.Round(time.Second)))
	}
	return warnings
}

func ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}

// seconds is a length of time in whole milliseconds, and never negative.
func seconds(d time.Duration) float64 { return float64(max(d, 0).Milliseconds()) / 1e3 }

// entry is the value of a key, made if need be.
func entry[K comparable, V any](m map[K]*V, key K) *V {
	value := m[key]
	if value == nil {
		value = new(V)
		m[key] = value
	}
	return value
}

func sortedKeys[V any](m map[string]V) []string {
	keys := slices.AppendSeq(make([]string, 0, len(m)), maps.Keys(m))
	slices.Sort(keys)
	return keys
}

func isTopLevel(s *model.SessionSummary) bool {
	return s.Session != "" && len(s.Lineage) == 0 && !s.Advisor
}

func lastPart(id string) string { return id[strings.LastIndexByte(id, '/')+1:] }
