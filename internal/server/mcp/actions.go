package mcp

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/control"
)

// grace is how long the owner has to keep an agent that another wants stopped.
const grace = 15 * time.Second

type recipients struct {
	Sessions []string `json:"sessions" jsonschema:"Their ids, from fleet_list."`
}

// reach finds the named sessions, and a fleet that acts in the caller's name.
func (c Config) reach(ctx context.Context, r recipients, isStop bool) (*control.Fleet, []control.Target, error) {
	selection := api.Selection{Sessions: r.Sessions}.Trimmed()
	if len(selection.Sessions) == 0 || len(selection.Sessions) > maxLimit {
		return nil, nil, fmt.Errorf("name from 1 to %d sessions", maxLimit)
	}
	roster, err := c.Service.Members(ctx, selection)
	if err != nil {
		return nil, nil, err
	}
	named := map[string]bool{}
	for _, member := range roster.Members {
		named[member.Session] = true
	}
	if len(named) > len(selection.Sessions) {
		return nil, nil, errors.New("an id fits several sessions: give it whole")
	}

	fleet := *c.Fleet
	fleet.By = "an agent, through hmz mcp"
	if session, cli := c.Caller(); session != "" {
		fleet.By = cli + " session " + session
	}
	var choice control.Choice
	if isStop {
		choice = choice.ForStop(roster.Members)
	}
	targets, err := fleet.Choose(roster.Members, choice)
	return &fleet, targets, err
}

func (c Config) send(ctx context.Context, in struct {
	recipients
	Text string `json:"text"`
}) (any, error) {
	fleet, targets, err := c.reach(ctx, in.recipients, false)
	if err != nil {
		return nil, err
	}
	return fleet.Send(ctx, targets, in.Text)
}

func (c Config) stop(ctx context.Context, in struct {
	recipients
	Reason string `json:"reason" jsonschema:"Shown to them and to their owner."`
}) (any, error) {
	fleet, targets, err := c.reach(ctx, in.recipients, true)
	if err != nil {
		return nil, err
	}
	return fleet.Stop(ctx, targets, control.StopOptions{
		Reason:      in.Reason,
		Grace:       grace,
		MaxFailures: control.DefaultMaxFailures,
	})
}
