package launch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/agent/gateway"
	"github.com/hmz/hmz/internal/agent/hook"
	"github.com/hmz/hmz/internal/agent/setup"
	"github.com/hmz/hmz/internal/atomicfile"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/control/mailbox"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/schemas"
)

// changesVariable tells an inner hmz run what the outer one changed in the environment,
// so that it does not take hmz's own variables for the user's. It is JSON.
const changesVariable = "HMZ_CHANGED"

// A change is what a variable was, and what hmz run made it.
type change struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// withoutOuterRun returns the original values of the variables that an outer hmz run changed,
// except those that something else has changed since.
func withoutOuterRun(getenv func(string) string) map[string]string {
	var changes map[string]change
	_ = json.Unmarshal([]byte(getenv(changesVariable)), &changes) // Only hmz run sets it.
	original := map[string]string{}
	for name, c := range changes {
		if getenv(name) == c.To {
			original[name] = c.From
		}
	}
	return original
}

// wire gives the command its variables, and the flags that its CLI needs.
func (l *Launch) wire(
	ctx context.Context, s *config.Settings, g *gateway.Gateway, name string, labels *model.Labels, inbox *mailbox.Mailbox,
) error {
	variables := withoutOuterRun(s.Getenv)
	original := maps.Clone(variables)
	own := *s
	own.Getenv = func(name string) string {
		if value, restored := original[name]; restored {
			return value
		}
		return s.Getenv(name)
	}
	w := setup.Wiring{Settings: &own, IsHmz: gateway.IsHmz(ctx, s)}

	command, err := w.ForCommand(setup.Gateway{Open: g.Open, Key: g.Key}, name, l.Command.Args[1:])
	if err != nil {
		return fmt.Errorf("the command's telemetry is left as it is: %w", err)
	}
	for _, note := range command.Notes {
		l.Warn(errors.New(note))
	}

	changes := map[string]change{}
	for name, value := range command.Variables {
		changes[name] = change{own.Getenv(name), value}
	}
	labelled := w.HmzVariables()
	labelled[changesVariable] = encode(changes)
	labelled[hook.LabelsVariable] = encode(labels)
	labelled["HMZ_RUN"] = labels.Run
	labelled[datadir.GatewayVariable], _ = g.Open(nil) // It is open already.
	labelled[datadir.GatewayKeyVariable] = g.Key
	if len(command.Notes) == 0 { // Else the labels would go only to another collector.
		labelled[resourceVariable] = withLabels(s.Getenv(resourceVariable), name, labels)
	}

	maps.Copy(variables, command.Variables)
	maps.Copy(variables, labelled)
	l.Command.Env = withVariables(l.Command.Environ(), variables)
	l.Command.Args = append(l.Command.Args[:1:1], command.Args...)
	if command.NeedsPlugin {
		return l.addPlugin(w, inbox.Path("plugin"))
	}
	if command.ClaudeVariables == nil {
		return nil
	}

	if len(command.Notes) == 0 {
		labelled[resourceVariable] = withLabels(command.ClaudeResource, name, labels)
	}
	maps.Copy(command.ClaudeVariables, labelled)
	path := inbox.Path("claude.json")
	w.Program, err = setup.Program()
	if err == nil {
		err = atomicfile.Replace(path, w.ClaudeSettings(command.ClaudeVariables))
	}
	if err != nil {
		return fmt.Errorf("the hooks are not added: %w", err)
	}
	l.Command.Args = slices.Insert(l.Command.Args, 1, "--settings", path)
	return nil
}

// addPlugin gives Claude Code the hooks through a new folder.
func (l *Launch) addPlugin(w setup.Wiring, folder string) (err error) {
	w.Program, err = setup.Program()
	for name, text := range w.ClaudePlugin() {
		path := filepath.Join(folder, name)
		err = cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
	}
	if err != nil {
		return fmt.Errorf("the hooks are not added: %w", err)
	}
	l.Command.Args = slices.Insert(l.Command.Args, 1, "--plugin-dir="+folder)
	return nil
}

func encode(value any) string {
	text, _ := json.Marshal(value) // Strings always encode.
	return string(text)
}

// withVariables is an environment with some variables set, and the empty ones unset.
func withVariables(environment []string, variables map[string]string) []string {
	environment = slices.DeleteFunc(environment, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, replaced := variables[name]
		return replaced
	})
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if variables[name] != "" {
			environment = append(environment, name+"="+variables[name])
		}
	}
	return environment
}

const resourceVariable = "OTEL_RESOURCE_ATTRIBUTES"

// withLabels keeps the user's own resource attributes, but not those of an outer launch.
func withLabels(inherited, name string, labels *model.Labels) string {
	pairs := slices.DeleteFunc(strings.Split(inherited, ","), func(pair string) bool {
		key, _, valid := strings.Cut(strings.TrimSpace(pair), "=")
		switch key {
		case schemas.Agent, schemas.Role, schemas.Workspace, schemas.LaunchID, "host.name":
			return true
		case schemas.RunID:
			return !valid || labels.Run != ""
		}
		return !valid
	})
	for _, a := range attributesOf(labels) {
		pairs = append(pairs, string(a.Key)+"="+setup.Escape(name, a.Value.AsString()))
	}
	return strings.Join(pairs, ",")
}
