package pi

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/internal/fact"
)

// Bounds on how far back a branch can start and still find its settings.
const (
	maxStretches = 128
	maxEntries   = 1024 // Of each stretch.
)

// settings hold along a branch until an entry changes them.
type settings struct {
	Model  string `json:"Model,omitempty"`
	Effort string `json:"Effort,omitempty"`
	// As JSON.
	Tiers string `json:"Tiers,omitempty"`
	Todos string `json:"Todos,omitempty"`
}

// A tree follows entries, which branch when the user goes back in the conversation.
type tree struct {
	settings           // Those of the latest entry.
	Latest   string    `json:"Latest"` // Its id.
	Past     []stretch `json:"Past,omitempty"`
}

// A stretch is entries that were written one after another under the same settings.
type stretch struct {
	settings
	IDs []string `json:"IDs"`
}

// enter moves on to an entry, and reports whether it starts a branch.
func (t *tree) enter(id, parent string) (branches bool) {
	if t.Latest == "" {
		t.Latest = strings.Clone(id)
		return false
	}
	if n := len(t.Past); n == 0 || t.Past[n-1].settings != t.settings || len(t.Past[n-1].IDs) == maxEntries {
		t.Past = append(t.Past[max(n+1-maxStretches, 0):], stretch{settings: t.settings})
	}
	last := &t.Past[len(t.Past)-1]
	last.IDs = append(last.IDs, t.Latest)
	if parent != t.Latest {
		// An unknown parent is a line that was lost, not a branch.
		if i := slices.IndexFunc(t.Past, func(s stretch) bool { return slices.Contains(s.IDs, parent) }); i >= 0 {
			t.settings = t.Past[i].settings
			branches = true
		}
	}
	t.Latest = strings.Clone(id)
	return branches
}

// forget keeps only the shape of the todo list.
func (s *settings) forget() {
	if s.Todos != "" {
		var list fact.Fact
		emit.TodoList(&list, gjson.Parse(s.Todos).Array(), "")
		s.Todos = list.Detail
	}
}

// tier is the service tier that was asked of a model's maker.
func (s *settings) tier(provider, model string) (tier string) {
	family := "openai"
	switch {
	case provider == "anthropic" || strings.Contains(model, "claude"):
		family = "anthropic"
	case strings.HasPrefix(provider, "google") || strings.Contains(model, "gemini"):
		family = "google"
	case !strings.HasPrefix(provider, "openai") && !strings.Contains(model, "gpt-"):
		return ""
	}
	switch tiers := gjson.Parse(s.Tiers); {
	case tiers.IsObject():
		tier = tiers.Get(family).Str
	case tiers.Str == "openai-only" && family == "openai", tiers.Str == "claude-only" && family == "anthropic":
		tier = "priority"
	case !strings.HasSuffix(tiers.Str, "-only"):
		tier = tiers.Str
	}
	if tier == "auto" || tier == "default" {
		return ""
	}
	return tier
}
