package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/model"
)

var (
	agentsNow = describe("agents",
		"The agents that were heard from in the last two hours.", "state")
	sessionsNow = describe("sessions",
		"Their top-level sessions that are not idle.", "agent", "state")
	contextTokens = describe("context_tokens",
		"The largest context of an agent's current sessions.", "agent")
	contextUse = describe("context_use_ratio",
		"The fullest context of an agent's current sessions, as a part of its window.", "agent")
	alertsNow = describe("alerts",
		"The current alerts of the active work.", "kind")
	budgetLimit = describe("budget_dollars",
		"A budget that is set.", "per")
	budgetSpent = describe("budget_spent_dollars",
		"What today, or the most expensive active run, has cost.", "per")
	costIsFloor = describe("cost_is_floor",
		"1 if the cost of the active work, or that held against a budget, leaves something out.")
	quotaUsed = describe("quota_used_ratio",
		"How much of a plan's window is used, as its vendor last said.", "cli", "account", "limit", "window")
	quotaResets = describe("quota_reset_timestamp_seconds",
		"When the window resets.", "cli", "account", "limit", "window")
	quotaSeen = describe("quota_seen_timestamp_seconds",
		"When its vendor last told of it.", "cli", "account", "limit", "window")
	quotaFull = describe("quota_full_timestamp_seconds",
		"When it will be used up at its recent pace. Absent unless that is before the reset.", "cli", "account", "limit", "window")
	workRead = describe("work_read_timestamp_seconds",
		"When the store was read for this scrape. Absent if it could not be.")
)

// maxQuotas bounds the series, whose labels a vendor chooses.
const maxQuotas = 32

// agentGauges are those of the agents that share a label value.
type agentGauges struct {
	sessions map[report.State]float64
	context  int64
	use      float64
}

func (s *samples) addAgents(v *model.Result, l *ledger) {
	busy := []report.State{report.Waiting, report.Working, report.Stale}
	states := map[report.State]float64{}
	byLabel := map[string]*agentGauges{}
	for _, a := range report.StatusOf(v).Agents {
		states[a.State]++
		value := l.labelOf(agent, a.Name)
		if byLabel[value] == nil {
			byLabel[value] = &agentGauges{sessions: map[report.State]float64{}}
		}
		own := byLabel[value]
		for _, session := range a.Sessions {
			own.sessions[session.State]++
			own.context = max(own.context, session.Context)
			if session.Window > 0 {
				own.use = max(own.use, float64(session.Context)/float64(session.Window))
			}
		}
	}
	for _, state := range append(busy, report.Failed, report.Idle, report.Ended) {
		s.gauge(agentsNow, states[state], string(state))
	}
	for value, own := range byLabel {
		for _, state := range busy {
			s.gauge(sessionsNow, own.sessions[state], value, string(state))
		}
		if own.context > 0 {
			s.gauge(contextTokens, float64(own.context), value)
		}
		if own.use > 0 {
			s.gauge(contextUse, own.use, value)
		}
	}
}

func (s *samples) addAlerts(state *AlertState) {
	counts := map[string]int{}
	for _, alert := range state.Current {
		counts[alert.Kind]++
	}
	for _, kind := range config.AlertKinds {
		s.gauge(alertsNow, float64(counts[kind]), kind)
	}
	s.flag(costIsFloor, state.IsFloor)
	for _, b := range state.Budgets {
		s.gauge(budgetLimit, b.Limit.Dollars(), b.Per)
		s.gauge(budgetSpent, b.Spent.Dollars(), b.Per)
	}
	for _, q := range state.Quotas[:min(len(state.Quotas), maxQuotas)] {
		labels := []string{q.CLI, q.Account, q.Limit, q.Window()}
		s.gauge(quotaUsed, q.Percent/100, labels...)
		for gauge, at := range map[*prometheus.Desc]*time.Time{quotaResets: q.ResetsAt, quotaSeen: &q.SeenAt, quotaFull: q.FullAt} {
			if at != nil {
				s.gauge(gauge, float64(at.Unix()), labels...)
			}
		}
	}
}
