package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/access"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/roster"
)

// A Team is the people of a server, and what they have spent today.
type Team struct {
	About
	You      access.Person `json:"you"`
	Today    Spending      `json:"today"`
	Users    []TeamUser    `json:"users"`    // By name. Work that came with HMZ_TOKEN has none.
	Projects []Spender     `json:"projects"` // The dearest first.
}

// A Spender is a user or a project, with what it has spent in one day.
type Spender struct {
	Name   string       `json:"name"`
	Today  Spending     `json:"today"`
	Budget *model.Money `json:"budget_usd"` // For a day. Nil if it has none.

	Sessions []*model.SessionSummary `json:"-"`
}

// A TeamUser is one of the people.
type TeamUser struct {
	Spender
	Roles   []access.Role `json:"roles"` // Those of their tokens that are not revoked.
	Working int           `json:"working"`
	Waiting int           `json:"waiting"`
	Laptops []Laptop      `json:"laptops"`
}

// A Laptop is a machine that is expected to go on sending its log.
type Laptop struct {
	Host        string    `json:"host"`
	Version     string    `json:"version"`
	State       string    `json:"state"`
	LastContact time.Time `json:"last_contact"`
	Unsent      int       `json:"unsent_sessions"` // As of then.
}

// The states of a Laptop. All but the first make totals lower bounds.
const (
	LaptopCurrent = "current"
	LaptopBehind  = "behind"
	LaptopSilent  = "silent"
)

// LaptopOf says where a laptop stands at a moment, given the silence that is allowed.
func LaptopOf(l *roster.Laptop, now model.Time, silence time.Duration) Laptop {
	laptop := Laptop{Host: l.Host, Version: l.Version, State: LaptopCurrent, LastContact: l.Contact, Unsent: l.Waiting}
	if now.Sub(model.TimeOf(l.Contact)) > silence {
		laptop.State = LaptopSilent
	} else if l.Waiting > 0 {
		laptop.State = LaptopBehind
	}
	return laptop
}

// anyName is the name of the budget of all that have none of their own.
const anyName = "*"

// UsersOf divides a day's work by user, the dearest first.
func UsersOf(today *model.Result, budgets map[string]float64) []Spender {
	users := spendersOf(today, func(s *model.SessionSummary) string { return s.User })
	for i := range users {
		users[i].Budget = userBudget(users[i].Name, budgets)
		users[i].Today.IsFloor = users[i].Today.IsFloor || today.LateUsers[users[i].Name]
	}
	return users
}

func userBudget(user string, budgets map[string]float64) *model.Money {
	if dollars := cmp.Or(budgets[user], budgets[anyName]); dollars > 0 && user != "" {
		return new(model.Dollars(dollars))
	}
	return nil
}

// ProjectsOf divides a day's work by project, the dearest first. Each has the budget of the longest name that fits it.
func ProjectsOf(today *model.Result, budgets map[string]float64) []Spender {
	projects := spendersOf(today, func(s *model.SessionSummary) string { return model.ProjectKey(s.Project) })
	names := slices.SortedStableFunc(slices.Values(sortedKeys(budgets)), func(a, b string) int { return len(b) - len(a) })
	for i := range projects {
		own := projects[i].Sessions[0]
		projects[i].Name = own.Project
		projects[i].Today.IsFloor = projects[i].Today.IsFloor || len(today.LateUsers) > 0
		dollars := budgets[anyName]
		if at := slices.IndexFunc(names, own.IsOf); at >= 0 {
			dollars = budgets[names[at]]
		}
		if dollars > 0 && own.Project != "" {
			projects[i].Budget = new(model.Dollars(dollars))
		}
	}
	return projects
}

func spendersOf(work *model.Result, nameOf func(*model.SessionSummary) string) []Spender {
	byName := map[string][]*model.SessionSummary{}
	for _, s := range work.Sessions {
		byName[nameOf(s)] = append(byName[nameOf(s)], s)
	}
	spenders := make([]Spender, 0, len(byName))
	for _, name := range sortedKeys(byName) {
		own := &model.Result{Sessions: byName[name], Gaps: work.Gaps, Unknown: work.Unknown}
		spenders = append(spenders, Spender{Name: name, Today: spendingIn(own), Sessions: own.Sessions})
	}
	slices.SortStableFunc(spenders, func(a, b Spender) int { return cmp.Compare(*b.Today.Cost, *a.Today.Cost) })
	return spenders
}

// TeamSources are what a Team is made from.
type TeamSources struct {
	Today, Active *model.Result
	Tokens        []roster.Token
	Laptops       []roster.Laptop
	Settings      *config.Settings
}

// TeamOf lists everybody who has a token, a laptop or work.
func TeamOf(from TeamSources) *Team {
	rules := &from.Settings.Alerts
	users := map[string]*TeamUser{}
	named := func(name string) *TeamUser {
		if users[name] == nil {
			nothing := Spender{Name: name, Today: totalOf(&model.Result{Gaps: from.Today.Gaps}, new(model.Sum))}
			nothing.Today.IsFloor = nothing.Today.IsFloor || from.Today.LateUsers[name]
			nothing.Budget = userBudget(name, rules.UserBudgets)
			users[name] = &TeamUser{Spender: nothing, Roles: []access.Role{}, Laptops: []Laptop{}}
		}
		return users[name]
	}

	for _, spender := range UsersOf(from.Today, rules.UserBudgets) {
		named(spender.Name).Spender = spender
	}
	for _, token := range from.Tokens {
		if token.Revoked.IsZero() && !slices.Contains(named(token.User).Roles, token.Role) {
			users[token.User].Roles = append(users[token.User].Roles, token.Role)
		}
	}
	for _, laptop := range from.Laptops {
		user := named(laptop.User)
		user.Laptops = append(user.Laptops, LaptopOf(&laptop, from.Today.Now, from.Settings.LaptopSilence.Duration))
	}
	reporter := sessionReporter{now: from.Active.Now, staleAfter: from.Settings.StaleAfter.Duration}
	for _, n := range rootsOf(from.Active) {
		if state := reporter.root(n).State; state == Working {
			named(n.User).Working++
		} else if state == Waiting {
			named(n.User).Waiting++
		}
	}

	team := &Team{About: Describe(from.Today), Today: spendingIn(from.Today), Users: []TeamUser{}}
	team.Projects = ProjectsOf(from.Today, rules.ProjectBudgets)
	for _, name := range sortedKeys(users) {
		team.Users = append(team.Users, *users[name])
	}
	return team
}
