package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/model"
)

// A root is a session that is below no other, with its report.
type root struct {
	*node
	report Session
}

// A rowKey names the sessions that may share a row.
type rowKey struct{ agent, run, checkout, host, user string }

func rowKeyOf(n *node) rowKey {
	if checkout := cmp.Or(n.Checkout, n.Workspace); n.Run == "" && checkout != "" {
		return rowKey{agent: n.Agent, checkout: checkout, host: n.Host, user: n.User}
	}
	return rowKey{agent: n.Agent, run: n.Run, user: n.User}
}

// agentsOf lists first those that wait, the longest first. The rest are in an order that their states do not change.
func agentsOf(work *model.Result) []Agent {
	reporter := sessionReporter{now: work.Now, staleAfter: work.StaleAfter}
	byKey := reporter.rowsOf(work)
	keys := slices.SortedFunc(maps.Keys(byKey), func(a, b rowKey) int {
		return cmp.Or(strings.Compare(a.user, b.user), strings.Compare(a.agent, b.agent), strings.Compare(a.run, b.run),
			strings.Compare(a.checkout, b.checkout), strings.Compare(a.host, b.host))
	})

	agents := make([]Agent, 0, len(keys))
	for _, key := range keys {
		roots := byKey[key]
		reporter.markLive(roots)
		if key.checkout == "" {
			agents = append(agents, reporter.agent(key, roots))
			continue
		}
		for _, row := range splitLive(roots) {
			agents = append(agents, reporter.agent(key, row))
		}
	}
	slices.SortStableFunc(agents, func(a, b Agent) int {
		if a.State == Waiting && b.State == Waiting {
			return a.Since.Compare(b.Since)
		}
		return min(a.State.rank(), 1) - min(b.State.rank(), 1)
	})
	return agents
}

// rowsOf groups the sessions. Of one name, the checkouts in which nothing has been going on lately share a row.
func (r sessionReporter) rowsOf(work *model.Result) map[rowKey][]root {
	var roots []root
	isCurrent := map[rowKey]bool{}
	for _, n := range rootsOf(work) {
		report := r.root(n)
		roots = append(roots, root{node: n, report: report})
		if report.State.IsLive() || n.life.IsAlive(r.now) || r.now.Sub(n.last) < model.IdleGap {
			isCurrent[rowKeyOf(n)] = true
		}
	}

	byKey := map[rowKey][]root{}
	for _, n := range roots {
		key := rowKeyOf(n.node)
		if !isCurrent[key] {
			key.checkout = ""
			key.host = ""
		}
		byKey[key] = append(byKey[key], n)
	}
	return byKey
}

// idleLiveFor is how long an idle session is taken to be still open, where nothing is known of its process.
const idleLiveFor = 10 * time.Minute

// markLive finds the sessions that somebody has open. One that was idle when another began has been left for that.
func (r sessionReporter) markLive(roots []root) {
	var latestStart model.Time
	for _, n := range roots {
		latestStart = max(latestStart, n.First)
	}
	for i := range roots {
		n := &roots[i]
		mayBeOpen := n.report.State == Idle && n.Launch == "" && r.now.Sub(n.last) < idleLiveFor && latestStart <= n.last
		n.report.IsLive = n.report.State.IsLive() || n.life.IsAlive(r.now) || mayBeOpen && rowKeyOf(n.node).checkout != ""
	}
}

// splitLive makes a row of each live session. The first row also has those that are not.
func splitLive(roots []root) [][]root {
	rows := [][]root{nil}
	hasLive := false
	for _, n := range roots {
		if n.report.IsLive && hasLive {
			rows = append(rows, []root{n})
		} else {
			rows[0] = append(rows[0], n)
		}
		hasLive = hasLive || n.report.IsLive
	}
	return rows
}

func (r sessionReporter) agent(key rowKey, roots []root) Agent {
	foremost := slices.MinFunc(roots, func(a, b root) int {
		if a.report.IsLive != b.report.IsLive && key.checkout != "" {
			return liveFirst(a) - liveFirst(b)
		}
		return compareSessions(a.report, b.report)
	})
	s := foremost.report
	a := Agent{
		Key: s.ID, Name: key.agent, Title: s.Title, Activity: s.Activity, Place: s.Place,
		Run: foremost.Run, Role: foremost.Role, Workspace: foremost.Workspace, Host: foremost.Host, Account: foremost.Account,
		User: key.user,
	}
	if key.checkout == "" {
		a.Key = key.run
	}
	a.Key = strings.TrimSpace(a.Key + " " + key.agent + " " + key.user)

	for _, n := range roots {
		a.plus(n.totalPrice())
		a.Turns += n.turns
		if n.Counted {
			a.Conversations++
		}
		isRecent := r.now.Sub(n.last) < model.IdleGap
		isShown := n.report.IsLive || n.report.State.IsOpen() || isRecent && (n.report.hasWork() || n.report.State == Failed)
		if isShown && n.node != foremost.node {
			a.Sessions = append(a.Sessions, n.report)
		}
	}
	slices.SortFunc(a.Sessions, compareSessions)
	a.Sessions = slices.Insert(a.Sessions, 0, s)
	return a
}

func liveFirst(n root) int {
	if n.report.IsLive {
		return 0
	}
	return 1
}
