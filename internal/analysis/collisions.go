package analysis

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"sort"

	"github.com/dustin/go-humanize/english"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/view"
)

// A writer is a share that has written files.
type writer struct {
	*assemble.SessionSummary
	order int
	name  string
	chain *claim // The start of the latest chain in which it collided.
}

// rivals are neither one agent's session nor a session and its own subagent.
func (w *writer) rivals(other *writer) bool {
	return (w.Session != other.Session || w.Agent != other.Agent) && !slices.Contains(w.Lineage, other.Session) && !slices.Contains(other.Lineage, w.Session)
}

// A claim is a turn's hold on a file, from when it first wrote it until it ended.
type claim struct {
	*writer
	from, to int64
}

// A scope is where a path means one file: a host, and unless the path is whole, a group.
type scope struct{ host, group string }

// collisions finds the files that an agent wrote while another, which had written
// them too, was still in its turn.
func collisions(v *view.Result, since int64) (found []Finding) {
	for _, files := range claimsOf(v, since) {
		for file, claims := range files {
			all := *claims
			slices.SortFunc(all, func(a, b claim) int {
				if a.from != b.from {
					return cmp.Compare(a.from, b.from)
				}
				return cmp.Or(cmp.Compare(a.order, b.order), cmp.Compare(a.to, b.to))
			})
			for len(all) > 1 {
				n := 1
				held := all[0].to
				for ; n < len(all) && all[n].from < held; n++ {
					held = max(held, all[n].to)
				}
				if f, ok := collide(file, all[:n]); ok {
					found = append(found, f)
				}
				all = all[n:]
			}
		}
	}
	return found
}

func claimsOf(v *view.Result, since int64) map[scope]map[string]*[]claim {
	scopes := map[scope]map[string]*[]claim{}
	filesIn := func(s scope) map[string]*[]claim {
		if scopes[s] == nil {
			scopes[s] = map[string]*[]claim{}
		}
		return scopes[s]
	}
	for order, s := range v.Sessions {
		if s.Last < since-assemble.Stalled || len(s.Writes) == 0 {
			continue
		}
		by := &writer{SessionSummary: s, order: order}
		whole := filesIn(scope{host: s.Host})
		relative := filesIn(scope{s.Host, view.GroupOf(&s.Labels).Name})
		for _, w := range s.Writes {
			c := claim{by, w.At, w.At}
			files := relative
			if i := sort.Search(len(s.Turns), func(i int) bool { return s.Turns[i].Start >= w.Turn }); i < len(s.Turns) && s.Turns[i].Start == w.Turn {
				c.to = cmp.Or(s.Turns[i].End, s.Last+assemble.Stalled)
			}
			if c.to < since {
				continue
			}
			if path.IsAbs(w.File) {
				files = whole
			}
			if claims := files[w.File]; claims != nil {
				*claims = append(*claims, c)
			} else {
				files[w.File] = &[]claim{c}
			}
		}
	}
	return scopes
}

// collide judges claims that overlap in a chain.
func collide(file string, chain []claim) (f Finding, ok bool) {
	var names []string
	for i, c := range chain {
		j := i - 1
		for j >= 0 && (chain[j].to <= c.from || !chain[j].rivals(c.writer)) {
			j--
		}
		if j < 0 {
			continue
		}
		if names == nil {
			f = Finding{Kind: Collision, Run: c.Run, Agent: c.Agent, Session: c.Session, Since: report.Time(chain[j].from)}
			f.Key = keyOf(Collision, file, c.from)
			names = make([]string, 0, len(chain)-j)
		}
		f.Until = report.Time(c.from)
		for _, w := range []*writer{chain[j].writer, c.writer} {
			if w.chain == nil {
				w.name = who(w.SessionSummary)
			}
			if w.chain != &chain[0] {
				w.chain = &chain[0]
				names = append(names, w.name)
			}
		}
	}
	sessions := len(names)
	slices.Sort(names)
	var writers string
	names = slices.Compact(names)
	switch len(names) {
	case 0:
		return f, false
	case 1:
		writers = fmt.Sprintf("%d sessions of %s", sessions, names[0])
	case 2, 3:
		writers = english.WordSeries(names, "and")
	default:
		writers = fmt.Sprintf("%s, %s and %d others", names[0], names[1], len(names)-2)
	}
	f.Text = fmt.Sprintf("%s wrote one file while at work together: %s", writers, mask.Title(file))
	f.Evidence = Evidence{Subject: file, Count: int64(sessions), Agents: names}
	return f, true
}
