// Package launch runs a command with its telemetry pointed at hmz and labelled.
package launch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/hook"
	"github.com/hmz/hmz/internal/mailbox"
	"github.com/hmz/hmz/internal/outfile"
	"github.com/hmz/hmz/internal/receiver"
	"github.com/hmz/hmz/internal/sender"
	"github.com/hmz/hmz/internal/setup"
	"github.com/hmz/hmz/schemas"
)

// A Launch is one run of a command.
type Launch struct {
	Command          *exec.Cmd
	Agent, Run, Role string
	// Warn is told what went wrong in hmz. The command runs all the same.
	Warn func(error)
}

// patience bounds what hmz adds to each end of a command when a store or a server does not answer.
const patience = 5 * time.Second

// Trace runs the command, and returns how it ended. It fails only if the command
// cannot be started.
func (l *Launch) Trace(ctx context.Context, s *config.Settings) (Exit, error) {
	if l.Command.Err != nil {
		return Exit{}, l.Command.Err
	}
	finding, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	to, err := receiver.Find(finding, s)
	if err != nil {
		return l.Untraced(ctx, err)
	}
	defer func() { l.warn(to.Close()) }()
	name := strings.ToLower(strings.TrimSuffix(filepath.Base(l.Command.Args[0]), filepath.Ext(l.Command.Args[0])))
	workspace, _ := filepath.EvalSymlinks(s.Here) // Agents record the real folder. Without one, theirs counts.
	labels := fact.Labels{
		Agent: sender.Clean(cmp.Or(l.Agent, l.Role, name)), Run: sender.Clean(cmp.Or(l.Run, s.Getenv("HMZ_RUN"))), Role: l.Role,
		Workspace: workspace, Host: s.Host, Launch: uuid.NewString(),
	}
	end, err := l.openTurn(s, to.URL, name, &labels)
	if err != nil {
		return l.Untraced(ctx, err)
	}
	box := mailbox.At(s.Home, mailbox.Card{Channel: mailbox.Process, Agent: labels.Agent, Launch: labels.Launch})
	if err := box.Open(); err != nil {
		l.Warn(fmt.Errorf("hmz stop will not reach this command: %w", err))
	}
	defer box.Close()
	l.warn(l.wire(setup.Wiring{Settings: s, Endpoint: to.URL}, name, &labels, box))
	exit, err := supervise(ctx, l.Command, box)
	l.warn(end(cmp.Or(err, exit.failure())))
	return exit, err
}

// Untraced runs the command as it is, after saying why.
func (l *Launch) Untraced(ctx context.Context, reason error) (Exit, error) {
	l.Warn(fmt.Errorf("the command is not traced: %w", reason))
	return supervise(ctx, l.Command, nil)
}

func (l *Launch) warn(err error) {
	if err != nil {
		l.Warn(err)
	}
}

func attributesOf(l *fact.Labels) []attribute.KeyValue {
	return sender.Texts(schemas.Agent, l.Agent, schemas.RunID, l.Run, schemas.Role, l.Role,
		schemas.Workspace, l.Workspace, schemas.LaunchID, l.Launch, "host.name", l.Host)
}

// openTurn shows the command as a turn, until it reports turns of its own.
func (l *Launch) openTurn(s *config.Settings, endpoint, name string, labels *fact.Labels) (end func(error) error, err error) {
	described := resource.NewSchemaless(append(attributesOf(labels), sender.Texts("service.name", name)...)...)
	out, err := sender.New(sender.Config{Endpoint: endpoint, Token: s.Token, Resource: described, Now: time.Now})
	if err != nil {
		return nil, err
	}
	prompt := name
	if s.Content != "none" {
		prompt = strings.Join(l.Command.Args, " ")
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithResource(described), sdktrace.WithSampler(sdktrace.AlwaysSample()), sdktrace.WithSpanProcessor(out))
	_, span := provider.Tracer(sender.Scope).Start(context.Background(), "invoke_agent", trace.WithAttributes(append(
		sender.Texts("gen_ai.operation.name", "invoke_agent", "gen_ai.conversation.id", labels.Launch, "gen_ai.input.messages", prompt),
		attribute.Bool(schemas.Launcher, true))...))
	return func(failure error) error {
		if failure != nil {
			span.SetStatus(codes.Error, sender.Clean(failure.Error()))
		}
		span.End()
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		return out.Shutdown(ctx)
	}, nil
}

// wire gives the command its variables, and the flags that its CLI needs.
func (l *Launch) wire(w setup.Wiring, name string, labels *fact.Labels, box *mailbox.Box) (err error) {
	variables := w.Variables()
	encoded, _ := json.Marshal(labels) // Strings always encode.
	variables[hook.LabelsVariable], variables["HMZ_RUN"] = string(encoded), labels.Run
	variables["OTEL_RESOURCE_ATTRIBUTES"] = withLabels(w.Getenv("OTEL_RESOURCE_ATTRIBUTES"), name, labels)
	l.Command.Env = slices.DeleteFunc(l.Command.Environ(), func(entry string) bool {
		key, _, _ := strings.Cut(entry, "=")
		_, replaced := variables[key]
		return replaced || setup.Overriding(key)
	})
	for key, value := range variables {
		if value != "" {
			l.Command.Env = append(l.Command.Env, key+"="+value)
		}
	}
	var flags []string
	switch name {
	case "codex":
		flags = w.CodexFlags()
	case "claude":
		if slices.ContainsFunc(l.Command.Args, func(arg string) bool { return arg == "--settings" || strings.HasPrefix(arg, "--settings=") }) {
			return nil // It takes only one.
		}
		if w.Program, err = setup.Program(); err == nil {
			flags = []string{"--settings", box.Path("claude.json")}
			err = outfile.Replace(flags[1], w.ClaudeSettings(variables))
		}
		if err != nil {
			return errors.Join(errors.New("the hooks are not added"), err)
		}
	}
	l.Command.Args = slices.Insert(l.Command.Args, 1, flags...)
	return nil
}

// withLabels keeps the user's own resource attributes, but not those of an outer launch.
func withLabels(inherited, name string, labels *fact.Labels) string {
	pairs := slices.DeleteFunc(strings.Split(inherited, ","), func(pair string) bool {
		key, _, valid := strings.Cut(strings.TrimSpace(pair), "=")
		return !valid || slices.Contains([]string{schemas.Agent, schemas.Role, schemas.Workspace, schemas.LaunchID, "host.name"}, key) ||
			key == schemas.RunID && labels.Run != ""
	})
	for _, a := range attributesOf(labels) {
		pairs = append(pairs, string(a.Key)+"="+setup.Escape(name, a.Value.AsString()))
	}
	return strings.Join(pairs, ",")
}

// An Exit is how a command ended.
type Exit struct {
	Code   int       // As a shell gives it: 128 and the signal's number, for a signal.
	Signal os.Signal // Nil unless one ended it.
}

func (e Exit) failure() error {
	switch {
	case e.Signal != nil:
		return fmt.Errorf("ended by the signal %q", e.Signal)
	case e.Code != 0:
		return fmt.Errorf("exit status %d", e.Code)
	}
	return nil
}
