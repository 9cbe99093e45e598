// Package sdk lets a Go program report its agents to hmz.
//
// Start a Run, name its Agents, and wrap each of their turns in Agent.Turn. The
// context that a turn returns carries it, so code further down needs no handle:
// Request, Tool, Subagent and the other functions of this package take only that
// context, and do nothing with one that has no turn or flow in it.
//
// All of it is OpenTelemetry spans and events, sent in the background. No call
// but Run.Flush and Run.Close waits for hmz, and none fails because hmz is down.
// Everything is safe for concurrent use.
package sdk

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/google/uuid"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/hmz/hmz/internal/otelexport"
	"github.com/hmz/hmz/internal/pricing"
	"github.com/hmz/hmz/schemas"
)

// Config describes a run. Its zero value is ready to use.
type Config struct {
	// ID names the run. By default it is the one given to hmz run, or else new.
	ID string
	// Workspace is the folder that the agents work in, by default the current one.
	Workspace string
	// Repository is the address of the workspace's remote, and Branch is what it has checked
	// out. They are needed only where hmz cannot see the folder, as on another machine.
	Repository, Branch string
	// Service names the program, by default after OTEL_SERVICE_NAME or its file.
	Service string
	// Endpoint is hmz's URL. If it is empty, the user's hmz settings give the
	// server, the token, the prices and whether content is sent. Where they name no
	// server, it is that of hmz run, else this data folder's hmz serve, else
	// OTEL_EXPORTER_OTLP_ENDPOINT, else that hmz serve once it runs at http://127.0.0.1:4318.
	Endpoint string
	// Token is for a server that asks for one, by default HMZ_TOKEN.
	Token string
	// OmitContent leaves out prompts, answers, reasoning, the input and output
	// of tools, and the text of messages.
	OmitContent bool
	// TracerProvider, if set, makes the spans, so that they also reach its own
	// exporters. hmz is then sent every span that it starts within a flow or a
	// turn, and no other. What its sampler drops is missing from hmz's totals.
	TracerProvider *sdktrace.TracerProvider
	// Now is the clock of a simulation or a replay, by default time.Now.
	Now func() time.Time
}

// A Run is the work of some agents towards one end.
type Run struct {
	config       Config
	labels       []attribute.KeyValue
	launch       string // Set by hmz run, as is agent.
	agent        string
	tracer       trace.Tracer
	sender       *otelexport.Sender
	prices       *pricing.Catalog
	ledger       ledger
	listeners    sync.WaitGroup
	closed       chan struct{}
	signalClosed func()
}

// Start begins a run. It fails only for a server whose address is not a URL.
func Start(c Config) (*Run, error) {
	// A malformed variable still leaves the rest of the resource.
	detected, _ := resource.New(context.Background(), resource.WithHost(), resource.WithFromEnv())
	fromEnvironment := func(key attribute.Key) string {
		value, _ := detected.Set().Value(key)
		return value.AsString()
	}
	r := &Run{launch: fromEnvironment(schemas.LaunchID), agent: fromEnvironment(schemas.Agent)}
	user := c.userSettings()
	r.prices = user.Catalog()
	c.OmitContent = c.OmitContent || !user.KeepsText()
	export := c.destination(user, r.launch != "")
	c.ID = cmp.Or(c.ID, fromEnvironment(schemas.RunID))
	if c.ID == "" && r.launch == "" {
		c.ID = uuid.NewString()
	}

	if c.Now == nil {
		c.Now = time.Now
	}
	// If the working folder was deleted, the run has no workspace.
	c.Workspace, _ = filepath.Abs(cmp.Or(c.Workspace, fromEnvironment(schemas.Workspace)))
	r.config = c
	r.ledger.began = c.Now()
	r.labels = otelexport.Texts(schemas.RunID, c.ID, schemas.Workspace, c.Workspace, schemas.LaunchID, r.launch)
	service := cmp.Or(c.Service, fromEnvironment("service.name"), filepath.Base(os.Args[0]))
	own := otelexport.Texts("service.name", service, "vcs.repository.url.full", c.Repository, schemas.Branch, c.Branch)
	res := resource.NewSchemaless(append(detected.Attributes(), own...)...)

	var err error
	export.Resource = res
	export.Now = c.Now
	export.Picks = func(parent context.Context, _ sdktrace.ReadWriteSpan) bool { return scopeOf(parent).run == r }
	r.sender, err = otelexport.New(export)
	if err != nil {
		return nil, err
	}

	if c.TracerProvider == nil {
		r.config.TracerProvider = sdktrace.NewTracerProvider(
			sdktrace.WithResource(res), sdktrace.WithSampler(sdktrace.AlwaysSample()))
	}
	r.config.TracerProvider.RegisterSpanProcessor(r.sender)
	r.tracer = r.config.TracerProvider.Tracer(otelexport.Scope)
	r.closed = make(chan struct{})
	r.signalClosed = sync.OnceFunc(func() { close(r.closed) })
	return r, nil
}

// ID is what hmz status --run takes. It is empty under an hmz run that named none.
func (r *Run) ID() string { return r.config.ID }

// Flow opens a named stretch of the run. Flows nest, and turns sit in them.
func (r *Run) Flow(ctx context.Context, name string) (context.Context, *Span) {
	attributes := otelexport.Texts("gen_ai.workflow.name", name)
	return scope{run: r}.start(outsideTurn(ctx), "invoke_workflow", name, "", attributes...)
}

// Flush waits until all that has happened so far has been sent or refused, or ctx ends.
func (r *Run) Flush(ctx context.Context) error { return r.sender.ForceFlush(ctx) }

// closeTimeout bounds what an unanswering server adds to a program's exit.
const closeTimeout = 5 * time.Second

// Close sends what is left, for five seconds at most. Its error says what did not
// reach hmz during the run, and is safe to ignore.
func (r *Run) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	r.signalClosed()
	r.listeners.Wait()
	err := r.sender.Shutdown(ctx)
	r.config.TracerProvider.UnregisterSpanProcessor(r.sender)
	return err
}

// Spent is what all the run's agents have used in this process.
func (r *Run) Spent() Spend { return r.ledger.spent() }

// Pace is how fast they used it over the last window of time.
func (r *Run) Pace(window time.Duration) Pace { return r.ledger.pace(r.config.Now(), window) }
