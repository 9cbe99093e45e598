package pi

import (
	"slices"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/rawjson"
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
	Tiers string        `json:"Tiers,omitempty"`
	Todos emit.TodoList `json:"Todos,omitempty"`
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
		t.Latest = id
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
	t.Latest = id
	return branches
}

// tier is the service tier that was asked of a model's maker.
func (s *settings) tier(provider, modelName string) (tier string) {
	maker := "openai"
	switch {
	case provider == "anthropic" || strings.Contains(modelName, "claude"):
		maker = "anthropic"
	case strings.HasPrefix(provider, "google") || strings.Contains(modelName, "gemini"):
		maker = "google"
	case !strings.HasPrefix(provider, "openai") && !strings.Contains(modelName, "gpt-"):
		return ""
	}
	switch tiers := rawjson.Parse(s.Tiers); {
	case tiers.IsObject():
		tier = tiers.Get(maker).Text()
	case tiers.Is("openai-only") && maker == "openai", tiers.Is("claude-only") && maker == "anthropic":
		tier = "priority"
	case !strings.HasSuffix(tiers.Text(), "-only"):
		tier = tiers.Text()
	}
	if tier == "auto" || tier == "default" {
		return ""
	}
	return tier
}
