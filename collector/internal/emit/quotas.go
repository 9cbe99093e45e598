package emit

import (
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// A Quota is what a vendor has told the writer's session of a plan's allowance.
type Quota struct {
	model.Quota
	At      model.Time
	Percent float64 // How much is used. It may pass 100.
	Resets  model.Time
}

// Quota states a reading. It is kept apart from the session's work, in a stream for each day.
func (w Writer) Quota(q Quota) {
	reading := model.QuotaReading{Quota: q.Quota, At: q.At, Resets: q.Resets}
	if inRange := 0 <= q.Percent && q.Percent <= model.MaxQuotaPercent; !inRange || !reading.IsPlausible() {
		return
	}
	w.addAlone(&fact.Fact{
		Kind:        fact.Quota,
		Confidence:  fact.Stated,
		Key:         ID("quota", q.Limit, strconv.FormatInt(q.Minutes, 10), TimeID(q.At)),
		LinkKey:     ID("quotas", w.session, q.At.UTC().Format(time.DateOnly)),
		Name:        q.Limit,
		Model:       q.Model,
		Series:      w.session,
		Labels:      model.Labels{CLI: q.CLI, Account: q.Account},
		Start:       int64(q.At),
		End:         int64(q.At),
		Window:      q.Minutes,
		BasisPoints: int64(math.Round(100 * q.Percent)),
		Resets:      int64(q.Resets),
	})
}

// AccountOf tells a CLI's logins apart by the homes that they are kept in. It names the folder above the one
// that holds the CLI's transcripts, unless that has its usual name.
func AccountOf(transcript, usual string, holders ...string) string {
	for _, holder := range holders {
		if at := strings.LastIndex(filepath.ToSlash(transcript), "/"+holder+"/"); at > 0 {
			if home := filepath.Base(transcript[:at]); home != usual {
				return home
			}
		}
	}
	return ""
}
