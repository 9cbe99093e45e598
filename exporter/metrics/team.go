package metrics

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/roster"
)

var (
	teamCost = describe("team_cost_today_dollars",
		"What a user, a project, a pull request or a label's value has cost since the server's midnight.", "by", "name")
	teamCostIsFloor = describe("team_cost_is_floor",
		"1 if today's cost leaves something out, such as the work of a laptop that is behind or silent.")
	teamBudget = describe("team_budget_dollars",
		"A user's or a project's budget for a day.", "by", "name")
	teamSessions = describe("team_sessions",
		"A user's top-level sessions that are working or waiting.", "user", "state")
	teamLaptops = describe("team_laptops",
		"The laptops that are expected to send.", "state")
	teamContact = describe("team_last_contact_timestamp_seconds",
		"The oldest of the last contacts of a user's laptops.", "user")
)

const (
	// maxTeamNames is how many values of one label get their own series.
	maxTeamNames  = 200
	maxTeamLabels = 5
	noName        = "(none)"
)

// addTeam adds nothing for a store that has no people.
func (s *samples) addTeam(ctx context.Context, c Config) error {
	people := roster.Roster{Store: c.Store}
	tokens, tokensErr := people.Tokens(ctx)
	laptops, laptopsErr := people.Laptops(ctx)
	if len(tokens)+len(laptops) == 0 {
		return cmp.Or(tokensErr, laptopsErr)
	}
	team, err := c.Team.Team(ctx, api.Selection{})
	if err != nil {
		return err
	}

	var users []report.Spender
	for _, user := range team.Users {
		users = append(users, user.Spender)
	}
	s.addSpenders("user", users)
	s.addSpenders("project", team.Projects)
	s.addUsers(team.Users)
	s.flag(teamCostIsFloor, team.Today.IsFloor)

	dimensions := []string{"pr"}
	for _, key := range c.TeamLabels() {
		if name := "label." + key; key != "" && !slices.Contains(dimensions, name) && len(dimensions) <= maxTeamLabels {
			dimensions = append(dimensions, name)
		}
	}
	for _, by := range dimensions {
		today := api.Selection{Everywhere: true, Start: api.Moment(c.Now().Format(time.DateOnly))}
		cost, err := c.Team.Cost(ctx, api.CostRequest{Selection: today, By: []string{by}})
		if err != nil {
			return err
		}
		var spenders []report.Spender
		for _, row := range cost.Rows {
			spenders = append(spenders, report.Spender{Name: row.Keys[by], Today: row.Spending})
		}
		s.addSpenders(by, spenders)
	}
	return nil
}

// addSpenders gives the dearest a series each, and the rest one together.
func (s *samples) addSpenders(by string, spenders []report.Spender) {
	dollars := func(spender report.Spender) float64 { return cmp.Or(spender.Today.Cost, new(model.Money)).Dollars() }
	slices.SortStableFunc(spenders, func(a, b report.Spender) int { return cmp.Compare(dollars(b), dollars(a)) })
	costs := map[string]float64{}
	budgets := map[string]float64{}
	for i, spender := range spenders {
		name := teamName(spender.Name, i)
		costs[name] += dollars(spender)
		if spender.Budget != nil && name != overflow {
			budgets[name] = spender.Budget.Dollars()
		}
	}
	for name, cost := range costs {
		s.gauge(teamCost, cost, by, name)
	}
	for name, budget := range budgets {
		s.gauge(teamBudget, budget, by, name)
	}
}

func teamName(name string, rank int) string {
	if rank >= maxTeamNames {
		return overflow
	}
	return cmp.Or(strings.ToValidUTF8(mask.Title(name), "?"), noName)
}

func (s *samples) addUsers(users []report.TeamUser) {
	type userState struct{ user, state string }
	sessions := map[userState]int{}
	states := map[string]int{report.LaptopCurrent: 0, report.LaptopBehind: 0, report.LaptopSilent: 0}
	contacts := map[string]time.Time{}
	for i, user := range users {
		name := teamName(user.Name, i)
		sessions[userState{name, string(report.Working)}] += user.Working
		sessions[userState{name, string(report.Waiting)}] += user.Waiting
		for _, laptop := range user.Laptops {
			states[laptop.State]++
			if oldest, found := contacts[name]; !found || laptop.LastContact.Before(oldest) {
				contacts[name] = laptop.LastContact
			}
		}
	}
	for key, count := range sessions {
		s.gauge(teamSessions, float64(count), key.user, key.state)
	}
	for state, count := range states {
		s.gauge(teamLaptops, float64(count), state)
	}
	for name, at := range contacts {
		s.gauge(teamContact, float64(at.Unix()), name)
	}
}
