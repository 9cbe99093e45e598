package collector

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/internal/model"
)

// A FoundCLI is a CLI whose files have been read on this machine, and are still there.
type FoundCLI struct {
	Name    string
	Version string // From the latest file that says. Empty if none does.
	Files   int
	Written model.Time // When the latest was.
}

// Found lists the CLIs whose files have been read, by name.
func (c *Collector) Found(ctx context.Context) ([]FoundCLI, error) {
	cursors, err := c.cursorsOf(ctx, nil)
	if err != nil {
		return nil, err
	}
	earliestFirst := slices.SortedFunc(maps.Keys(cursors.byPath), func(a, b string) int {
		return cmp.Or(cmp.Compare(cursors.of(a).Modified, cursors.of(b).Modified), cmp.Compare(a, b))
	})

	found := map[string]FoundCLI{}
	for _, path := range earliestFirst {
		var state fileState
		if json.Unmarshal(cursors.of(path).State, &state) != nil {
			continue
		}
		name := cmp.Or(state.CLI, producerOf(sourceNamed(state.Source)))
		if state.Source == unknownFiles.Name {
			name = c.cliOf(path)
		}
		if name != "" {
			found[name] = FoundCLI{
				Name:    name,
				Version: cmp.Or(state.CLIVersion, found[name].Version),
				Files:   found[name].Files + 1,
				Written: cursors.of(path).Modified,
			}
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b FoundCLI) int { return cmp.Compare(a.Name, b.Name) }), nil
}

func sourceNamed(name string) *producer.Source {
	for _, source := range sources {
		if source.Name == name {
			return source
		}
	}
	return nil
}

// producerOf names the producer that a source is of, if it is of any.
func producerOf(source *producer.Source) string {
	for i := range producers {
		if source != nil && (source == producers[i].Hooks || slices.Contains(producers[i].Sources, source)) {
			return producers[i].Name
		}
	}
	return ""
}

// cliOf names the CLI that keeps a file. It is empty for a file outside the agents' homes.
func (c *Collector) cliOf(path string) string {
	for _, source := range sources {
		if source.Roots == nil || c.home.Folder == "" {
			continue
		}
		for _, root := range source.Roots(c.home) {
			within, isBelow := strings.CutPrefix(path, filepath.Clean(root.Folder)+string(filepath.Separator))
			within = filepath.ToSlash(within)
			switch {
			case !isBelow || !wants(root, within, false):
			case root.CLIOf != nil:
				return cmp.Or(root.CLIOf(within), producerOf(source))
			default:
				return producerOf(source)
			}
		}
	}
	return ""
}
