package alerts

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/control"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// about begins an alert about one session.
func about(kind string, s *model.SessionSummary) report.Alert {
	return report.Alert{
		Kind:     kind,
		Run:      s.Run,
		Agent:    s.Agent,
		User:     s.User,
		Session:  s.Root(),
		Checkout: cmp.Or(s.Checkout, s.Workspace),
	}
}

// nameOf tells a session from others of its agent's name.
func nameOf(s *model.SessionSummary) string {
	name := mask.Title(s.Agent)
	if s.User != "" {
		name = s.User + "'s " + name
	}
	if place := report.PlaceName(cmp.Or(s.Checkout, s.Workspace), s.Branch); place != "" {
		return name + " in " + mask.Title(place)
	}
	return name
}

func waitAlerts(v *model.Result, after time.Duration) (alerts []raised) {
	alive := map[string]bool{}
	for _, s := range v.Sessions {
		if s.IsAlive(v.Now) {
			alive[s.Session] = true
		}
	}
	for _, s := range v.Sessions {
		w := s.Wait
		if w == nil || s.Person || after > 0 && v.Now.Sub(w.Start) < after {
			continue
		}
		if model.IdleFor(s.Last, v.Now) >= model.AbandonedAfter && !alive[s.Session] && !alive[s.Root()] {
			continue
		}
		a := raised{Alert: about(Waiting, s), key: fmt.Sprintf("%s %q %d", Waiting, s.Qualify(s.Session), w.Start)}
		a.Since = w.Start.UTC()
		a.Text = nameOf(s) + " is waiting on a person"
		if subject := cmp.Or(w.Detail, w.Title, w.Name); subject != "" {
			a.Text += ": " + mask.Title(subject)
		}
		alerts = append(alerts, a)
	}
	return alerts
}

// stopAlerts tell the owner of the stops that agents have asked for.
func stopAlerts(v *model.Result, stops []control.Due) (alerts []raised) {
	for _, stop := range stops {
		i := slices.IndexFunc(v.Sessions, func(s *model.SessionSummary) bool { return s.Session == stop.Session })
		if stop.By == "" || i < 0 {
			continue
		}
		s := v.Sessions[i]
		a := raised{Alert: about(Stop, s), key: Stop + " " + stop.ID}
		a.Since = v.Now.UTC()
		a.Text = fmt.Sprintf("%s will be stopped at %s, as %s asks: hmz keep --session %s",
			nameOf(s), stop.At.Local().Format(time.TimeOnly), mask.Title(stop.By), format.ShellWord(s.Session))
		alerts = append(alerts, a)
	}
	return alerts
}

// quotaAlerts are raised once for each window that passes a percentage, and again when it is used up.
func quotaAlerts(levels []report.QuotaLevel, percent float64, now model.Time) (alerts []raised) {
	for _, q := range levels {
		if q.Percent < percent {
			continue
		}
		text := fmt.Sprintf("%s has used %.4g%% of its %s window", q.Owner(), q.Percent, q.Window())
		var window time.Time
		if q.ResetsAt != nil {
			text += ", which resets in " + format.Length(q.ResetsAt.Sub(now.UTC()))
			window = q.ResetsAt.Add(time.Minute / 2).Round(10 * time.Minute) // It wobbles by a second.
		}
		alerts = append(alerts, raised{
			Alert: report.Alert{Kind: quota, Text: text, Since: q.SeenAt},
			key:   fmt.Sprint(quota, " ", q.Owner(), " ", q.Minutes, " ", window.Unix(), " ", q.Percent >= 100),
		})
	}
	return alerts
}
