package analysis

import (
	"cmp"
	"path"
	"slices"
	"sort"

	"github.com/hmz/hmz/internal/model"
)

// A writer is a summary with files written.
type writer struct {
	*model.SessionSummary
	order    int    // Its place in the Result.
	listedIn *claim // The first of the latest overlapping claims among which it collided.
}

// isRival reports whether two writers are neither one agent's session nor a session and its own subagent.
func (w *writer) isRival(other *writer) bool {
	if w.Session == other.Session && w.Agent == other.Agent {
		return false
	}
	return !slices.Contains(w.Lineage, other.Session) && !slices.Contains(other.Lineage, w.Session)
}

// A claim is a turn's hold on a file, from when it first wrote it until it ended.
type claim struct {
	writer   *writer
	from, to model.Time
}

func compareClaims(a, b claim) int {
	if a.from != b.from {
		return cmp.Compare(a.from, b.from)
	}
	return cmp.Or(cmp.Compare(a.writer.order, b.writer.order), cmp.Compare(a.to, b.to))
}

// A pathScope is where a path means one file: a host and, for a relative path, a group.
type pathScope struct{ host, group string }

// claimsByFile holds pointers so that a claim is added with one look-up.
type claimsByFile map[string]*[]claim

// collisions finds the files that an agent wrote while another, which had written
// them too, was still in its turn.
func collisions(work *model.Result, since model.Time) []Finding {
	var found []Finding
	for _, files := range claimsOf(work, since) {
		for file, claims := range files {
			rest := *claims
			slices.SortFunc(rest, compareClaims)
			for len(rest) > 1 {
				n := countOverlapping(rest)
				if f, ok := collisionAmong(file, rest[:n]); ok {
					found = append(found, f)
				}
				rest = rest[n:]
			}
		}
	}
	return found
}

func claimsOf(work *model.Result, since model.Time) map[pathScope]claimsByFile {
	scopes := map[pathScope]claimsByFile{}
	filesIn := func(scope pathScope) claimsByFile {
		if scopes[scope] == nil {
			scopes[scope] = claimsByFile{}
		}
		return scopes[scope]
	}

	for order, s := range work.Sessions {
		if s.Last < since.Add(-stallAfter) || len(s.Writes) == 0 {
			continue
		}
		by := &writer{SessionSummary: s, order: order}
		absolute := filesIn(pathScope{host: s.Qualify(s.Host)})
		relative := filesIn(pathScope{host: s.Qualify(s.Host), group: model.GroupOf(&s.Labels).Name})

		for _, write := range s.Writes {
			c := claim{writer: by, from: write.At, to: heldUntil(s, write)}
			if c.to < since {
				continue
			}
			files := relative
			if path.IsAbs(write.File) {
				files = absolute
			}
			if claims := files[write.File]; claims != nil {
				*claims = append(*claims, c)
			} else {
				files[write.File] = &[]claim{c}
			}
		}
	}
	return scopes
}

// heldUntil is the end of the turn that made a write. An open turn holds its files until it stalls.
func heldUntil(s *model.SessionSummary, write model.Write) model.Time {
	i := sort.Search(len(s.Turns), func(i int) bool { return s.Turns[i].Start >= write.TurnStart })
	if i == len(s.Turns) || s.Turns[i].Start != write.TurnStart {
		return write.At
	}
	return cmp.Or(s.Turns[i].End, s.Last.Add(stallAfter))
}

// countOverlapping says how many sorted claims, from the first on, leave no gap between them.
func countOverlapping(claims []claim) int {
	n := 1
	for held := claims[0].to; n < len(claims) && claims[n].from < held; n++ {
		held = max(held, claims[n].to)
	}
	return n
}

// collisionAmong makes one finding of all the rivals among overlapping claims, if there are any.
func collisionAmong(file string, claims []claim) (f Finding, ok bool) {
	for i, c := range claims {
		j := i - 1
		for j >= 0 && (claims[j].to <= c.from || !claims[j].writer.isRival(c.writer)) {
			j--
		}
		if j < 0 {
			continue
		}

		if !ok {
			ok = true
			f = Finding{
				Finding: model.Finding{Start: claims[j].from, Subject: file},
				Kind:    Collision,
				Key:     keyOf(Collision, file, c.from),
				Session: c.writer.SessionSummary,
			}
		}
		f.End = c.from
		for _, w := range [...]*writer{claims[j].writer, c.writer} {
			if w.listedIn != &claims[0] {
				w.listedIn = &claims[0]
				f.Writers = append(f.Writers, w.SessionSummary)
			}
		}
	}
	return f, ok
}
