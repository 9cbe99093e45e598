package claude

import (
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// quotaOf knows a window by its name, such as five_hour or seven_day_opus. Any other has no length.
func quotaOf(window, transcript string) model.Quota {
	q := model.Quota{CLI: cli, Account: emit.AccountOf(transcript, ".claude", "projects"), Limit: cli}
	family, isOfFamily := strings.CutPrefix(window, "seven_day_")
	switch {
	case window == "five_hour":
		q.Minutes = 5 * 60
	case window == "seven_day":
		q.Minutes = 7 * 24 * 60
	case isOfFamily && !strings.Contains(family, "overage"):
		q.Minutes = 7 * 24 * 60
		q.Limit = window
		q.Model = family
	}
	return q
}

// statusLine reads the limits in the input of a status line, which hmz statusline passes on when they change.
func statusLine(payload rawjson.Value, at model.Time, w emit.Writer) {
	for name, window := range payload.Get("rate_limits").Fields() {
		if used := window.Get("used_percentage"); used.IsNumber() {
			w.Quota(emit.Quota{
				Quota:   quotaOf(name, payload.Get("transcript_path").Text()),
				At:      at,
				Percent: used.Float(),
				Resets:  producer.Time(window.Get("resets_at")),
			})
		}
	}
}

// limitReached reads from a last error that a window is used up. A transcript has no other reading.
func (l *line) limitReached(transcript string) {
	limits := l.Get("quotaLimits")
	if !limits.Exists() {
		limits = l.Get("message.quotaLimits")
	}
	if limits.Get("status").Is("rejected") {
		l.w.Quota(emit.Quota{
			Quota:   quotaOf(limits.Get("rateLimitType").Text(), transcript),
			At:      l.at,
			Percent: 100,
			Resets:  producer.Time(limits.Get("resetsAt")),
		})
	}
}
