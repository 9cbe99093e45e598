package tui

import (
	"context"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
)

// A feed is the entries of an agent or of one of its sessions, or else every message.
type feed struct {
	agent, run, session string
	entries             []report.Entry
	err                 error
	loading             bool // A request is under way.
	outdated            bool // Another is due when it ends.
}

// A feedMsg carries the answer to a feed's request.
type feedMsg struct {
	feed    *feed
	entries []report.Entry
	err     error
}

func (m *model) openFeed() tea.Cmd {
	at := m.tree.current()
	if at == nil {
		return nil
	}
	m.showPage(feedPage)
	a := at.Agent
	m.feed = &feed{agent: a.Name, run: a.Run, session: at.Session}
	if at.Session == "" && a.Run == "" && a.Checkout != "" {
		m.feed.session = a.Sessions[0].ID
	}
	return m.readFeed()
}

// readFeed asks for the open feed, one request at a time.
func (m *model) readFeed() tea.Cmd {
	f := m.feed
	if f == nil || m.page == commsPage && !m.showContent {
		return nil
	}
	f.outdated = f.loading
	if f.loading {
		return nil
	}
	f.loading = true
	request := m.feedRequest()
	return m.launch(func(ctx context.Context) tea.Msg {
		read, err := m.Service.Feed(ctx, request)
		if err != nil {
			return feedMsg{feed: f, err: err}
		}
		return feedMsg{feed: f, entries: read.Entries}
	})
}

func (m *model) feedRequest() api.FeedRequest {
	request := api.FeedRequest{Selection: m.Selection, Content: m.showContent}
	if m.page == commsPage {
		request.Kind = "message"
		return request
	}

	request.Agents = []string{m.feed.agent}
	switch {
	case m.feed.session != "":
		request.Selection = request.OfSession(m.feed.session)
	case m.feed.run != "":
		request.Selection = request.OfRun(m.feed.run)
	}
	return request
}

func (m *model) takeFeed(msg feedMsg) tea.Cmd {
	if f := msg.feed; f == m.feed {
		f.entries = msg.entries
		f.err = msg.err
		f.loading = false
		if f.outdated {
			return m.readFeed()
		}
	}
	return nil
}

// comms are the status's messages, which have only their openings unless whole content is shown.
func (m *model) comms() []report.Message {
	messages := slices.Clone(m.status.Comms)
	if !m.showContent {
		return messages
	}
	for i := range messages {
		for j := range m.feed.entries {
			e := &m.feed.entries[j]
			if e.At.Equal(messages[i].At) && e.Text == messages[i].Text && e.Input != "" {
				messages[i].Text = strings.TrimSpace(e.Input)
				break
			}
		}
	}
	return messages
}
