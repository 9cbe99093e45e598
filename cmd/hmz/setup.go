package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/agent/doctor"
	"github.com/hmz/hmz/internal/agent/setup"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/ui/text"
)

func setupCommand() *cobra.Command {
	var undo, dryRun, relayed bool
	cmd := &cobra.Command{
		Use:       "setup claude|codex|gemini",
		Short:     "Point a CLI at hmz for good, in its own settings",
		GroupID:   groupRecord,
		ValidArgs: []string{"claude", "codex", "gemini"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := loadSettings(cmd)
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
			choice := setup.LeaveAlone
			if relayed {
				choice = setup.Relay
			}
			return setUp(cmd.Context(), cli, s, choice, dryRun)
		},
	}
	cmd.Flags().BoolVar(&undo, "undo", false, "take hmz out of the settings again")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the change, and do not make it")
	cmd.Flags().BoolVar(&relayed, "relay", false, "if the CLI reports to another collector, route that through hmz serve, which passes it on")
	cmd.MarkFlagsMutuallyExclusive("undo", "relay")
	return cmd
}

func setUp(ctx context.Context, cli *setup.CLI, s *config.Settings, choice setup.Choice, dryRun bool) error {
	w, running, err := setup.Lasting(ctx, s)
	if err != nil {
		return err
	}
	w.Program, err = setup.Program()
	if err != nil {
		return err
	}
	change, err := cli.Connect(w, choice)
	if err != nil {
		return err
	}
	unchanged := "is already set up"
	if change.Endpoint == "" && cli.Name != "claude" {
		unchanged = "stays as it is"
	}
	if err := makeChange(change, dryRun, unchanged); err != nil {
		return err
	}
	if cli.Name == "claude" && strings.Contains(w.Program, "go-build") {
		fmt.Fprintln(os.Stderr, "warning: the hooks call a program that go run made, and that Go will delete: install hmz, and run this again")
	}
	if change.Endpoint == "" {
		fmt.Println(text.Clean(cli.LeftAlone(change.Others)))
	}
	if change.Endpoint == "" || dryRun {
		return nil
	}
	fmt.Printf("New sessions of %s report to %s. hmz doctor checks it; hmz setup %s --undo takes it back.\n",
		cli.Title, text.Clean(destination(w, change)), cli.Name)
	if !running && strings.HasPrefix(change.Endpoint, w.Local) && change.Endpoint != w.Team {
		fmt.Fprintln(os.Stderr, "hmz: no server of this data folder listens at", w.Local, "yet: start hmz serve")
	}
	if running || w.Team != "" {
		if err := doctor.Probe(ctx, w); err != nil {
			fmt.Fprintln(os.Stderr, "warning:", text.Clean(err.Error()))
		}
	}
	return nil
}

// destination says where a CLI's telemetry goes once a change is made.
func destination(w setup.Wiring, change *setup.Change) string {
	if change.Endpoint == w.Endpoint {
		return w.Endpoint
	}
	onward := slices.DeleteFunc([]string{w.Team, change.Others.Route.String()}, func(name string) bool { return name == "" })
	if change.Others.Dormant {
		onward = []string{w.Team}
	}
	return w.Local + ", which must run to pass it on to " + strings.Join(onward, " and ")
}

func makeChange(change *setup.Change, dryRun bool, unchanged string) error {
	path := text.Clean(change.Path)
	if change.IsEmpty() {
		fmt.Println(path, unchanged+".")
	} else {
		fmt.Println(path + ":")
		for _, line := range change.Lines() {
			fmt.Println(text.Clean(line))
		}
	}
	if dryRun {
		fmt.Println("Nothing was changed.")
		return nil
	}
	err := change.Make()
	if err == nil && change.Backup != "" && !change.IsEmpty() {
		fmt.Println("The file as it was without hmz is kept as", text.Clean(change.Backup)+".")
	}
	return err
}
