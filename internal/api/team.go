package api

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/access"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/roster"
	"github.com/hmz/hmz/query"
)

// Team implements Service. It takes from the selection only its zone, and what narrows it.
func (l *Local) Team(ctx context.Context, selection Selection) (*report.Team, error) {
	zone, err := selection.zone()
	if err != nil {
		return nil, err
	}
	narrowing := Selection{
		Agents: selection.Agents, Projects: selection.Projects, Branches: selection.Branches,
		Users: selection.Users, Labels: selection.Labels, Zone: selection.Zone,
	}
	day := narrowing
	day.Everywhere = true
	day.Start = Moment(l.now().In(zone).Format(time.DateOnly))
	narrowing.Active = true

	from := report.TeamSources{Settings: l.settings.Current()}
	people := roster.Roster{Store: l.store}
	var errs [4]error
	from.Today, errs[0] = l.selectTotals(ctx, day)
	from.Active, errs[1] = l.Select(ctx, narrowing)
	from.Tokens, errs[2] = people.Tokens(ctx)
	from.Laptops, errs[3] = people.Laptops(ctx)
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}

	team := report.TeamOf(from)
	team.You = access.Of(ctx)
	team.Selection = "today"
	team.Notes = []string{}
	if len(from.Tokens)+len(from.Laptops) == 0 {
		team.Notes = []string{"this store has no people: hmz token create adds one"}
	}
	if len(selection.Users) > 0 {
		team.Users = slices.DeleteFunc(team.Users, func(u report.TeamUser) bool { return !slices.Contains(selection.Users, u.Name) })
	}
	return team, nil
}

// maxNamedLaptops is how many get a warning of their own.
const maxNamedLaptops = 3

// noteLaptops makes the totals of some work lower bounds if a laptop may hold more of it.
func (l *Local) noteLaptops(ctx context.Context, work *model.Result, s query.Selection) error {
	laptops, err := roster.Roster{Store: l.store}.Laptops(ctx)
	if len(laptops) == 0 {
		return err
	}
	isWide := s.Everywhere || s.All || s.Active
	isAtWork := map[string]bool{} // By user: whether a turn is open.
	for _, session := range work.Sessions {
		isAtWork[session.User] = isAtWork[session.User] || session.HasOpenTurn()
	}

	var gaps []string
	work.LateUsers = map[string]bool{}
	for i := range laptops {
		user := laptops[i].User
		hasOpenTurn, hasWork := isAtWork[user]
		mayHaveWork := isWide && (len(s.Users) == 0 || slices.Contains(s.Users, user))
		laptop := report.LaptopOf(&laptops[i], work.Until, l.settings.Current().LaptopSilence.Duration)
		name := format.Join("'s ", user, mask.Title(laptop.Host))
		switch {
		case laptop.Unsent > 0 && (mayHaveWork || hasWork):
			gaps = append(gaps, fmt.Sprintf("the totals leave out %s that %s has yet to send", format.Count(laptop.Unsent, "session"), name))
		case laptop.State == report.LaptopSilent && (mayHaveWork || hasOpenTurn):
			since := laptop.LastContact.Format("2006-01-02 15:04 MST")
			gaps = append(gaps, fmt.Sprintf("the totals leave out whatever %s has done since its last contact, at %s", name, since))
		default:
			continue
		}
		work.LateUsers[user] = true
	}
	work.LateGaps = gaps[:min(len(gaps), maxNamedLaptops)]
	if more := len(gaps) - maxNamedLaptops; more > 0 {
		work.LateGaps = append(work.LateGaps, fmt.Sprintf("and the same for %s: hmz team lists them", format.Count(more, "more laptop")))
	}
	return nil
}
