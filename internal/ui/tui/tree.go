package tui

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hmz/hmz/internal/ui/text"
)

const (
	// gutter is the room for the cursor, the mark of a chosen agent and the chevron.
	gutter = 4
	// maxTodos is how many of a list are shown.
	maxTodos = 24
)

// A tree is the agent tree as its user has arranged it.
type tree struct {
	nodes []text.Node
	rows  []row
	at    int    // The row of the cursor.
	atKey string // Which the cursor follows as rows come and go.

	allOpen bool
	open    map[string]bool   // By key, where the user has said.
	cleared map[string]string // By key, the Finished of the row when it was cleared.
	chosen  map[string]bool   // By the key of each agent.
}

// A row is a node that is on show.
type row struct {
	*text.Node
	parent int // Its row, or -1 for an agent.
	isOpen bool
}

func newTree() tree {
	return tree{open: map[string]bool{}, cleared: map[string]string{}, chosen: map[string]bool{}}
}

// layOut takes fresh nodes, and works out the rows.
func (t *tree) layOut(nodes []text.Node) {
	t.nodes = t.withoutCleared(nodes)
	t.rows = nil
	t.addRows(t.nodes, -1)
	maps.DeleteFunc(t.chosen, func(agent string, _ bool) bool {
		return !slices.ContainsFunc(t.nodes, func(n text.Node) bool { return n.Agent.Key == agent })
	})
	if i := slices.IndexFunc(t.rows, func(r row) bool { return r.Key == t.atKey }); i >= 0 {
		t.at = i
	}
	t.move(0)
}

func (t *tree) withoutCleared(nodes []text.Node) (left []text.Node) {
	for _, n := range nodes {
		n.Children = t.withoutCleared(n.Children)
		isCleared := n.Finished != "" && t.cleared[n.Key] == n.Finished
		isEmptyGroup := n.Group != "" && len(n.Children) == 0
		if !isCleared && !isEmptyGroup {
			left = append(left, n)
		}
	}
	return left
}

func (t *tree) addRows(nodes []text.Node, parent int) {
	for i := range nodes {
		n := &nodes[i]
		isTodo := parent >= 0 && t.rows[parent].Group == text.Todos
		if isTodo && i == maxTodos && !t.open[t.rows[parent].Key] {
			more := text.Faint.Of(fmt.Sprintf("+%d more", len(nodes)-i))
			n.Lines = []text.Line{slices.Concat(text.Spaces(n.Indent), more)}
			t.rows = append(t.rows, row{Node: n, parent: parent})
			return
		}
		isOpen, isSet := t.open[n.Key]
		if !isSet {
			isOpen = t.allOpen || parent >= 0 || len(n.Agent.Sessions) > 1
		}
		t.rows = append(t.rows, row{Node: n, parent: parent, isOpen: isOpen})
		if isOpen {
			t.addRows(n.Children, len(t.rows)-1)
		}
	}
}

func (t *tree) current() *row {
	if len(t.rows) == 0 {
		return nil
	}
	return &t.rows[t.at]
}

func (t *tree) move(rows int) {
	t.at = max(min(t.at+rows, len(t.rows)-1), 0)
	if len(t.rows) > 0 {
		t.atKey = t.rows[t.at].Key
	}
}

// expand opens the row or, if there is nothing under it, the rest of its list.
func (t *tree) expand() {
	switch r := t.current(); {
	case r == nil:
	case len(r.Children) > 0 || r.parent < 0:
		t.open[r.Key] = true
	default:
		t.open[t.rows[r.parent].Key] = true
	}
}

// collapse closes the row, or else goes up to its parent.
func (t *tree) collapse() {
	switch r := t.current(); {
	case r == nil:
	case r.isOpen && len(r.Children) > 0 || r.parent < 0:
		t.open[r.Key] = false
	default:
		t.move(r.parent - t.at)
	}
}

func (t *tree) toggleAll() {
	t.allOpen = !t.allOpen
	clear(t.open)
	// Closing all rows moves the cursor up to its agent.
	for !t.allOpen && t.current() != nil && t.current().parent >= 0 {
		t.move(t.current().parent - t.at)
	}
}

// clearFinished hides the finished rows until they work again.
func (t *tree) clearFinished(nodes []text.Node) {
	for _, n := range nodes {
		if n.Finished != "" {
			t.cleared[n.Key] = n.Finished
		}
		t.clearFinished(n.Children)
	}
}

// count is how many nodes, at any depth, pass a test.
func count(nodes []text.Node, test func(*text.Node) bool) (n int) {
	for i := range nodes {
		n += count(nodes[i].Children, test)
		if test(&nodes[i]) {
			n++
		}
	}
	return n
}

func (t *tree) choose() {
	switch r := t.current(); {
	case r == nil:
	case t.chosen[r.Agent.Key]:
		delete(t.chosen, r.Agent.Key)
	default:
		t.chosen[r.Agent.Key] = true
	}
}

func (t *tree) chooseAll() {
	if len(t.chosen) == len(t.nodes) {
		clear(t.chosen)
		return
	}
	for _, n := range t.nodes {
		t.chosen[n.Agent.Key] = true
	}
}

// selected is the rows of the chosen agents or, with none, the row at the cursor.
func (t *tree) selected() []text.Node {
	if r := t.current(); r != nil && len(t.chosen) == 0 {
		return []text.Node{*r.Node}
	}
	return slices.DeleteFunc(slices.Clone(t.nodes), func(n text.Node) bool { return !t.chosen[n.Agent.Key] })
}

// lines draws the rows. Those of the cursor are lines[from:to].
func (t *tree) lines() (lines []text.Line, from, to int) {
	for i, r := range t.rows {
		cursor := " "
		mark := " "
		chevron := " "
		hidden := ""
		if r.parent < 0 && t.chosen[r.Agent.Key] {
			mark = "*"
		}
		if len(r.Children) > 0 && r.isOpen {
			chevron = "▾"
		} else if len(r.Children) > 0 {
			chevron = "▸"
			hidden = fmt.Sprint("+", count(r.Children, func(n *text.Node) bool { return n.Group == "" }))
		}
		first := r.Lines[0]
		if i == t.at {
			cursor = ">"
			first = text.Reverse.Of(first.String())
			from = len(lines)
			to = len(lines) + len(r.Lines)
		}
		if len(r.Lines) == 1 {
			first = text.Join(" ", first, text.Faint.Of(hidden))
		}
		margin := slices.Concat(text.Bold.Of(cursor), text.Urgent.Of(mark), text.Faint.Of(chevron+" "))
		lines = append(lines, slices.Concat(margin, first))
		for _, line := range r.Lines[1:] {
			lines = append(lines, slices.Concat(text.Faint.Of(fmt.Sprintf("%*s ", gutter-1, hidden)), line))
		}
	}
	return lines, from, to
}
