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
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/home"
	"github.com/hmz/hmz/internal/price"
	"github.com/hmz/hmz/internal/sender"
	"github.com/hmz/hmz/schemas"
)

// Config describes a run. Its zero value is ready to use.
type Config struct {
	// ID names the run. By default it is the one given to hmz run, or else new.
	ID string
	// Workspace is the folder that the agents work in, by default the current one.
	Workspace string
	// Service names the program, by default after OTEL_SERVICE_NAME or its file.
	Service string
	// Endpoint is hmz's URL. If it is empty, the user's hmz settings give the
	// server, the token, the prices and whether content is sent. Where they name no
	// server, it is that of hmz run, else this machine's hmz serve, else
	// OTEL_EXPORTER_OTLP_ENDPOINT, else http://127.0.0.1:4318.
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
	config    Config
	labels    []attribute.KeyValue
	launch    string // Set by hmz run, as is agent.
	agent     string
	tracer    trace.Tracer
	sender    *sender.Sender
	prices    *price.Book
	ledger    ledger
	listeners sync.WaitGroup
	closed    chan struct{}
	release   func()
}

// Start begins a run. It fails only for a server whose address is not a URL.
func Start(c Config) (*Run, error) {
	// A malformed variable still leaves the rest of the resource.
	found, _ := resource.New(context.Background(), resource.WithHost(), resource.WithFromEnv())
	given := func(key attribute.Key) string {
		value, _ := found.Set().Value(key)
		return value.AsString()
	}
	r := &Run{launch: given(schemas.LaunchID), agent: given(schemas.Agent)}
	r.prices = c.resolve(r.launch != "")
	if c.ID = cmp.Or(c.ID, given(schemas.RunID)); c.ID == "" && r.launch == "" {
		c.ID = uuid.NewString()
	}
	if c.Now == nil {
		c.Now = time.Now
	}
	c.Workspace, _ = filepath.Abs(cmp.Or(c.Workspace, given(schemas.Workspace))) // A deleted folder is no workspace.
	r.config, r.ledger.began = c, c.Now()
	r.labels = sender.Texts(schemas.RunID, c.ID, schemas.Workspace, c.Workspace, schemas.LaunchID, r.launch)
	service := cmp.Or(c.Service, given("service.name"), filepath.Base(os.Args[0]))
	described := resource.NewSchemaless(append(found.Attributes(), sender.Texts("service.name", service)...)...)

	var err error
	r.sender, err = sender.New(sender.Config{
		Endpoint: c.Endpoint, Token: c.Token, Resource: described, Now: c.Now,
		Picks: func(parent context.Context, _ sdktrace.ReadWriteSpan) bool { return scopeOf(parent).run == r },
	})
	if err != nil {
		return nil, err
	}
	if c.TracerProvider == nil {
		r.config.TracerProvider = sdktrace.NewTracerProvider(sdktrace.WithResource(described), sdktrace.WithSampler(sdktrace.AlwaysSample()))
	}
	r.config.TracerProvider.RegisterSpanProcessor(r.sender)
	r.tracer = r.config.TracerProvider.Tracer(sender.Scope)
	r.closed = make(chan struct{})
	r.release = sync.OnceFunc(func() { close(r.closed) })
	return r, nil
}

// resolve fills in what the user's settings say, and returns their prices. It leaves
// Endpoint empty where OpenTelemetry's own variables are to decide.
func (c *Config) resolve(launched bool) *price.Book {
	user := &config.Settings{Token: os.Getenv("HMZ_TOKEN")}
	if c.Endpoint == "" {
		here, _ := os.Getwd() // It matters only to a relative HMZ_HOME.
		if loaded, err := config.Load(config.Environment{Getenv: os.Getenv, Here: here}, nil); err == nil {
			user = loaded
		} else { // The variables still count. A file that cannot be read may have ruled out content.
			user.Server, user.Home = os.Getenv("HMZ_SERVER"), home.Folder(os.Getenv)
			c.OmitContent = c.OmitContent || user.Home != "" || os.Getenv("HMZ_CONTENT") == "none"
		}
		c.Endpoint, c.OmitContent = endpoint(user, launched), c.OmitContent || user.Content == "none"
	}
	if c.Endpoint != "" { // OpenTelemetry's variables may name another backend, which is not to see hmz's token.
		c.Token = cmp.Or(c.Token, user.Token)
	}
	return price.NewBook(user.Prices, user.Aliases)
}

func endpoint(user *config.Settings, launched bool) string {
	serving := home.Server(user.Home)
	switch {
	case strings.Contains(user.Server, "://"):
		return user.Server
	case user.Server != "":
		return "http://" + user.Server
	case os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT") != "" && (launched || serving == ""):
		return ""
	}
	return cmp.Or(serving, "http://127.0.0.1:4318")
}

// ID is what hmz status --run takes. It is empty under an hmz run that named none.
func (r *Run) ID() string { return r.config.ID }

// Flow opens a named stretch of the run. Flows nest, and turns sit in them.
func (r *Run) Flow(ctx context.Context, name string) (context.Context, *Span) {
	return scope{run: r}.start(outsideTurn(ctx), "invoke_workflow", name, "", sender.Texts("gen_ai.workflow.name", name)...)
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
	r.release()
	r.listeners.Wait()
	err := r.sender.Shutdown(ctx)
	r.config.TracerProvider.UnregisterSpanProcessor(r.sender)
	return err
}

// Spent is what all the run's agents have used in this process.
func (r *Run) Spent() Spend { return r.ledger.spent() }

// Pace is how fast they used it over the last window of time.
func (r *Run) Pace(window time.Duration) Pace { return r.ledger.pace(r.config.Now(), window) }
