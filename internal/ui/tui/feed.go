package tui

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/app"
)

// A feed is that of an agent or of one of its sessions, or else every message.
type feed struct {
	agent, session    string
	entries           []report.Entry
	err               error
	loading, outdated bool
}

type fed struct {
	to      *feed
	entries []report.Entry
	err     error
}

func (m *model) openFeed() tea.Cmd {
	at := m.tree.current()
	if at == nil {
		return nil
	}
	m.turnTo(feedPage)
	m.feed = &feed{agent: at.Agent, session: at.Session}
	return m.readFeed()
}

// readFeed asks for the open feed, once at a time.
func (m *model) readFeed() tea.Cmd {
	f := m.feed
	if f == nil || m.page == commsPage && !m.unfolded {
		return nil
	}
	f.outdated = f.loading
	if f.loading {
		return nil
	}
	f.loading = true
	q := maps.Clone(m.Query)
	q.Set("bodies", strconv.FormatBool(m.unfolded))
	if m.page == commsPage {
		q.Set("kind", "message")
	} else if q.Set("agent", f.agent); f.session != "" {
		for _, name := range []string{"run", "all", "everywhere", "active", "workspace"} {
			q.Del(name)
		}
		q.Set("session", f.session)
	}
	return m.launch(func(ctx context.Context) tea.Msg {
		read, err := app.Feed.Read(ctx, m.App, q)
		if err != nil {
			return fed{f, nil, err}
		}
		return fed{f, read.Entries, nil}
	})
}

func (m *model) takeFeed(msg fed) tea.Cmd {
	if f := msg.to; f == m.feed {
		f.entries = msg.entries
		f.err = msg.err
		f.loading = false
		if f.outdated {
			return m.readFeed()
		}
	}
	return nil
}

// comms are the status's messages, which have only their openings until they are unfolded.
func (m *model) comms() []report.Message {
	messages := slices.Clone(m.status.Comms)
	for i := 0; m.unfolded && i < len(messages); i++ {
		for j := range m.feed.entries {
			if e := &m.feed.entries[j]; e.At.Equal(messages[i].At) && e.Text == messages[i].Text && e.Input != "" {
				messages[i].Text = strings.TrimSpace(e.Input)
				break
			}
		}
	}
	return messages
}
