// Package control lets the owner of this machine's agents send them a message or
// stop them. Pick Targets from the Members of a view, then Send, Stop or Keep.
package control

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/control/mailbox"
	"github.com/hmz/hmz/internal/model"
)

// A Member is an agent's work in one top-level session.
type Member struct {
	Agent   string `json:"agent"`
	Run     string `json:"run"`
	Launch  string `json:"launch"`
	Session string `json:"session"`
	Open    bool   `json:"open"`  // It or a subagent is in a turn.
	Stale   bool   `json:"stale"` // It has long been silent.
}

const staleAfter = 10 * time.Minute

// Members lists who is in a view, the most recently active first.
func Members(v *model.Result) []Member {
	members := []Member{}
	index := map[Member]int{}
	for _, s := range slices.SortedStableFunc(slices.Values(v.Sessions), func(a, b *model.SessionSummary) int { return cmp.Compare(b.Last, a.Last) }) {
		if s.Session == "" || s.Person || s.Metered {
			continue
		}
		m := Member{Agent: s.Agent, Run: s.Run, Launch: s.Launch, Session: s.Session}
		if len(s.Lineage) > 0 {
			m.Session = s.Lineage[len(s.Lineage)-1]
		}
		i, known := index[m]
		if !known {
			i = len(members)
			index[m] = len(members)
			m.Stale = model.IdleFor(s.Last, v.Now) > staleAfter
			members = append(members, m)
		}
		members[i].Open = members[i].Open || s.HasOpenTurn()
	}
	return members
}

// A Target is one running copy of an agent, or an agent that has none.
type Target struct {
	Agent   string `json:"agent"`
	Run     string `json:"run"`
	Session string `json:"session"`
	// Running is whether there is anything to stop.
	Running bool `json:"running"`
	// SendBy and StopBy are "process", "sdk" or "hooks", or empty if it is out of reach.
	SendBy mailbox.Channel `json:"send_by"`
	StopBy mailbox.Channel `json:"stop_by"`
	// StopsAt is the end of a grace period that is under way.
	StopsAt time.Time `json:"stops_at,omitzero"`

	send, stop *mailbox.Mailbox
	listening  bool // A message would be taken soon.
}

// Targets finds how this machine reaches the members: those of the named agents,
// or with no names, all. A name that no member has is an error.
func (f *Fleet) Targets(members []Member, agents ...string) ([]Target, error) {
	var names []string
	for _, m := range members {
		names = append(names, m.Agent)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	for _, name := range agents {
		if !slices.Contains(names, name) {
			known := cmp.Or(strings.Join(quoted(names), ", "), "none")
			return nil, fmt.Errorf("the selection has no agent %q: it has %s", name, known)
		}
	}
	boxes, err := mailbox.List(f.Home)
	if err != nil {
		return nil, err
	}
	targets := match(members, boxes)
	if len(agents) > 0 {
		targets = slices.DeleteFunc(targets, func(t Target) bool { return !slices.Contains(agents, t.Agent) })
	}
	for i := range targets {
		targets[i].describe()
	}
	slices.SortStableFunc(targets, func(a, b Target) int {
		return cmp.Or(strings.Compare(a.Agent, b.Agent), strings.Compare(a.Run, b.Run), strings.Compare(a.Session, b.Session))
	})
	return targets, nil
}

func quoted(names []string) (all []string) {
	for _, name := range names {
		all = append(all, fmt.Sprintf("%q", name))
	}
	return all
}

// Running keeps the targets that Stop acts on.
func Running(targets []Target) []Target {
	return slices.DeleteFunc(slices.Clone(targets), func(t Target) bool { return !t.Running })
}

func (t *Target) describe() {
	if t.send != nil {
		t.SendBy = t.send.Channel
	}
	if t.stop == nil {
		return
	}
	t.StopBy = t.stop.Channel
	for _, warning := range t.stop.Peek(mailbox.Warn) {
		if due, err := time.Parse(time.RFC3339Nano, warning.Text); err == nil && time.Now().Before(due) {
			t.StopsAt = due
		}
	}
}
