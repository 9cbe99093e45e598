// Package mcp lets an agent ask about its siblings and about past work, over the Model Context Protocol.
package mcp

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/control"
)

// Config is what a server is made of.
type Config struct {
	Service api.Service
	Version string
	Project string // What is asked about unless a call names another.
	// Fleet, if set, lets the agent send to others and stop them.
	Fleet *control.Fleet
	// Caller tells which session is asking, and its CLI. Both are empty if that is not known.
	Caller func() (session, cli string)
}

const instructions = `hmz records the coding agents of this machine. Use it to see what other agents are doing now, ` +
	`to search and read past sessions, and to check costs and plan limits. Tools cover your own project unless you name another.`

// NewServer makes a server with all the tools that the configuration allows.
func NewServer(c Config) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "hmz", Version: c.Version}, &sdk.ServerOptions{Instructions: instructions})
	addReading(server, "fleet_list", "List the live sessions: what each is doing or waiting for, and where.", c.fleetList)
	addReading(server, "status", "The state, totals, handovers and alerts of a run, a session, or the project's latest work.", c.status)
	addReading(server, "sessions", "List past and present sessions, the latest first, with the files and commits that each made.", c.sessions)
	addReading(server, "search", "Find a text in past conversations, the latest first.", c.search)
	addReading(server, "show", "Read one turn of a session: its prompt, answers, tool calls and results.", c.show)
	addReading(server, "cost", "Tokens and dollars at list prices, divided as you choose.", c.cost)
	addReading(server, "explain", "Where the time and money of a run or a session went, and any loops or stalls.", c.explain)
	addReading(server, "quota", "How much of each plan's limits is used, when they reset, and who is estimated to have used them.", c.quota)
	if c.Fleet != nil {
		addTool(server, &sdk.Tool{Name: "fleet_send", Description: "Send other sessions a message. They are told that it is from you."}, c.send)
		addTool(server, &sdk.Tool{Name: "fleet_stop", Description: "Stop other sessions. Their owner first has 15 seconds to keep them."}, c.stop)
	}
	return server
}

// Serve answers on stdin and stdout until the client leaves.
func Serve(ctx context.Context, c Config) error { return NewServer(c).Run(ctx, &sdk.StdioTransport{}) }

// A tool answers with anything that is JSON.
type tool[Arguments any] = func(context.Context, Arguments) (any, error)

func addReading[Arguments any](server *sdk.Server, name, description string, answer tool[Arguments]) {
	hints := &sdk.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)}
	addTool(server, &sdk.Tool{Name: name, Description: description, Annotations: hints}, answer)
}

func addTool[Arguments any](server *sdk.Server, about *sdk.Tool, answer tool[Arguments]) {
	sdk.AddTool(server, about, func(ctx context.Context, _ *sdk.CallToolRequest, arguments Arguments) (*sdk.CallToolResult, any, error) {
		result, err := answer(ctx, arguments)
		if err != nil { // It may quote the names and titles of other agents.
			result = map[string]string{"error": err.Error()}
		}
		text, encodeErr := asData(result)
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}, IsError: err != nil}, nil, encodeErr
	})
}
