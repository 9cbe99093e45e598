package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/doctor"
	"github.com/hmz/hmz/internal/hook"
	"github.com/hmz/hmz/internal/receiver"
	"github.com/hmz/hmz/internal/server"
	"github.com/hmz/hmz/internal/setup"
	"github.com/hmz/hmz/internal/terminal"
)

func init() {
	commands = append(commands, setupCommand, doctorCommand, hookCommand)
	services = append(services, func(s *server.Server, ingestOnly bool) error {
		if !ingestOnly {
			server.Offer(s, doctor.Arrivals)
		}
		return nil
	})
}

func setupCommand() *cobra.Command {
	var undo, dryRun bool
	cmd := &cobra.Command{
		Use:     "setup claude|codex|gemini",
		Short:   "Point a CLI at hmz for good, in its own settings",
		GroupID: groupRecord, ValidArgs: []string{"claude", "codex", "gemini"}, Args: cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := settings(cmd)
			if err != nil {
				return err
			}
			cli := setup.CLIs[slices.IndexFunc(setup.CLIs, func(c *setup.CLI) bool { return c.Name == args[0] })]
			if undo {
				change, err := cli.Undo(s)
				if err != nil {
					return err
				}
				return makeChange(change, dryRun, "has nothing of hmz setup's to undo")
			}
			return connect(cmd, cli, s, dryRun)
		},
	}
	cmd.Flags().BoolVar(&undo, "undo", false, "take hmz out of the settings again")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the change, and do not make it")
	return cmd
}

func connect(cmd *cobra.Command, cli *setup.CLI, s *config.Settings, dryRun bool) error {
	endpoint, waiting, err := receiver.Lasting(cmd.Context(), s)
	if err != nil {
		return err
	}
	program, err := setup.Program()
	if err != nil {
		return err
	}
	change, err := cli.Connect(setup.Wiring{Settings: s, Endpoint: endpoint, Program: program})
	if err == nil {
		err = makeChange(change, dryRun, "is already set up")
	}
	if err != nil || dryRun {
		return err
	}
	fmt.Printf("New sessions of %s report to %s. hmz doctor checks it; hmz setup %s --undo takes it back.\n", cli.Title, endpoint, cli.Name)
	if waiting {
		fmt.Fprintln(os.Stderr, "hmz: nothing listens there yet: start hmz serve")
	} else if err := doctor.Probe(cmd.Context(), endpoint, s.Token); err != nil {
		fmt.Fprintln(os.Stderr, "warning:", terminal.Clean(err.Error()))
	}
	if cli.Name == "claude" && strings.Contains(program, "go-build") {
		fmt.Fprintln(os.Stderr, "warning: the hooks call a program that go run made, and that Go will delete: install hmz, and run this again")
	}
	return nil
}

func makeChange(change *setup.Change, dryRun bool, unchanged string) error {
	path := terminal.Clean(change.Path)
	if change.IsEmpty() {
		fmt.Println(path, unchanged+".")
	} else {
		fmt.Println(path + ":")
		for _, line := range change.Lines() {
			fmt.Println(terminal.Clean(line))
		}
	}
	if dryRun {
		fmt.Println("Nothing was changed.")
		return nil
	}
	err := change.Make()
	if err == nil && change.Backup != "" && !change.IsEmpty() {
		fmt.Println("The file as it was without hmz is kept as", terminal.Clean(change.Backup)+".")
	}
	return err
}

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Say what is configured, what has arrived and what is missing",
		GroupID: groupRecord, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := settings(cmd)
			if err != nil {
				return err
			}
			report := doctor.Examine(cmd.Context(), s)
			if err := show(cmd, report, doctor.Print); err != nil || report.Problems == 0 {
				return err
			}
			return exitCode(1)
		},
	}
	cmd.Flags().Bool("json", false, "print JSON")
	return cmd
}

func hookCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "hook claude",
		Short:  "What Claude Code's hooks call, once hmz run or hmz setup has added them",
		Hidden: true, ValidArgs: []string{"claude", "record"}, Args: cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := settings(cmd)
			if err != nil {
				return err
			}
			if args[0] == "record" {
				return hook.Record(cmd.Context(), s, os.Stdin)
			}
			self, err := os.Executable()
			if err != nil {
				return err
			}
			return hook.Serve(s, os.Stdin, os.Stdout, []string{self, "hook", "record"})
		},
	}
}
