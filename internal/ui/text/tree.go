package text

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/format"
)

// A Node is a row of the agent tree, with all that is under it.
type Node struct {
	Key      string // The same from one status to the next.
	Lines    []Line
	Indent   int // The columns by which Lines are indented.
	Agent    *report.Agent
	Session  string          // The session whose feed covers it. Empty for an agent.
	Subagent string          // The subagent that it is, or is in.
	Shell    string          // The background shell that it is.
	Root     *report.Session // The top-level session that it is, or is in. Nil for an agent.
	Finished string          // Empty unless it is over. Then it is a value that changes when it works again.
	Group    string          // Its title, if it is only a heading for its children.
	Children []Node
}

// Expanded is every line of a tree.
func Expanded(nodes []Node) (lines []Line) {
	for _, n := range nodes {
		lines = append(lines, n.Lines...)
		lines = append(lines, Expanded(n.Children)...)
	}
	return lines
}

var stateStyles = map[report.State]Style{
	report.Waiting:     Urgent,
	report.Working:     Green,
	report.Stale:       Yellow,
	report.Idle:        Faint,
	report.Ended:       Faint,
	report.Interrupted: Yellow,
	report.Failed:      Red,
}

// StyleOf is the style of a state.
func StyleOf(state report.State) Style { return stateStyles[state] }

// A branch is a place in the tree where nodes are made.
type branch struct {
	Screen                 // Its Now is the status's clock.
	key, session, subagent string
	agent                  *report.Agent
	root                   *report.Session
	indent                 int
}

func (b branch) into(key string) branch {
	b.key = b.key + "\x00" + key
	b.indent += gap
	return b
}

func (b branch) node(key string, lines ...Line) Node {
	for i := range lines {
		lines[i] = slices.Concat(Spaces(b.indent), lines[i])
	}
	return Node{
		Key:      b.into(key).key,
		Lines:    lines,
		Indent:   b.indent,
		Agent:    b.agent,
		Session:  b.session,
		Subagent: b.subagent,
		Root:     b.root,
	}
}

// Tree has a node for each agent.
func (s Screen) Tree(status *report.Status) []Node {
	root := branch{Screen: s}
	root.Now = s.clock(status).In(s.Now.Location())
	titles := s.agentLines(status.Agents)
	states := Grid{Texts: 2}
	for i := range status.Agents {
		states.Add(root.state(&status.Agents[i].Activity), contextUsage(&status.Agents[i].Activity))
	}

	_, width := states.widths()
	nodes := make([]Node, len(status.Agents))
	for i, state := range states.Lines(0) {
		a := &status.Agents[i]
		root.agent = a
		if doing := root.doing(&a.Activity); len(doing) > 0 {
			state = slices.Concat(state, Spaces(width-state.Width()+gap), doing)
		}
		lines := []Line{titles[i]}
		place := placeOf(a.Place)
		if a.Run != status.Selection {
			place = Join(" · ", Cyan.Of(a.Run), place)
		}
		if len(place) > 0 {
			lines = append(lines, slices.Concat(Spaces(gap), Join(" · ", place, Plain.Of(a.Title))))
		}
		nodes[i] = root.node(a.Key, append(lines, slices.Concat(Spaces(gap), state))...)

		below := root.into(a.Key)
		if len(a.Sessions) == 1 {
			below.root = &a.Sessions[0]
			nodes[i].Children = below.groups(below.root)
		} else {
			nodes[i].Children = below.sessions(a.Sessions, func(s *report.Session) string { return ShortID(s.ID) })
		}
	}
	return nodes
}

// placeOf names a project only if that says more than its checkout does.
func placeOf(p report.Place) Line {
	var project, pane Line
	if p.Project != p.Checkout {
		project = Faint.Of(p.Project)
	}
	if !strings.HasPrefix(p.Project, "/") && strings.Count(p.Project, "/") > 1 {
		_, path, _ := strings.Cut(p.Project, "/")
		project = Faint.Of(path)
	}
	if p.Pane != "" {
		pane = Magenta.Of("pane " + p.Pane)
	}
	return Join(" · ", project, Plain.Of(report.PlaceName(p.Checkout, p.Branch)), pane)
}

func (s Screen) agentLines(agents []report.Agent) []Line {
	accountsDiffer := slices.ContainsFunc(agents, func(a report.Agent) bool { return a.Account != agents[0].Account })
	var g Grid
	// Where room is short, what a name already says is left out, and then a word is shortened.
	for squeeze := range 3 {
		g = Grid{Texts: 4}
		for i := range agents {
			a := &agents[i]
			spec := RunsAs(&a.Activity)
			host := ""
			account := ""
			conversations := format.Count(a.Conversations, "conversation")
			if squeeze > 0 && a.Name == format.Join(" · ", a.CLI, a.Model, a.Effort) {
				spec = ""
			}
			if squeeze > 1 {
				conversations = fmt.Sprint(a.Conversations, " conv")
			}
			if a.Host != "" && !strings.EqualFold(a.Host, s.Host) {
				host = "on " + a.Host
			}
			if a.Account != "" && accountsDiffer {
				account = "as " + a.Account
			}
			g.Add(
				Join(" ", glyph(a.State), Bold.Of(a.Name)),
				Cyan.Of(spec),
				Join(" ", Magenta.Of(a.User), Plain.Of(host), Plain.Of(account)),
				Faint.Of(conversations),
				Plain.Of(price(a.Price)),
			)
		}
		if g.fits(s.Width) {
			break
		}
	}
	return g.Lines(s.Width)
}

// RunsAs is cli/model:effort, without the parts that are not known.
func RunsAs(a *report.Activity) string {
	return Clean(format.Join(":", format.Join("/", a.CLI, a.Model), a.Effort))
}

// ShortID is enough of a session's id to select it, as a rule.
func ShortID(id string) string {
	if len(id) == 36 && id[8] == '-' {
		if id[14] == '7' { // Such a UUID starts with its time.
			return id[:13]
		}
		return id[:8]
	}
	return id
}

// stateWord is a state, with the exit code of a failure.
func stateWord(state report.State, exitCode int) string {
	if state == report.Failed && exitCode != 0 {
		return fmt.Sprintf("%s (exit %d)", state, exitCode)
	}
	return string(state)
}

func glyph(state report.State) Line {
	if state.IsOpen() {
		return StyleOf(state).Of("●")
	}
	return StyleOf(state).Of("○")
}

// price never shows work that has no price as free.
func price(p report.Price) string {
	if p.IsFloor && p.Cost == 0 {
		return format.Dollars(nil, true)
	}
	return format.Dollars(&p.Cost, p.IsFloor)
}

func (b branch) state(a *report.Activity) Line {
	text := stateWord(a.State, a.ExitCode)
	switch {
	case a.Since.IsZero():
	case a.State.IsLive():
		text += " " + format.Length(b.Now.Sub(a.Since))
	default:
		text += " " + format.Age(b.Now.Sub(a.Since))
	}
	return StyleOf(a.State).Of(text)
}

func contextUsage(a *report.Activity) Line {
	if a.Context == 0 {
		return nil
	}
	text := format.Compact(a.Context) + " context"
	style := Faint
	if a.ContextLeft != nil && a.Window > 0 {
		left := 100 * *a.ContextLeft / a.Window
		text += fmt.Sprintf(", %d%% left", left)
		if left <= 10 {
			style = Yellow
		}
	}
	return style.Of(text)
}

// stopsIn says how long a grace period has to go.
func (b branch) stopsIn(at time.Time) Line {
	if at.IsZero() {
		return nil
	}
	return Urgent.Of("stops in " + format.Length(at.Sub(b.Now)))
}

func (b branch) doing(a *report.Activity) Line {
	switch {
	case !a.StopsAt.IsZero():
		return b.stopsIn(a.StopsAt)
	case a.WaitingFor != "":
		return Urgent.Of(a.WaitingFor)
	case isAtRest(a.State):
		return Faint.Of(a.Doing)
	}
	return Plain.Of(named(a.Tool, a.Doing))
}

// named puts a name before a text, unless the text has it already.
func named(name, text string) string {
	if name == "" || text == name || strings.HasPrefix(text, name+": ") {
		return text
	}
	return strings.TrimSuffix(name+": "+text, ": ")
}

// sessions has a node for each of an agent's conversations, or each subagent.
func (b branch) sessions(list []report.Session, name func(*report.Session) string) []Node {
	g := Grid{Texts: 4}
	for i := range list {
		s := &list[i]
		title := Join(" ", glyph(s.State), Plain.Of(named(name(s), s.Title)))
		var id Line
		if b.root != nil && s.State.IsOpen() { // For hmz stop --subagent.
			id = Faint.Of(ShortID(path.Base(s.ID)))
		}
		g.Add(title, Cyan.Of(s.Model), b.state(&s.Activity), id, Plain.Of(price(s.Price)))
	}

	nodes := make([]Node, len(list))
	for i, line := range g.Lines(b.less(b.indent)) {
		s := &list[i]
		lines := []Line{line}
		activity := b.doing(&s.Activity)
		if activity.String() == s.Title {
			activity = nil
		}
		more := Join("  ", placeOf(s.Place), contextUsage(&s.Activity), activity)
		if len(more) > 0 && !isAtRest(s.State) {
			lines = append(lines, slices.Concat(Spaces(gap), more))
		}
		own := b
		own.session = s.ID
		if b.root == nil {
			own.root = s
		} else {
			own.subagent = s.ID
		}
		nodes[i] = own.node(s.ID, lines...)
		nodes[i].Children = own.into(s.ID).groups(s)
	}
	return nodes
}

// subagents is like sessions, and marks those that are at rest as finished.
func (b branch) subagents(list []report.Session, kind string) []Node {
	nodes := b.sessions(list, func(s *report.Session) string { return cmp.Or(s.Type, kind) })
	for i := range list {
		if s := &list[i]; isAtRest(s.State) {
			nodes[i].Finished = s.Since.Format(time.RFC3339Nano)
		}
	}
	return nodes
}

func isAtRest(state report.State) bool {
	return state == report.Idle || state == report.Ended || state == report.Interrupted
}
