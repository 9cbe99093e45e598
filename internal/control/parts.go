package control

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/control/mailbox"
	"github.com/hmz/hmz/internal/control/presence"
	"github.com/hmz/hmz/internal/model"
)

// A Part is a subagent or a background shell, which can be stopped while its parent goes on.
type Part struct {
	ID      string    `json:"id"`
	Title   string    `json:"title"`
	Started time.Time `json:"started,omitzero"` // Of a shell.
	// Above are the sessions that it works for, nearest first.
	Above []string `json:"above"`
}

func (m *Member) addParts(s *model.SessionSummary) {
	if len(s.Lineage) > 0 && s.HasOpenTurn() {
		m.Subagents = append(m.Subagents, Part{ID: s.Session, Title: s.Title, Above: s.Lineage})
	}
	for _, task := range s.Tasks {
		if task.Name == "shell" && task.End == 0 {
			m.Shells = append(m.Shells, Part{
				ID:      task.ID,
				Title:   task.Title,
				Started: task.Start.UTC(),
				Above:   append([]string{s.Session}, s.Lineage...),
			})
		}
	}
}

// A Choice narrows the members of a selection. Each list that is not empty lets through only what it names.
type Choice struct {
	Agents   []string `json:"agents"`
	Sessions []string `json:"sessions"` // Whole ids.
	// Subagents and Shells take the place of the sessions that they are in. An id may be only the start of one.
	Subagents []string `json:"subagents"`
	Shells    []string `json:"shells"`

	onlyParts bool // Even with none named.
}

// ForStop takes a selection of nothing but subagents to mean those, and not the sessions that they are in.
func (c Choice) ForStop(members []Member) Choice {
	if len(c.Subagents)+len(c.Shells) > 0 || slices.ContainsFunc(members, func(m Member) bool { return !m.Partial }) {
		return c
	}
	c.onlyParts = len(members) > 0
	for _, m := range members {
		for _, part := range m.Subagents {
			c.Subagents = append(c.Subagents, part.ID)
		}
	}
	return c
}

// Choose finds how this machine reaches what is chosen. A name that fits nothing is an error.
func (f *Fleet) Choose(members []Member, c Choice) ([]Target, error) {
	isOther := func(t Target) bool { return len(c.Sessions) > 0 && !slices.Contains(c.Sessions, t.Session) }
	if len(c.Subagents)+len(c.Shells) == 0 && !c.onlyParts {
		targets, err := f.Targets(members, c.Agents...)
		return slices.DeleteFunc(targets, isOther), err
	}

	all := slices.DeleteFunc(f.Parts(members), func(t Target) bool {
		return isOther(t) || len(c.Agents) > 0 && !slices.Contains(c.Agents, t.Agent)
	})
	subagents, err := pick(all, c.Subagents, "subagent", func(t Target) string { return t.Subagent })
	if err != nil {
		return nil, err
	}
	shells, err := pick(all, c.Shells, "background shell", func(t Target) string { return t.Shell })
	return append(subagents, shells...), err
}

// pick finds the one target that each typed id fits.
func pick(all []Target, typed []string, noun string, idOf func(Target) string) (picked []Target, err error) {
	all = slices.DeleteFunc(slices.Clone(all), func(t Target) bool { return idOf(t) == "" })
	var running []string
	for _, t := range all {
		running = append(running, fmt.Sprintf("%s (%s)", lastPart(idOf(t)), t.Title))
	}
	for _, start := range slices.Compact(slices.Sorted(slices.Values(typed))) {
		fits := slices.DeleteFunc(slices.Clone(all), func(t Target) bool {
			return start == "" || !strings.HasPrefix(idOf(t), start) && !strings.HasPrefix(lastPart(idOf(t)), start)
		})
		if whole := slices.DeleteFunc(slices.Clone(fits), func(t Target) bool { return idOf(t) != start }); len(whole) > 0 {
			fits = whole
		}
		switch {
		case len(running) == 0:
			return nil, fmt.Errorf("the selection has no %s at work", noun)
		case len(fits) != 1:
			return nil, fmt.Errorf("%q fits %d of the %ss at work: %s", start, len(fits), noun, strings.Join(running, ", "))
		}
		picked = append(picked, fits[0])
	}
	return picked, nil
}

func lastPart(id string) string { return id[strings.LastIndexByte(id, '/')+1:] }

// Parts makes a target of each subagent and background shell of the members.
func (f *Fleet) Parts(members []Member) []Target {
	live := presence.Live(f.Home)
	// hostOf finds the first of some sessions that has a process of its own.
	hostOf := func(sessions ...string) (host presence.Entry, found bool) {
		for _, id := range sessions {
			if i := slices.IndexFunc(live, func(e presence.Entry) bool { return e.Session == id }); i >= 0 {
				return live[i], true
			}
		}
		return host, false
	}

	targets := []Target{}
	for _, m := range members {
		for _, part := range m.Subagents {
			t := Target{Agent: m.Agent, Run: m.Run, Session: m.Session, Subagent: part.ID, Title: part.Title, Running: true}
			if own, found := hostOf(part.ID); found {
				t.stop = own.Mailbox
			} else if host, found := hostOf(part.Above...); found && host.TellsSubagents {
				t.stop = host.Mailbox
				t.part = lastPart(part.ID)
			}
			targets = append(targets, t)
		}
		for _, part := range m.Shells {
			t := Target{Agent: m.Agent, Run: m.Run, Session: m.Session, Shell: part.ID, Title: part.Title, Running: true}
			if host, found := hostOf(append(slices.Clone(part.Above), m.Launch)...); found {
				t.stop = host.Mailbox
				t.part = part.ID
				t.host = host
				t.started = part.Started
			}
			targets = append(targets, t)
		}
	}
	for i := range targets {
		if t := &targets[i]; t.stop != nil {
			t.stop.Channel = mailbox.Hooks
			t.describe()
		}
	}
	return targets
}
