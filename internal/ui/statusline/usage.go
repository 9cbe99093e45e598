package statusline

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/ui/text"
)

// staleReading is the age from which that of a window is shown.
const staleReading = 15 * time.Minute

// usage is each window of the plan. Claude Code's own figures are current, and those of its plan alone.
func (l *Line) usage() (line text.Line) {
	levels := l.Input.levels()
	isGiven := len(l.Input) > 0
	if !isGiven || len(levels) > 0 {
		recorded := l.recorded().Quotas
		if !isGiven {
			levels = recorded
		}
		addForecasts(levels, recorded)
	}

	for _, q := range levels {
		if q.ResetsAt != nil && !q.ResetsAt.After(l.Now) {
			continue
		}
		said := fmt.Sprintf("%s %.0f%%", q.Window(), math.Floor(q.Percent))
		if !isGiven {
			said = q.Owner() + " " + said
		}
		if q.ResetsAt != nil {
			said += " ↻" + format.Age(q.ResetsAt.Sub(l.Now))
		}
		if q.FullAt != nil && q.FullAt.After(l.Now) {
			said += " (full in " + format.Age(q.FullAt.Sub(l.Now)) + ")"
		}
		if age := l.Now.Sub(q.SeenAt); !isGiven && age >= staleReading {
			said += " (" + format.Age(age) + " ago)"
		}
		line = text.Join(", ", line, text.StyleOfUse(q.Percent).Of(said).Cut(2*maxNameWidth))
	}
	return line
}

// addForecasts gives each level that of the recorded one of the same window.
func addForecasts(levels, recorded []report.QuotaLevel) {
	for i, level := range levels {
		isSame := func(q report.QuotaLevel) bool {
			return q.Minutes == level.Minutes && q.Limit == level.Limit && q.ResetsAt != nil && level.ResetsAt != nil &&
				q.ResetsAt.Sub(*level.ResetsAt).Abs() < time.Minute
		}
		if j := slices.IndexFunc(recorded, isSame); j >= 0 {
			levels[i].FullAt = recorded[j].FullAt
		}
	}
}

func (in Input) levels() (levels []report.QuotaLevel) {
	for _, window := range []struct {
		name    string
		minutes int64
	}{{"five_hour", 5 * 60}, {"seven_day", 7 * 24 * 60}} {
		level := report.QuotaLevel{Limit: "claude", Minutes: window.minutes}
		if resets, ok := in.number("rate_limits." + window.name + ".resets_at"); ok {
			level.ResetsAt = new(time.Unix(int64(resets), 0))
		}
		var ok bool
		if level.Percent, ok = in.number("rate_limits." + window.name + ".used_percentage"); ok {
			levels = append(levels, level)
		}
	}
	return levels
}

// A Reading is the limits in an Input, as the payload of a hook.
type Reading struct {
	Event      string          `json:"hook_event_name"`
	Session    string          `json:"session_id"`
	Transcript string          `json:"transcript_path"`
	Limits     json.RawMessage `json:"rate_limits"`
	At         time.Time       `json:"timestamp"`
}

// NewReading returns the limits in an input if they are news. An idle session goes on repeating
// its last ones, so the same figures count again only once the session has spent more.
func NewReading(home string, in Input, now time.Time) (_ Reading, isNews bool) {
	limits := gjson.GetBytes(in, "rate_limits")
	if !limits.IsObject() || in.Session() == "" {
		return Reading{}, false
	}
	path := filepath.Join(home, "statusline", fmt.Sprintf("%x.limits", sha256.Sum256([]byte(in.Session())))[40:])
	said := []byte(limits.Raw + "\n" + gjson.GetBytes(in, "cost.total_cost_usd").Raw)
	before, _ := os.ReadFile(path) // With no file, all is news.
	info, err := os.Stat(path)
	isSameLevel := bytes.HasPrefix(before, []byte(limits.Raw+"\n"))
	if bytes.Equal(before, said) || isSameLevel && err == nil && now.Sub(info.ModTime()) < time.Minute {
		return Reading{}, false
	}

	// Unless it is noted, every line would start a recorder.
	isNews = os.MkdirAll(filepath.Dir(path), 0o700) == nil && os.WriteFile(path, said, 0o600) == nil
	return Reading{Event: "StatusLine", Session: in.Session(), Transcript: in.transcript(), Limits: []byte(limits.Raw), At: now}, isNews
}
