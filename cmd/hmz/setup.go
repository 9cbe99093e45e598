package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/agent/doctor"
	"github.com/hmz/hmz/internal/agent/setup"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/team"
	"github.com/hmz/hmz/internal/ui/text"
)

type setupFlags struct {
	undo, dryRun, relayed bool
	setup.Extras
}

func setupCommand() *cobra.Command {
	var f setupFlags
	var names []string
	for _, cli := range setup.CLIs {
		names = append(names, cli.Name)
	}
	cmd := &cobra.Command{
		Use:       "setup [" + strings.Join(names, "|") + "]...",
		Short:     "Connect the installed CLIs, or the named ones, to hmz for good",
		Example:   "  hmz setup --dry-run\n  hmz setup claude --statusline --mcp\n  hmz setup --undo",
		ValidArgs: names,
		Args:      cobra.OnlyValidArgs,
		RunE:      f.run,
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.undo, "undo", false, "take hmz out of the settings again")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show the change, and do not make it")
	flags.BoolVar(&f.relayed, "relay", false, "if the CLI reports to another collector, route that through hmz serve, which passes it on")
	flags.BoolVar(&f.MCP, "mcp", false, "also register hmz mcp, so that agents can see each other")
	flags.BoolVar(&f.AllowControl, "allow-control", false, "with --mcp, also let agents send each other messages and stop each other")
	flags.BoolVar(&f.StatusLine, "statusline", false, "read Claude Code's plan limits through its status line; your own shows as before")
	for _, other := range []string{"relay", "mcp", "allow-control", "statusline"} {
		cmd.MarkFlagsMutuallyExclusive("undo", other)
	}
	return cmd
}

// run goes on after a CLI that fails.
func (f *setupFlags) run(cmd *cobra.Command, names []string) error {
	if f.AllowControl && !f.MCP {
		return usageError{errors.New("--allow-control needs --mcp")}
	}
	s, err := loadSettings(cmd)
	if err != nil {
		return err
	}
	clis := slices.DeleteFunc(slices.Clone(setup.CLIs), func(cli *setup.CLI) bool {
		if len(names) > 0 {
			return !slices.Contains(names, cli.Name)
		}
		return !cli.IsInstalled(s.Environment)
	})
	if len(clis) == 0 {
		return fmt.Errorf("none of %s is installed: name one to set it up all the same", strings.Join(cmd.ValidArgs, ", "))
	}

	for i, cli := range clis {
		if i > 0 {
			fmt.Println()
		}
		if f.undo {
			err = errors.Join(err, f.takeBack(cli, s))
		} else {
			err = errors.Join(err, f.setUp(cmd.Context(), cli, s))
		}
	}
	return err
}

func (f *setupFlags) takeBack(cli *setup.CLI, s *config.Settings) error {
	change, err := cli.Undo(s)
	if err != nil {
		return err
	}
	return makeChange(change, f.dryRun, "has nothing of hmz setup's to undo")
}

func (f *setupFlags) setUp(ctx context.Context, cli *setup.CLI, s *config.Settings) error {
	w, running, err := setup.Lasting(ctx, s)
	if err != nil {
		return err
	}
	w.Extras = f.Extras
	w.Program, err = setup.Program()
	if err != nil {
		return err
	}
	choice := setup.LeaveAlone
	if f.relayed {
		choice = setup.Relay
	}
	change, err := cli.Connect(w, choice)
	if err != nil {
		return err
	}
	if err := makeChange(change, f.dryRun, "is already set up"); err != nil {
		return err
	}

	if strings.Contains(w.Program, "go-build") {
		printWarning("the hooks call a program that go run made, and that Go will delete: install hmz, and run this again")
	}
	if change.Others.Any() && change.Endpoint == "" {
		fmt.Println(text.Clean(cli.LeftAlone(change.Others)))
	}
	if f.dryRun {
		return nil
	}
	reports := "call hmz's hooks"
	if change.Endpoint != "" {
		reports = "report to " + text.Clean(destination(w, change))
	}
	fmt.Printf("New sessions of %s %s. hmz doctor checks it; hmz setup %s --undo takes it back.\n", cli.Title, reports, cli.Name)
	for _, step := range cli.NextSteps(w) {
		fmt.Println(step + ".")
	}
	if change.Endpoint != "" {
		checkServer(ctx, w, running)
	}
	return nil
}

func checkServer(ctx context.Context, w setup.Wiring, running bool) {
	if !running && !w.Autostart {
		printNote("no server of this data folder listens at " + w.Endpoint + " yet: start hmz serve")
	}
	if running {
		if err := doctor.Probe(ctx, w); err != nil {
			printWarning(err.Error())
		}
	}
	if w.NamesServer() {
		printWarning("hmz serve sends the work on only if it has the setting server too: put that in " + w.File())
	}
	for _, to := range team.Destinations(w.Settings) {
		if _, err := team.Hello(ctx, &to, w.Home); err != nil && !errors.Is(err, team.ErrOwnServer) {
			printWarning(err.Error())
		}
	}
}

// destination says where a CLI's telemetry goes once a change is made.
func destination(w setup.Wiring, change *setup.Change) string {
	if change.Endpoint == w.Endpoint {
		return w.Endpoint
	}
	return w.Endpoint + ", which must run to pass it on to " + change.Others.Route.String()
}

func makeChange(change *setup.Change, dryRun bool, unchanged string) error {
	changed := slices.DeleteFunc(change.Files(), (*setup.Change).IsEmpty)
	if len(changed) == 0 {
		fmt.Println(text.Clean(change.Path), unchanged+".")
	}
	for _, file := range changed {
		fmt.Println(text.Clean(file.Path) + ":")
		for _, line := range file.Lines() {
			fmt.Println(text.Clean(line))
		}
	}
	if dryRun {
		fmt.Println("Nothing was changed.")
		return nil
	}
	if err := change.Make(); err != nil {
		return err
	}
	for _, file := range changed {
		if file.Backup != "" {
			fmt.Println("The file as it was without hmz is kept as", text.Clean(file.Backup)+".")
		}
	}
	return nil
}
