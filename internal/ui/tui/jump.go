package tui

import (
	"cmp"
	"context"
	"errors"
	"os"

	tea "charm.land/bubbletea/v2"

	"github.com/hmz/hmz/internal/control/presence"
)

// jumpToPane shows the tmux pane of the session at the cursor.
func (m *model) jumpToPane() tea.Cmd {
	at := m.tree.current()
	if at == nil {
		return nil
	}
	session := cmp.Or(at.Root, &at.Agent.Sessions[0])
	pane, found := presence.PaneOfSession(m.Fleet.Home, session.ID, session.Launch)
	if !found {
		m.result = &result{verb: jump, err: errors.New("this session is not known to be in a tmux pane of this machine")}
		return nil
	}

	report := func(err error) tea.Msg {
		if err != nil {
			return &result{verb: jump, err: err}
		}
		return nil
	}
	command, takesTerminal := pane.Jump(os.Getenv)
	if takesTerminal {
		return tea.ExecProcess(command, report)
	}
	return m.launch(func(context.Context) tea.Msg { return report(presence.Run(command)) })
}
