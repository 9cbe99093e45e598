package tui

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"

	tea "charm.land/bubbletea/v2"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/ui/text"
)

// UI runs in the process's terminal until its user quits or the context ends.
func (w *Watch) UI(ctx context.Context) error {
	first, err := w.begin(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	w.Selection.Nearby = true // Feeds and actions are then of the same work as the status.

	// The program does not wait for its commands, and they use the service.
	var busy sync.RWMutex
	m := newModel(w, text.ScreenOf(os.Stdout), func(work func(context.Context) tea.Msg) tea.Cmd {
		return func() tea.Msg {
			busy.RLock()
			defer busy.RUnlock()
			if ctx.Err() != nil {
				return nil
			}
			return work(ctx)
		}
	})

	m.Update(first)
	program := tea.NewProgram(m, tea.WithContext(ctx), tea.WithoutSignalHandler(), tea.WithFPS(30))
	var following sync.WaitGroup
	following.Go(func() { w.follow(ctx, logWriter(program.Send), func(u update) { program.Send(u) }) })
	_, err = program.Run()
	if errors.Is(err, context.Canceled) {
		err = nil
	}

	cancel()
	following.Wait()
	busy.Lock()
	defer busy.Unlock()
	return err
}

// A logMsg is a line that the tailing of transcripts logged.
type logMsg string

// A logWriter sends each line that is written to it to the UI.
type logWriter func(tea.Msg)

func (send logWriter) Write(line []byte) (int, error) {
	send(logMsg(strings.TrimSpace(strings.TrimPrefix(string(line), "msg="))))
	return len(line), nil
}

// A page is what fills the screen between the tabs and the keys.
type page int

const (
	agentsPage page = iota
	costPage
	commsPage
	statsPage
	alertsPage
	feedPage // From here on they have no tab.
	helpPage
)

// A model is the UI's state. It does no I/O but through launch.
type model struct {
	*Watch
	launch func(func(context.Context) tea.Msg) tea.Cmd
	screen text.Screen
	height int

	status  *report.Status
	failure error // Of the latest request for the status.
	lastLog logMsg

	page        page
	top         int  // The first line of the page on show.
	below       int  // How many of its lines follow the last on show.
	pinned      bool // The page stays at its end as it grows.
	showContent bool // Feeds and messages show their whole content.
	tree        tree
	feed        *feed
	dialog      *dialog
	result      *result
}

func newModel(w *Watch, screen text.Screen, launch func(func(context.Context) tea.Msg) tea.Cmd) *model {
	return &model{Watch: w, launch: launch, screen: screen, height: 24, status: new(report.Status), tree: newTree()}
}

// Init implements tea.Model.
func (m *model) Init() tea.Cmd { return nil }

// Update implements tea.Model.
func (m *model) Update(msg tea.Msg) (_ tea.Model, cmd tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.screen.Width = msg.Width
		m.height = msg.Height
	case update:
		m.failure = msg.err
		if msg.err == nil {
			cmd = m.take(msg.status)
		}
	case logMsg:
		m.lastLog = msg
	case feedMsg:
		cmd = m.takeFeed(msg)
	case targetsMsg:
		m.takeTargets(msg)
	case *result:
		m.result = msg
	case tea.PasteMsg:
		m.dialog.appendText(msg.Content)
	case tea.KeyPressMsg:
		cmd = m.press(msg)
	}

	m.screen.Now = m.Now()
	beside := m.screen
	beside.Width = max(beside.Width-gutter, 1)
	m.tree.layOut(beside.Tree(m.status))
	return m, cmd
}

func (m *model) take(status *report.Status) tea.Cmd {
	before := m.status
	m.status = status
	// Another run's agents may have the same names.
	if status.Selection != before.Selection {
		clear(m.tree.chosen)
	}
	progress := func(s *report.Status) [4]int64 {
		return [...]int64{s.LastSeen.UnixNano(), s.Totals.Requests, s.Totals.ToolCalls, s.Totals.Turns}
	}
	if progress(status) == progress(before) {
		return nil
	}
	return m.readFeed()
}

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	name := key.String()
	if name == "ctrl+c" {
		return tea.Quit
	}
	if m.dialog != nil {
		return m.answer(key)
	}

	switch name {
	case "q":
		return tea.Quit
	case "ctrl+z":
		return tea.Suspend
	case "1", "2", "3", "4", "5":
		m.showPage(page(name[0] - '1'))
	case "tab":
		m.showPage((min(m.page, alertsPage) + 1) % feedPage)
	case "shift+tab":
		m.showPage((min(m.page, feedPage) + alertsPage) % feedPage)
	case "?":
		m.showPage(helpPage)
	case "o", "ctrl+o":
		m.showContent = !m.showContent
		return m.readFeed()
	case "esc":
		switch {
		case m.result != nil:
			m.result = nil
		case m.page != agentsPage:
			m.showPage(agentsPage)
		default:
			clear(m.tree.chosen)
		}
	default:
		if m.page == agentsPage {
			return m.pressInTree(name)
		}
		m.scroll(m.stride(name))
		return nil
	}
	if m.page == commsPage {
		return m.readFeed()
	}
	return nil
}

func (m *model) pressInTree(key string) tea.Cmd {
	switch key {
	case "enter", "f":
		return m.openFeed()
	case "right", "l":
		m.tree.expand()
	case "left", "h":
		m.tree.collapse()
	case "e":
		m.tree.toggleAll()
	case "c":
		m.tree.clearFinished(m.tree.nodes)
	case "space":
		m.tree.choose()
	case "a":
		m.tree.chooseAll()
	case "p":
		return m.jumpToPane()
	case "s":
		return m.beginAction(send)
	case "x":
		return m.beginAction(stop)
	case "K":
		return m.beginAction(keep)
	default:
		m.tree.move(m.stride(key))
	}
	return nil
}

// stride is how far a key moves down.
func (m *model) stride(key string) int {
	const all = 1 << 30
	screenful := max(m.height/2, 1)
	switch key {
	case "down", "j":
		return 1
	case "up", "k":
		return -1
	case "pgdown":
		return screenful
	case "pgup":
		return -screenful
	case "end", "G":
		return all
	case "home", "g":
		return -all
	}
	return 0
}

func (m *model) scroll(lines int) {
	m.top += lines
	m.pinned = m.pinned && lines >= 0
}

func (m *model) showPage(p page) {
	m.page = p
	m.top = 0
	m.pinned = p == commsPage || p == feedPage
	m.feed = nil
	if p == commsPage {
		m.feed = new(feed)
	}
}
