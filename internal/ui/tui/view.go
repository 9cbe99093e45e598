package tui

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/hmz/hmz/internal/ui/text"
)

// View implements tea.Model.
func (m *model) View() tea.View {
	var text []string
	for _, line := range m.frame() {
		text = append(text, m.screen.Render(line))
	}
	v := tea.NewView(strings.Join(text, "\n"))
	v.AltScreen = true
	return v
}

// frame is the whole screen. Where that is too low, it loses its top.
func (m *model) frame() []text.Line {
	header := m.header()
	footer := m.footer()
	body := m.body(max(m.height-len(header)-len(footer)-2, 0))
	lines := slices.Concat(header, m.rule("↑", m.top), body, m.rule("↓", m.below), footer)
	return lines[max(len(lines)-m.height, 0):]
}

// rule is an edge of the page. It says how many lines are scrolled out of sight beyond it.
func (m *model) rule(arrow string, beyond int) []text.Line {
	var note text.Line
	if beyond > 0 {
		note = text.Faint.Of(fmt.Sprintf(" %s %d more ──", arrow, beyond))
	}
	return []text.Line{slices.Concat(text.Faint.Of(strings.Repeat("─", max(m.screen.Width-note.Width(), 0))), note)}
}

func (m *model) header() (lines []text.Line) {
	if m.status.Selection != "" {
		lines = m.screen.Headline(m.status)
		lines = lines[:min(len(lines), max(m.height/5, 2))]
	}
	if m.failure != nil {
		lines = append(lines, atMost(m.screen.Wrap(nil, text.Red, m.failure.Error()), 3)...)
	}
	return append(lines, m.tabs())
}

func (m *model) tabs() text.Line {
	note := func(n int, suffix string, style text.Style) text.Line {
		if n == 0 {
			return nil
		}
		return style.Of(fmt.Sprint("(", n, suffix, ")"))
	}
	s := m.status
	notes := []text.Line{
		agentsPage: note(len(s.Agents), "", text.Faint),
		commsPage:  note(len(s.Comms), "", text.Faint),
		statsPage:  note(int(s.Stats.Failing), " failing", text.Urgent),
		alertsPage: note(len(s.Alerts)+len(m.warnings()), "", text.Urgent),
	}
	var tabs, bare []text.Line
	for i, name := range []string{"Agents", "Cost", "Comms", "Stats", "Alerts"} {
		tab := text.Plain.Of(fmt.Sprintf(" %d %s ", i+1, name))
		if page(i) == m.page {
			tab = text.Bold.Of(fmt.Sprintf("[%d %s]", i+1, name))
		}
		tabs = append(tabs, slices.Concat(tab, notes[i]))
		bare = append(bare, tab)
	}
	if line := text.Join("  ", tabs...); line.Width() <= m.screen.Width {
		return line
	}
	return slices.Concat(bare...)
}

func (m *model) warnings() []string {
	if m.lastLog == "" {
		return m.status.Warnings
	}
	return append(slices.Clone(m.status.Warnings), string(m.lastLog))
}

func (m *model) footer() (lines []text.Line) {
	most := max(m.height/2, 4)
	if m.dialog != nil {
		lines = m.dialog.lines(m.screen, most)
	} else if m.result != nil {
		lines = atMost(m.result.lines(m.screen), most)
	}
	// The last hint is always shown, and of the others those that fit.
	hints := m.hints()
	for len(hints) > 1 && hintLine(hints).Width() > m.screen.Width {
		hints = slices.Delete(hints, len(hints)-2, len(hints)-1)
	}
	return append(lines, hintLine(hints))
}

func hintLine(hints []string) (line text.Line) {
	for _, hint := range hints {
		key, action, _ := strings.Cut(hint, " ")
		line = text.Join("  ", line, text.Join(" ", text.Bold.Of(key), text.Faint.Of(action)))
	}
	return line
}

func (m *model) hints() (hints []string) {
	switch {
	case m.dialog != nil && m.dialog.verb == send:
		return []string{"enter send", "esc cancel"}
	case m.dialog != nil:
		return []string{"y stop", "n cancel"}
	case m.result != nil:
		hints = append(hints, "esc dismiss")
	case m.page != agentsPage:
		hints = append(hints, "esc back")
	}

	switch m.page {
	case agentsPage:
		if n := count(m.tree.nodes, func(n *text.Node) bool { return n.Finished != "" }); n > 0 {
			hints = append(hints, fmt.Sprint("c clear ", n, " completed"))
		}
		chosen := ""
		if len(m.tree.chosen) > 0 {
			chosen = fmt.Sprint(" ", len(m.tree.chosen))
		}
		if at := m.tree.current(); at != nil && at.Agent.Pane != "" {
			hints = append(hints, "p pane")
		}
		hints = append(hints, "→ expand", "enter feed", "space select", "s send"+chosen, "x stop"+chosen)
	case commsPage, feedPage:
		toggle := "o unfold"
		if m.showContent {
			toggle = "o fold"
		}
		hints = append(hints, "↑↓ scroll", toggle)
	default:
		hints = append(hints, "↑↓ scroll")
	}
	return append(hints, "q quit", "? keys")
}

// body is the page, in exactly so many lines.
func (m *model) body(height int) []text.Line {
	var lines []text.Line
	switch m.page {
	case agentsPage:
		lines = m.overview(height)
	case feedPage:
		title := text.Join(" · ", text.Bold.Of("Feed of "+m.feed.agent), text.Plain.Of(text.ShortID(m.feed.session)))
		lines = append([]text.Line{title}, m.window(m.content(), height-1)...)
	default:
		lines = m.window(m.content(), height)
	}
	return append(lines, make([]text.Line, height)...)[:height]
}

// window is the part of a page that is scrolled to.
func (m *model) window(lines []text.Line, height int) []text.Line {
	height = max(height, 0)
	last := max(len(lines)-height, 0)
	m.pinned = m.pinned || m.top >= last && (m.page == commsPage || m.page == feedPage)
	if m.pinned {
		m.top = last
	}
	m.top = max(min(m.top, last), 0)
	m.below = last - m.top
	return lines[m.top:min(m.top+height, len(lines))]
}

func (m *model) content() []text.Line {
	s := m.screen
	status := m.status
	if m.feed != nil && m.feed.err != nil {
		return s.Wrap(nil, text.Red, m.feed.err.Error())
	}

	orPlaceholder := func(lines []text.Line, placeholder string) []text.Line {
		if len(lines) == 0 {
			return s.Wrap(nil, text.Faint, placeholder)
		}
		return lines
	}
	switch m.page {
	case costPage:
		return orPlaceholder(text.Paragraphs(s.Models(status), s.Limits(status), s.Handovers(status)), "No model has been called.")
	case commsPage:
		return orPlaceholder(s.Comms(m.comms()), "No agent has sent another a message.")
	case statsPage:
		return orPlaceholder(s.StatsPanel(&status.Stats, text.Details),
			"No side request, such as for a title or a suggestion, has been made.")
	case alertsPage:
		alerts := s.Alerts(status.Alerts, len(status.Alerts))
		return orPlaceholder(text.Paragraphs(alerts, m.wrapAll(text.Yellow, m.warnings())), "Nothing needs you.")
	case feedPage:
		if m.feed.loading {
			return orPlaceholder(s.Feed(m.feed.entries), "Reading…")
		}
		return orPlaceholder(s.Feed(m.feed.entries), "Nothing yet.")
	}
	return help(s)
}

func (m *model) wrapAll(style text.Style, texts []string) (lines []text.Line) {
	for _, text := range texts {
		lines = append(lines, m.screen.Wrap(nil, style, text)...)
	}
	return lines
}

// overview is the tree, scrolled to its cursor, and then the panels that there is room for.
func (m *model) overview(height int) []text.Line {
	s := m.screen
	status := m.status
	notes := m.wrapAll(text.Faint, status.Notes)
	rows, from, to := m.tree.lines()
	if len(rows) == 0 {
		rows = []text.Line{text.Plain.Of("Waiting for an agent.")}
	}

	alerts := atMost(s.Alerts(status.Alerts, 2), height/4)
	room := height - len(text.Paragraphs(alerts, rows)) + len(rows)
	m.top = min(max(m.top, to-room), from)
	lines := text.Paragraphs(alerts, m.window(rows, room))
	for _, panel := range [][]text.Line{
		notes,
		s.Limits(status),
		s.Handovers(status),
		s.Models(status),
		s.Comms(status.Comms[max(len(status.Comms)-3, 0):]),
		s.StatsPanel(&status.Stats, text.Buckets),
		m.wrapAll(text.Yellow, m.warnings()),
	} {
		if longer := text.Paragraphs(lines, panel); len(longer) <= height {
			lines = longer
		}
	}
	return lines
}

// atMost keeps the first lines, and says how many it has left out.
func atMost(lines []text.Line, most int) []text.Line {
	most = max(most, 2)
	if len(lines) <= most {
		return lines
	}
	return append(lines[:most-1:most-1], text.Faint.Of(fmt.Sprintf("  … %d more lines", len(lines)-most+1)))
}

func help(s text.Screen) []text.Line {
	g := text.Grid{Texts: 2}
	for _, each := range []struct{ key, action string }{
		{"↑ ↓ j k", "move; also page up, page down, home and end"},
		{"→ ← l h", "expand or collapse the row"},
		{"e", "expand or collapse every row"},
		{"enter", "open the feed of the agent or subagent"},
		{"p", "jump to the session's tmux pane"},
		{"c", "clear completed rows, until they work again"},
		{"space, a", "select the agent, or all of them"},
		{"s", "send a message to the selected agents, or the one at the cursor"},
		{"x", "stop them, or the subagent or shell at the cursor, after asking"},
		{"K", "keep them from a stop that is in its grace period"},
		{"1 to 5, tab", "change the page"},
		{"o", "unfold or fold whole messages, prompts, answers and tool results"},
		{"esc", "dismiss a result, go back, or select none"},
		{"q", "quit"},
	} {
		g.Add(text.Bold.Of(each.key), text.Plain.Of(each.action))
	}
	return g.Lines(s.Width)
}
