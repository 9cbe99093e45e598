package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/control"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/ui/text"
)

// actOnAgents runs an action on the selected agents, and prints its report.
func actOnAgents(
	cmd *cobra.Command, args []string, act func(*control.Fleet, []control.Target) (*control.Report, error),
) error {
	return withSelection(cmd, args, func(c *connection, selection api.Selection) error {
		flags := flagReader{flags: cmd.Flags()}
		choice := control.Choice{Agents: selection.Agents, Subagents: flags.list("subagent"), Shells: flags.list("shell")}
		if flags.err != nil {
			return flags.err
		}
		if len(choice.Subagents)+len(choice.Shells) > 0 && !selection.NamesWork() && !selection.All {
			selection.Active = true // An id is enough to tell which is meant.
		}
		found, err := c.members(cmd.Context(), selection.ForAction())
		if err != nil {
			return err
		}
		printRemarks(found)
		if len(found.Members) == 0 {
			return errors.New("the selection has no agents: choose with WORKSPACE, --run or --active")
		}
		fleet := c.fleet()
		if takesParts := cmd.Flag("subagent") != nil; takesParts {
			choice = choice.ForStop(found.Members)
		}
		targets, err := fleet.Choose(found.Members, choice)
		if err != nil {
			return err
		}
		report, err := act(fleet, targets)
		if err != nil {
			return err
		}
		if err := show(cmd, report, printResults); err != nil {
			return err
		}
		if report.Count(control.Failed) > 0 || report.Count(control.Skipped) > 0 {
			return exitCode(1)
		}
		return nil
	})
}

// members also asks the server in the settings if this machine knows of none, since a
// program with the SDK may report straight there.
func (c *connection) members(ctx context.Context, selection api.Selection) (*api.Roster, error) {
	found, err := c.service.Members(ctx, selection)
	isUnknown := errors.Is(err, api.ErrNotFound) || err == nil && len(found.Members) == 0
	if !isUnknown || c.backend == nil || c.settings.Server == "" {
		return found, err
	}
	remote, remoteErr := newClient(c.settings)
	if remoteErr != nil || remote.Ping(ctx) != nil {
		return found, err
	}
	defer remote.Close()
	return remote.Members(ctx, selection)
}

func printResults(w io.Writer, r *control.Report) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, result := range r.Results {
		fmt.Fprintf(table, "%s\t%.8s\t%s\t%s\n",
			text.Clean(result.Name()), text.Clean(result.Session), result.Outcome, text.Clean(result.Detail))
	}
	fmt.Fprintln(table, r.Summary)
	return table.Flush()
}

func sendCommand() *cobra.Command {
	cmd := selectingHere(&cobra.Command{
		Use:     "send [WORKSPACE] MESSAGE",
		Short:   "Give the selected agents a message; - reads it from stdin",
		Example: `  hmz send --agent builder "Leave the tests alone."`,
		RunE: func(cmd *cobra.Command, args []string) error {
			last := len(args) - 1
			message, err := readMessage(args[last])
			if err != nil {
				return err
			}
			if err := control.CheckText(message); err != nil {
				return usageError{err}
			}
			return actOnAgents(cmd, args[:last], func(fleet *control.Fleet, targets []control.Target) (*control.Report, error) {
				send := fleet.Broadcast
				if cmd.Flags().Changed("agent") || cmd.Flags().Changed("session") {
					send = fleet.Send
				}
				return send(cmd.Context(), targets, strings.TrimSpace(message))
			})
		},
	})
	cmd.Args = cobra.RangeArgs(1, 2)
	return cmd
}

// readMessage is the argument itself or, for -, stdin.
func readMessage(argument string) (string, error) {
	if argument != "-" {
		return argument, nil
	}
	message, err := io.ReadAll(io.LimitReader(os.Stdin, control.MaxText+1))
	return strings.TrimPrefix(string(message), "\uFEFF"), err
}

func stopCommand() *cobra.Command {
	var options control.StopOptions
	var yes bool
	cmd := selectingHere(&cobra.Command{
		Use:     "stop [WORKSPACE]",
		Short:   "Stop the selected agents, or one subagent or shell",
		Example: "  hmz stop --run nightly --grace 15s\n  hmz stop --subagent a3f9",
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := options.Check(); err != nil {
				return usageError{err}
			}
			return actOnAgents(cmd, args, func(fleet *control.Fleet, targets []control.Target) (*control.Report, error) {
				targets = control.Running(targets)
				if len(targets) == 0 {
					printNote("no selected agent is running")
					return fleet.Stop(cmd.Context(), nil, options)
				}
				if !yes {
					if err := confirmStop(cmd.Context(), targets); err != nil {
						return nil, err
					}
				}
				if options.Grace > 0 {
					fmt.Fprintf(os.Stderr, "Stopping in %s. hmz keep --agent NAME spares one, and Ctrl-C all.\n", options.Grace)
				}
				return fleet.Stop(cmd.Context(), targets, options)
			})
		},
	})
	flags := withPartFlags(cmd).Flags()
	flags.BoolVarP(&yes, "yes", "y", false, "do not ask")
	flags.StringVar(&options.Reason, "reason", "", "`TEXT` for the agents and the timeline")
	flags.DurationVar(&options.Grace, "grace", 0, "wait this `LENGTH`, such as 15s, in which hmz keep spares an agent")
	flags.IntVar(&options.Batch, "batch", 0, "stop `N` at a time (default all at once)")
	flags.IntVar(&options.MaxFailures, "max-failures", control.DefaultMaxFailures, "give up once more than this `PERCENT` of a batch has failed")
	return cmd
}

func confirmStop(ctx context.Context, targets []control.Target) error {
	for _, t := range targets {
		fmt.Fprintln(os.Stderr, text.Clean(strings.TrimRight(fmt.Sprintf("  %s  %.8s  %s", t.Name(), t.Session, t.Run), " ")))
	}
	agents := format.Count(len(targets), "agent")
	if !isAtTerminal() {
		return usageError{fmt.Errorf("there is no terminal to ask at: add --yes to stop %s", agents)}
	}
	if confirm(ctx, "Stop "+agents+"?") {
		return nil
	}
	return errors.New("nothing was stopped")
}

func keepCommand() *cobra.Command {
	return withPartFlags(selectingHere(&cobra.Command{
		Use:     "keep [WORKSPACE]",
		Short:   "Spare agents from a stop that is in its grace period",
		Example: "  hmz keep --agent reviewer",
		RunE: func(cmd *cobra.Command, args []string) error {
			return actOnAgents(cmd, args, func(fleet *control.Fleet, targets []control.Target) (*control.Report, error) {
				report := fleet.Keep(targets)
				if len(report.Results) == 0 {
					return nil, control.ErrNoneDue
				}
				return report, nil
			})
		},
	}))
}

func withPartFlags(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringArray("subagent", nil, "only the subagent whose `ID` starts so, and not its parent; may be repeated")
	cmd.Flags().StringArray("shell", nil, "only the background shell whose `ID` starts so; may be repeated")
	return cmd
}
