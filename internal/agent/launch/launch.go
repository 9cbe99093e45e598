// Package launch runs a command with its telemetry pointed at hmz and labelled.
package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/hmz/hmz/internal/control/presence"
	"github.com/hmz/hmz/internal/process"

	"github.com/google/uuid"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/hmz/hmz/internal/agent/gateway"
	"github.com/hmz/hmz/internal/alert"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/control"
	"github.com/hmz/hmz/internal/control/mailbox"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/otelexport"
	"github.com/hmz/hmz/schemas"
)

// A Launch is one run of a command.
type Launch struct {
	Command          *exec.Cmd
	Agent, Run, Role string
	// Warn is told what went wrong in hmz. The command runs all the same.
	Warn func(error)
}

// setupTimeout bounds what hmz adds to each end of a command when a store or a server does not answer.
const setupTimeout = 5 * time.Second

// Trace runs the command, and returns how it ended. It fails only if the command
// cannot be started, which is recorded too.
func (l *Launch) Trace(ctx context.Context, settings *config.Reloader, open gateway.Opener) (Exit, error) {
	s := settings.Current()
	receiver := gateway.New(settings, open)
	defer func() { l.warn(receiver.Close()) }()

	starting, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()
	local, err := receiver.Store(starting)
	if err != nil && datadir.Running(starting, s.Home) == "" {
		return l.Untraced(ctx, err)
	}

	gw := gateway.NewGateway(receiver)
	defer l.closeGateway(gw)

	name := l.Name()
	workspace, _ := filepath.EvalSymlinks(s.Here) // Agents record the real folder. Without one, theirs counts.
	labels := model.Labels{
		Agent:     otelexport.Clean(cmp.Or(l.Agent, l.Role, name)),
		Run:       otelexport.Clean(cmp.Or(l.Run, s.Getenv("HMZ_RUN"))),
		Role:      l.Role,
		Workspace: workspace,
		Host:      s.Host,
		Launch:    uuid.NewString(),
	}

	end, err := l.openTurn(s, gw, name, &labels)
	if err != nil {
		return l.Untraced(ctx, err)
	}
	inbox := mailbox.At(s.Home, mailbox.Registration{
		Channel: mailbox.Process,
		Agent:   labels.Agent,
		Launch:  labels.Launch,
	})
	if err := inbox.Open(); err != nil {
		l.Warn(fmt.Errorf("hmz stop will not reach this command: %w", err))
	}
	defer inbox.Close()

	l.warn(l.wire(starting, s, gw, name, &labels, inbox))
	stopEnforcing := l.enforceBudgets(settings, local, labels.Launch)
	stopSampling := l.samplePrograms(s, gw, labels)
	began := time.Now()
	exit, err := supervise(ctx, l.Command, inbox, func() { register(s, inbox, l.Command.Process.Pid) })
	ended := time.Now()
	l.warn(stopSampling())
	stopEnforcing()
	if exit.Stopped != "" {
		l.Warn(errors.New("stopped: " + exit.Stopped))
	}
	claims, unclaimed := l.claims(ctx, local, name, &labels, began)
	l.warn(unclaimed)
	l.warn(end(ending{at: ended, exit: exit, failure: err, claims: claims}))
	return exit, err
}

// Name is that of the command's program.
func (l *Launch) Name() string {
	program := l.Command.Args[0]
	return strings.ToLower(strings.TrimSuffix(filepath.Base(program), filepath.Ext(program)))
}

// register notes where the command runs, so that its end is seen even if hmz run is killed with it.
func register(s *config.Settings, inbox *mailbox.Mailbox, pid int) {
	command, commandErr := process.Find(pid)
	self, selfErr := process.Find(os.Getpid())
	if commandErr != nil || selfErr != nil {
		return
	}
	entry := presence.Entry{
		Session: inbox.Launch, CLI: "hmz", Launch: inbox.Launch,
		Process: command.ID, Supervisor: self.ID, Prompted: time.Now(), Mailbox: inbox,
	}
	if self.HasTerminal {
		entry.Pane = presence.PaneOf(s.Getenv)
	}
	_ = entry.Save() // A mailbox that cannot be written has been warned of.
}

// Untraced runs the command as it is, after saying why.
func (l *Launch) Untraced(ctx context.Context, reason error) (Exit, error) {
	l.Warn(fmt.Errorf("the command is not traced: %w", reason))
	return supervise(ctx, l.Command, nil, func() {})
}

func (l *Launch) warn(err error) {
	if err != nil {
		l.Warn(err)
	}
}

func (l *Launch) closeGateway(gw *gateway.Gateway) {
	ctx, cancel := context.WithTimeout(context.Background(), setupTimeout)
	defer cancel()
	for _, warning := range gw.Close(ctx) {
		l.Warn(warning)
	}
}

// enforceBudgets stops the command at a budget, whether or not a server does so too.
func (l *Launch) enforceBudgets(settings *config.Reloader, local *gateway.Store, launch string) (stop func()) {
	s := settings.Current()
	if local == nil {
		return func() {} // The store did not open, but a server runs, which enforces them.
	}
	ctx, cancel := context.WithCancel(context.Background())
	var enforcing sync.WaitGroup
	monitor := &alert.Monitor{Service: local.Service, Settings: settings, Log: slog.New(slog.DiscardHandler)}
	enforcing.Go(func() { monitor.Enforce(ctx, control.New(s.Home, local.Collector.Record), launch) })
	return func() {
		cancel()
		enforcing.Wait()
	}
}

func attributesOf(l *model.Labels) []attribute.KeyValue {
	return otelexport.Texts(
		schemas.Agent, l.Agent,
		schemas.RunID, l.Run,
		schemas.Role, l.Role,
		schemas.Workspace, l.Workspace,
		schemas.LaunchID, l.Launch,
		"host.name", l.Host,
	)
}

// An ending is how a command ended.
type ending struct {
	at      time.Time
	exit    Exit
	failure error // Why it could not be started.
	claims  []claim
}

// openTurn shows the command as a turn, until it reports turns of its own. No other collector is told of it.
func (l *Launch) openTurn(
	s *config.Settings, gw *gateway.Gateway, name string, labels *model.Labels,
) (end func(ending) error, err error) {
	tracer, flush, err := newTracer(gw, append(attributesOf(labels), otelexport.Texts("service.name", name)...))
	if err != nil {
		return nil, err
	}

	prompt := name
	if s.KeepsText() {
		prompt = strings.Join(l.Command.Args, " ")
	}
	attributes := otelexport.Texts(
		"gen_ai.operation.name", "invoke_agent",
		"gen_ai.conversation.id", labels.Launch,
		"gen_ai.input.messages", prompt,
	)
	attributes = append(attributes, attribute.Bool(schemas.Launcher, true))
	_, span := tracer.Start(context.Background(), "invoke_agent", trace.WithAttributes(attributes...))
	return func(e ending) error {
		exit, failure := e.exit, e.failure
		if failure != nil {
			exit.Code = CodeOf(failure)
		}
		failure = cmp.Or(failure, exit.failure())
		if failure != nil {
			span.SetStatus(codes.Error, otelexport.Clean(failure.Error()))
		}
		span.SetAttributes(attribute.Int(schemas.ExitCode, exit.Code))
		span.End(trace.WithTimestamp(e.at))
		for _, c := range e.claims {
			c.label(tracer)
		}
		return flush()
	}, nil
}

// newTracer makes spans for the gateway alone, until flush is called.
func newTracer(gw *gateway.Gateway, labels []attribute.KeyValue) (tracer trace.Tracer, flush func() error, err error) {
	endpoint, err := gw.Open(nil)
	if err != nil {
		return nil, nil, err
	}
	res := resource.NewSchemaless(labels...)
	sender, err := otelexport.New(otelexport.Config{
		Endpoint: endpoint,
		Token:    gw.Key,
		Client:   new(http.Client),
		Resource: res,
		Now:      time.Now,
	})
	if err != nil {
		return nil, nil, err
	}
	provider := sdktrace.NewTracerProvider(
		sdktrace.WithResource(res),
		sdktrace.WithSampler(sdktrace.AlwaysSample()),
		sdktrace.WithSpanProcessor(sender),
	)
	return provider.Tracer(otelexport.Scope), func() error {
		ctx, cancel := context.WithTimeout(context.Background(), setupTimeout)
		defer cancel()
		return sender.Shutdown(ctx)
	}, nil
}
