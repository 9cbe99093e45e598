package api

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/access"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/roster"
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
		isUnselected := func(u report.TeamUser) bool { return !slices.Contains(selection.Users, u.Name) }
		team.Users = slices.DeleteFunc(team.Users, isUnselected)
	}
	return team, nil
}
