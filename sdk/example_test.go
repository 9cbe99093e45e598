package sdk_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"sync"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/hmz/hmz/sdk"
)

// One agent takes one turn, with a model call and a tool call.
func Example() {
	run, err := sdk.Start(sdk.Config{ID: "fix-the-cart"})
	if err != nil {
		log.Fatal(err)
	}
	defer run.Close()

	actor := run.Agent("actor")
	ctx, turn := actor.Turn(context.Background(), "Make the tests pass.")

	_, call := sdk.Request(ctx, sdk.Model{Name: "claude-sonnet-4-5"})
	call.End(sdk.Response{Text: "Running them.", Tokens: sdk.Tokens{Input: 1000, CacheRead: 20_000, Output: 400}}, nil)

	_, tool := sdk.Tool(ctx, "Bash", `{"command": "go test ./..."}`)
	tool.End("ok", nil)

	turn.End("They pass.", nil)
	fmt.Printf("$%.3f, %.0f output tokens a request\n", actor.Spent().Dollars, actor.Pace(5*time.Minute).Juice)
	// Output: $0.015, 400 output tokens a request
}

// Two agents take turns within a flow, until the run has spent its budget.
func ExampleRun_Flow() {
	run, err := sdk.Start(sdk.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer run.Close()

	ctx, flow := run.Flow(context.Background(), "review")
	defer flow.End("", nil)
	agents := []*sdk.Agent{run.Agent("actor"), run.Agent("reviewer")}
	for i := 0; run.Spent().Dollars < 1; i++ {
		ctx, turn := agents[i%2].Turn(ctx, "Go on.")
		_, call := sdk.Request(ctx, sdk.Model{Name: "claude-sonnet-4-5"})
		call.End(sdk.Response{Tokens: sdk.Tokens{Input: 100_000}}, nil)
		turn.End("", nil)
	}
	fmt.Println(run.Spent().Requests, "requests")
	// Output: 4 requests
}

// A title is asked for on the side, and refused. It shows in hmz stats.
func ExampleSide() {
	run, err := sdk.Start(sdk.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer run.Close()
	ctx, turn := run.Agent("actor").Turn(context.Background(), "Fix the cart.")
	defer turn.End("", nil)

	ctx, title := sdk.Side(ctx, "title")
	_, call := sdk.Request(ctx, sdk.Model{Name: "house-model"})
	call.End(sdk.Response{Tokens: sdk.Tokens{Input: 300, Output: 1}}, nil)
	title.End(sdk.Refused, "empty")
	fmt.Println(run.Spent().UnpricedTokens, "tokens have no price")
	// Output: 301 tokens have no price
}

// What an agent has running shows under it in hmz status.
func ExampleWorkflow() {
	run, err := sdk.Start(sdk.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer run.Close()
	reviewer := run.Agent("reviewer")
	ctx, turn := reviewer.Turn(context.Background(), "Review the change.")
	defer turn.End("Approved.", nil)

	sdk.Todos(ctx, sdk.Todo{Text: "Check each file", Status: sdk.TodoRunning}, sdk.Todo{Text: "Sum up"})
	server := sdk.Shell(ctx, "go run ./cmd/shop")
	defer server.End(context.Canceled)

	ctx, checks := sdk.Workflow(ctx, "Check each file")
	var group sync.WaitGroup
	for _, file := range []string{"cart.go", "tax.go"} {
		group.Go(func() {
			ctx, check := sdk.Subagent(ctx, "check", "Check "+file)
			_, call := sdk.Request(ctx, sdk.Model{Name: "claude-haiku-4-5"})
			call.End(sdk.Response{Tokens: sdk.Tokens{Input: 3000, Output: 200}}, nil)
			check.End("It is sound.", nil)
		})
	}
	group.Wait()
	checks.End(nil)
	fmt.Println(reviewer.Spent().Tokens.Input, "input tokens are billed to the reviewer")
	// Output: 6000 input tokens are billed to the reviewer
}

// The program's own provider makes the spans, and keeps exporting them.
func ExampleConfig_tracerProvider() {
	exported := tracetest.NewInMemoryExporter()
	run, err := sdk.Start(sdk.Config{TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSyncer(exported))})
	if err != nil {
		log.Fatal(err)
	}
	defer run.Close()
	_, turn := run.Agent("actor").Turn(context.Background(), "Fix the cart.")
	turn.End("Fixed.", nil)
	fmt.Println(exported.GetSpans()[0].Name)
	// Output: invoke_agent actor
}

// An agent takes a turn for each hmz send, until hmz stop.
func ExampleAgent_Listen() {
	run, err := sdk.Start(sdk.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer run.Close()
	actor := run.Agent("actor")
	ctx, messages, err := actor.Listen(context.Background())
	if err != nil {
		log.Print("hmz send and hmz stop will not reach the actor: ", err)
	}
	for prompt := "Fix the cart."; ctx.Err() == nil; {
		_, turn := actor.Turn(ctx, prompt)
		turn.End("Done.", nil)
		select {
		case prompt = <-messages:
		case <-ctx.Done():
		}
	}
	fmt.Println(errors.Is(context.Cause(ctx), sdk.ErrStopped))
}
