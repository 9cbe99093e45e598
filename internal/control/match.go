package control

import (
	"slices"

	"github.com/hmz/hmz/internal/control/presence"

	"github.com/hmz/hmz/internal/control/mailbox"
)

// match makes a target of each running copy of an agent, and of each agent that has none.
//
// One copy may have two mailboxes. Claude Code under hmz run has one for its hooks, which takes
// messages, and one for its process, which is the surer way to stop it. They become one target.
func match(members []Member, boxes []*mailbox.Mailbox) []Target {
	var listeners, processes []*mailbox.Mailbox
	for _, box := range boxes {
		if box.Channel == mailbox.Process {
			processes = append(processes, box)
		} else {
			listeners = append(listeners, box)
		}
	}

	m := &matcher{members: members, reached: make([]bool, len(members)), targets: []Target{}}
	for _, box := range listeners {
		hasProcess := slices.ContainsFunc(processes, func(p *mailbox.Mailbox) bool { return p.Launch == box.Launch })
		wasKilled := box.Channel == mailbox.Hooks && box.Launch != "" && !hasProcess
		if !wasKilled {
			m.addListener(box)
		}
	}
	for _, box := range processes {
		m.addProcess(box)
	}
	m.addUnreached()
	return m.targets
}

type matcher struct {
	members []Member
	reached []bool // For each member, whether a mailbox reaches it.
	targets []Target
}

func (m *matcher) addListener(box *mailbox.Mailbox) {
	t := m.targetOf(box)
	if t.Session == "" {
		return
	}
	t.send = box
	entry, _ := presence.In(box)
	t.listening = t.Running || entry.Listens
	m.targets = append(m.targets, t)
}

// addProcess joins a launched command to the target that its hooks or its SDK have made, if any.
func (m *matcher) addProcess(box *mailbox.Mailbox) {
	t := m.targetOf(box)
	if t.Session == "" {
		return
	}
	same := slices.IndexFunc(m.targets, func(t Target) bool { return t.Agent == box.Agent && t.stop.Launch == box.Launch })
	switch {
	case same < 0:
		m.targets = append(m.targets, t)
	case m.targets[same].stop.Channel == mailbox.Hooks:
		m.targets[same].stop = box
		m.targets[same].Running = true
	}
}

// targetOf names a mailbox after the members that it reaches. With none, the target has no session.
func (m *matcher) targetOf(box *mailbox.Mailbox) Target {
	t := Target{Running: box.Channel != mailbox.Hooks, stop: box}
	for i, member := range m.members {
		if !reaches(box, member) {
			continue
		}
		m.reached[i] = true
		if member.Open && member.Session == box.Session {
			t.Running = true
		}
		if t.Session == "" || t.Session == box.Launch || member.Session == box.Session {
			t.Agent = member.Agent
			t.Run = member.Run
			t.Session = member.Session
		}
	}
	return t
}

// addUnreached lists each session at work that has no mailbox, and then once each idle agent that is still missing.
func (m *matcher) addUnreached() {
	var idle []Member
	for i, member := range m.members {
		switch {
		case m.reached[i]:
		case member.Open && !member.Stale:
			m.targets = append(m.targets, Target{
				Agent:   member.Agent,
				Run:     member.Run,
				Session: member.Session,
				Running: true,
			})
		default:
			idle = append(idle, member)
		}
	}
	for _, member := range idle {
		isListed := slices.ContainsFunc(m.targets, func(t Target) bool { return t.Agent == member.Agent && t.Run == member.Run })
		if !isListed {
			m.targets = append(m.targets, Target{Agent: member.Agent, Run: member.Run, Session: member.Session})
		}
	}
}

func reaches(box *mailbox.Mailbox, m Member) bool {
	if box.Channel == mailbox.Hooks {
		isSession := box.Session == m.Session && (box.Launch == "" || box.Launch == m.Launch)
		// Before its first prompt, a session is known only by its launch.
		return isSession || box.Launch == m.Session
	}
	return box.Agent == m.Agent && box.Launch == m.Launch && (box.Channel == mailbox.Process || box.Run == m.Run)
}
