// Package control lets the owner of this machine's agents send them a message or
// stop them. Pick Targets from the Members of a view, then Send, Stop or Keep.
package control

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/control/presence"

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
	// Subagents and Shells are those at work in it, at any depth.
	Subagents []Part `json:"subagents,omitempty"`
	Shells    []Part `json:"shells,omitempty"`
	// Partial says that the session itself was not selected, only work below it.
	Partial bool `json:"partial,omitempty"`
}

// Members lists who is in a view, the most recently active first.
func Members(v *model.Result) []Member {
	members := []Member{}
	type key struct{ agent, run, launch, session string }
	index := map[key]int{}
	latestFirst := func(a, b *model.SessionSummary) int { return cmp.Compare(b.Last, a.Last) }
	for _, s := range slices.SortedStableFunc(slices.Values(v.Sessions), latestFirst) {
		if s.Session == "" || s.Person || s.Metered {
			continue
		}
		own := key{s.Agent, s.Run, s.Launch, s.Root()}
		i, known := index[own]
		if !known {
			i = len(members)
			index[own] = i
			members = append(members, Member{
				Agent:   s.Agent,
				Run:     s.Run,
				Launch:  s.Launch,
				Session: s.Root(),
				Stale:   v.IsStale(s.Last),
				Partial: true,
			})
		}
		m := &members[i]
		m.Open = m.Open || s.HasOpenTurn()
		m.Partial = m.Partial && len(s.Lineage) > 0
		m.addParts(s)
	}
	return members
}

// A Target is one running copy of an agent, an agent that has none, or one subagent or background shell.
type Target struct {
	Agent    string `json:"agent"`
	Run      string `json:"run"`
	Session  string `json:"session"`
	Subagent string `json:"subagent,omitempty"`
	Shell    string `json:"shell,omitempty"`
	Title    string `json:"title,omitempty"` // Of the subagent or the shell.
	// Running is whether there is anything to stop.
	Running bool `json:"running"`
	// SendBy and StopBy are "process", "sdk" or "hooks", or empty if it is out of reach.
	SendBy mailbox.Channel `json:"send_by"`
	StopBy mailbox.Channel `json:"stop_by"`
	// StopsAt is the end of a grace period that is under way.
	StopsAt time.Time `json:"stops_at,omitzero"`

	send, stop *mailbox.Mailbox
	listening  bool           // A message would be taken soon.
	part       string         // What a message to the mailbox calls the subagent or the shell.
	host       presence.Entry // Of the CLI that has started the shell.
	started    time.Time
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
	boxes, err := f.mailboxes()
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

// mailboxes lists those of the agents that are there. Nothing is left for a CLI that has died.
func (f *Fleet) mailboxes() ([]*mailbox.Mailbox, error) {
	boxes, err := mailbox.List(f.Home)
	return slices.DeleteFunc(boxes, func(box *mailbox.Mailbox) bool {
		entry, found := presence.In(box)
		return found && entry.HasEnded()
	}), err
}

// Name is what a list of targets calls it.
func (t *Target) Name() string {
	if t.Subagent+t.Shell == "" {
		return t.Agent
	}
	return t.Agent + " › " + cmp.Or(t.Title, t.Subagent, t.Shell)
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
	if t.Shell != "" {
		t.StopBy = mailbox.Process
	}
	for _, due := range dueIn(t.stop) {
		if due.Part == t.part {
			t.StopsAt = due.At
		}
	}
}
