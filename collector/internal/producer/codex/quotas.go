package codex

import (
	"cmp"
	"fmt"
	"time"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// A reading is the latest of one limit that has been stated.
type reading struct {
	Percents string     `json:"Percents"`
	At       model.Time `json:"At"`
}

const (
	// restateAfter is how old a reading may get before one that is the same is stated again.
	restateAfter = time.Minute
	// maxLimits bounds the limits that are remembered.
	maxLimits = 16
)

// rateLimits reads how much of the plan is used. The primary window is not always the shorter.
func (l *line) rateLimits() {
	limits := l.Get("rate_limits")
	if !limits.IsObject() || l.Fork.Replaying {
		return
	}
	limit := cmp.Or(limits.Get("limit_id").Text(), cli)
	var quotas []emit.Quota
	var percents string
	for _, name := range [...]string{"primary", "secondary"} {
		q, found := l.window(limits, name)
		if found {
			q.Quota = model.Quota{
				CLI: cli, Account: l.account, Limit: limit, Model: limits.Get("limit_name").Text(), Minutes: q.Minutes,
			}
			quotas = append(quotas, q)
			percents += fmt.Sprint(q.Percent, " ")
		}
	}

	last := l.Limits[limit]
	if len(quotas) == 0 || last.Percents == percents && l.at.Sub(last.At) < restateAfter {
		return
	}
	if l.Limits == nil || len(l.Limits) > maxLimits {
		l.Limits = map[string]reading{}
	}
	l.Limits[limit] = reading{Percents: percents, At: l.at}
	for _, q := range quotas {
		l.out().Quota(q)
	}
}

// window reads one window of a limit. The earliest versions have its keys beside the other's, after its name.
func (l *line) window(limits rawjson.Value, name string) (q emit.Quota, found bool) {
	get := func(key string) rawjson.Value {
		if own := limits.Get(name); own.IsObject() {
			return own.Get(key)
		}
		return limits.Get(name + "_" + key)
	}
	used := get("used_percent")
	q = emit.Quota{At: l.at, Percent: used.Float(), Resets: producer.Time(get("resets_at"))}
	if left := get("resets_in_seconds").Int(); left > 0 {
		q.Resets = l.at.Add(time.Duration(left) * time.Second)
	}
	q.Minutes = get("window_minutes").Int()
	if q.Minutes%60 == 59 { // For a while, five hours were 299 minutes.
		q.Minutes++
	}
	return q, used.IsNumber()
}
