// Package scene makes query results for tests, from work described in seconds.
package scene

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/pricing"
)

const (
	// Open is the end of what has not ended.
	Open = -1
	// Run is the run that all work belongs to unless it is changed.
	Run = "r1"
	// Model costs, for a million tokens: $10 read, $1 from the cache, $20 into it, $100 written.
	Model = "test-model"
)

// At is some seconds after noon UTC on 1 March 2026.
func At(seconds float64) model.Time {
	if seconds == Open {
		return 0
	}
	return model.TimeOf(time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)).Add(time.Duration(seconds * 1e9))
}

// Seconds undoes At.
func Seconds(at model.Time) float64 { return float64(at.Sub(At(0))) / 1e9 }

// A Scene gathers facts, which may be changed until a Result is made.
type Scene struct {
	Range model.TimeRange
	trees map[string][]*fact.Fact
	count int
}

// Add puts a fact in a session tree, with a key and its times.
func (s *Scene) Add(tree string, f fact.Fact, start, end float64) *fact.Fact {
	s.count++
	if s.trees == nil {
		s.trees = map[string][]*fact.Fact{}
	}
	f.Key = "k" + strconv.Itoa(s.count)
	f.Start = int64(At(start))
	f.End = int64(At(end))
	f.Source = fact.FromSpan
	s.trees[tree] = append(s.trees[tree], &f)
	return &f
}

// A Turn takes items.
type Turn struct {
	*fact.Fact
	scene *Scene
	tree  string
}

// Turn adds an agent's turn in a top-level session.
func (s *Scene) Turn(agent, session string, start, end float64) Turn {
	f := fact.Fact{Kind: fact.Turn, Session: session, Labels: model.Labels{Agent: agent, Run: Run, Workspace: "/shop"}}
	return Turn{Fact: s.Add(session, f, start, end), scene: s, tree: session}
}

// Subagent adds the turn of a subagent that a call started.
func (t Turn) Subagent(call *fact.Fact, session string, start, end float64) Turn {
	f := fact.Fact{Kind: fact.Turn, Session: session, ParentKey: call.Key, Name: session}
	return Turn{Fact: t.scene.Add(t.tree, f, start, end), scene: t.scene, tree: t.tree}
}

// Item adds anything to the turn.
func (t Turn) Item(f fact.Fact, start, end float64) *fact.Fact {
	f.ParentKey = t.Key
	return t.scene.Add(t.tree, f, start, end)
}

// Request adds a call to the Model.
func (t Turn) Request(tokens model.Tokens, start, end float64) *fact.Fact {
	return t.Item(fact.Fact{Kind: fact.Request, Model: Model, Flags: fact.HasUsage, Tokens: tokens}, start, end)
}

// Tool adds a tool call, whose input is also its title.
func (t Turn) Tool(name, input string, start, end float64) *fact.Fact {
	f := fact.Fact{Kind: fact.Tool, Name: name, Title: mask.Title(input), Content: fact.Content{Input: input}}
	return t.Item(f, start, end)
}

// Result selects all of the scene within its Range, at a moment.
func (s *Scene) Result(t testing.TB, now float64) *model.Result {
	t.Helper()
	prices := pricing.NewCatalog(map[string]pricing.UserPrice{
		Model: {Input: new(10.0), Output: new(100.0), CacheRead: new(1.0), CacheWrite: new(20.0)},
	}, nil)
	result := &model.Result{Name: Run, Now: At(now), Until: min(At(now), s.Range.Until()), Range: s.Range}

	var trees []*model.SessionTree
	first := map[*model.SessionTree]model.Time{}
	for _, name := range slices.Sorted(maps.Keys(s.trees)) {
		tree := assemble.Assemble(validated(t, s.trees[name]), prices)
		summary := Summarize(tree, s.Range)
		if len(summary.Sessions) > 0 {
			result.Sessions = append(result.Sessions, summary.Sessions...)
			trees = append(trees, tree)
			first[tree] = summary.First
		}
	}
	slices.SortStableFunc(result.Sessions, func(a, b *model.SessionSummary) int { return cmp.Compare(a.First, b.First) })
	slices.SortStableFunc(trees, func(a, b *model.SessionTree) int { return cmp.Compare(first[a], first[b]) })

	result.Trees = func(model.Depth) iter.Seq2[*model.SessionTree, error] {
		return func(yield func(*model.SessionTree, error) bool) {
			for _, tree := range trees {
				if !yield(tree, nil) {
					return
				}
			}
		}
	}
	return result
}

// validated copies facts as the collector would store them.
func validated(t testing.TB, facts []*fact.Fact) []fact.Fact {
	t.Helper()
	stored := make([]fact.Fact, len(facts))
	for i, f := range facts {
		stored[i] = *f
		if err := stored[i].Validate(); err != nil {
			t.Fatalf("the scene has an absurd fact: %v: %+v", err, f)
		}
	}
	return stored
}

// Summarize sums up a tree as a query does, with its findings and all its requests.
func Summarize(tree *model.SessionTree, within model.TimeRange) *model.Summary {
	summary := assemble.Summarize(tree, within, 0)
	analysis.AddFindings(summary, tree, within)
	return summary
}
