package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/hmz/hmz/internal/agent/gateway"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/app"
	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/control"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/server"
	"github.com/hmz/hmz/internal/ui/text"
	"github.com/hmz/hmz/internal/view"
)

func init() {
	commands = append(commands, sendCommand, stopCommand, keepCommand)
	services = append(services, offerControl)
}

var roster = app.Reading[control.Roster]{Name: "members", Make: func(_ context.Context, _ *app.App, v *view.Result, _ url.Values) (*control.Roster, error) {
	return &control.Roster{About: report.Describe(v), Members: control.Members(v)}, nil
}}

func offerControl(s *server.Server, ingestOnly bool) error {
	if ingestOnly {
		return nil
	}
	server.Offer(s, roster)
	folder := s.App.Settings.Home
	control.New(folder, s.App.Collector.Record).Register(s.Mux, func(r *http.Request) (*view.Result, error) {
		return s.App.View(r.Context(), control.Exactly(server.Parameters(r)), app.Newest)
	})
	if _, err := datadir.Secret(folder); err != nil {
		s.Log.Warn("the page cannot send or stop", "error", err)
	} else {
		s.Log.Info("to send or stop from the page, give it the secret in", "file", datadir.SecretFile(folder))
	}
	return nil
}

// fleetOf reaches this machine's agents, and records in the App's store or server.
func fleetOf(a *app.App) (*control.Fleet, error) {
	s := a.Settings
	if a.Remote == nil {
		return control.New(s.Home, a.Collector.Record), nil
	}
	endpoint, err := gateway.Named(s)
	return control.Reporting(s.Home, endpoint, s.Token, s.Content != "none"), err
}

// acting runs an action on the selected agents, and prints its report.
func acting(cmd *cobra.Command, args []string, act func(*control.Fleet, []control.Target) (*control.Report, error)) error {
	return withSelection(cmd, args, func(a *app.App, q url.Values) error {
		found, err := roster.Read(cmd.Context(), a, control.Exactly(q))
		if err != nil {
			return err
		}
		remark(found)
		if len(found.Members) == 0 {
			return errors.New("the selection has no agents: choose with WORKSPACE, --run or --active")
		}
		fleet, err := fleetOf(a)
		if err != nil {
			return err
		}
		targets, err := fleet.Targets(found.Members, q["agent"]...)
		if err != nil {
			return err
		}
		report, err := act(fleet, targets)
		if err != nil {
			return err
		}
		if err := show(cmd, report, printReport); err != nil || report.Count(control.Failed)+report.Count(control.Skipped) == 0 {
			return err
		}
		return exitCode(1)
	})
}

func printReport(w io.Writer, r *control.Report) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, result := range r.Results {
		fmt.Fprintf(table, "%s\t%.8s\t%s\t%s\n", text.Clean(result.Agent), text.Clean(result.Session), result.Outcome, text.Clean(result.Detail))
	}
	fmt.Fprintln(table, r.Summary)
	return table.Flush()
}

func sendCommand() *cobra.Command {
	cmd := selecting(&cobra.Command{
		Use:     "send [WORKSPACE] MESSAGE",
		Short:   "Give one message to the selected agents; - reads it from stdin",
		Example: `  hmz send --agent builder "Leave the tests alone."`,
		GroupID: groupAct,
		RunE: func(cmd *cobra.Command, args []string) error {
			args, text := args[:len(args)-1], args[len(args)-1]
			if text == "-" {
				read, err := io.ReadAll(io.LimitReader(os.Stdin, control.MaxText+1))
				text = strings.TrimPrefix(string(read), "\uFEFF")
				if err != nil {
					return err
				}
			}
			if err := control.CheckText(text); err != nil {
				return usageError{err}
			}
			return acting(cmd, args, func(fleet *control.Fleet, targets []control.Target) (*control.Report, error) {
				return fleet.Send(cmd.Context(), targets, strings.TrimSpace(text))
			})
		},
	})
	cmd.Args = cobra.RangeArgs(1, 2)
	return cmd
}

func stopCommand() *cobra.Command {
	var options control.StopOptions
	var yes bool
	cmd := selecting(&cobra.Command{
		Use:     "stop [WORKSPACE]",
		Short:   "Stop the selected agents, after asking",
		GroupID: groupAct,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := options.Check(); err != nil {
				return usageError{err}
			}
			return acting(cmd, args, func(fleet *control.Fleet, targets []control.Target) (*control.Report, error) {
				targets = control.Running(targets)
				if len(targets) == 0 {
					fmt.Fprintln(os.Stderr, "hmz: no selected agent is running")
				} else if err := confirmStop(cmd.Context(), targets, yes); err != nil {
					return nil, err
				} else if options.Grace > 0 {
					fmt.Fprintf(os.Stderr, "Stopping in %s. hmz keep --agent NAME spares one, and Ctrl-C all.\n", options.Grace)
				}
				return fleet.Stop(cmd.Context(), targets, options)
			})
		},
	})
	flags := cmd.Flags()
	flags.BoolVarP(&yes, "yes", "y", false, "do not ask")
	flags.StringVar(&options.Reason, "reason", "", "`TEXT` for the agents and the timeline")
	flags.DurationVar(&options.Grace, "grace", 0, "wait this `LENGTH`, such as 15s, in which hmz keep spares an agent")
	flags.IntVar(&options.Batch, "batch", 0, "stop `N` at a time (default all at once)")
	flags.IntVar(&options.MaxFailures, "max-failures", control.DefaultMaxFailures, "give up once more than this `PERCENT` of a batch has failed")
	return cmd
}

func confirmStop(ctx context.Context, targets []control.Target, yes bool) error {
	if yes {
		return nil
	}
	for _, t := range targets {
		fmt.Fprintln(os.Stderr, text.Clean(strings.TrimRight(fmt.Sprintf("  %s  %.8s  %s", t.Agent, t.Session, t.Run), " ")))
	}
	agents := format.Count(len(targets), "agent")
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return usageError{fmt.Errorf("there is no terminal to ask at: add --yes to stop %s", agents)}
	}
	fmt.Fprintf(os.Stderr, "Stop %s? [y/N] ", agents)
	answered := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // No answer is a no.
		answered <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
	case answer := <-answered:
		if slices.Contains([]string{"y", "yes"}, answer) {
			return nil
		}
	}
	return errors.New("nothing was stopped")
}

func keepCommand() *cobra.Command {
	return selecting(&cobra.Command{
		Use:     "keep [WORKSPACE]",
		Short:   "Spare the selected agents from a stop that is in its grace period",
		GroupID: groupAct,
		RunE: func(cmd *cobra.Command, args []string) error {
			return acting(cmd, args, func(fleet *control.Fleet, targets []control.Target) (*control.Report, error) {
				if report := fleet.Keep(targets); len(report.Results) > 0 {
					return report, nil
				}
				return nil, errors.New("no selected agent is in a grace period")
			})
		},
	})
}
