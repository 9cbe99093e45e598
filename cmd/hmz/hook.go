package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/agent/autostart"
	"github.com/hmz/hmz/internal/agent/hook"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/config/datadir"
)

func hookCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:    "hook CLI",
		Short:  "What a CLI's hooks call, once hmz run or hmz setup has added them",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		// It never fails, since a CLI may take that for a veto.
		Run: func(cmd *cobra.Command, args []string) {
			if err := runHook(cmd, args[0]); err != nil {
				printNote(err.Error())
			}
		},
	}
	addHomeFlag(cmd)
	cmd.Flags().Bool("record", false, "store the payloads on stdin")
	cmd.Flags().Bool(hook.StartServerFlag, false, "with --record, also start a server if none runs")
	return cmd
}

func runHook(cmd *cobra.Command, name string) error {
	cli := hook.Named(name)
	if cli == nil {
		return fmt.Errorf("hmz has no hooks for %q", name)
	}
	s, err := loadSettings(cmd)
	if err != nil {
		return err
	}
	flags := flagReader{flags: cmd.Flags()}
	if !flags.isOn("record") {
		return cli.Serve(s, os.Stdin, os.Stdout, recorderOf(cmd, cli))
	}

	// A command under hmz run has that to report to.
	mayStart := flags.isOn(hook.StartServerFlag) && s.Autostart && s.Getenv(datadir.GatewayVariable) == ""
	if mayStart && autostart.IsNeeded(cmd.Context(), s.Home) {
		err = autostart.Start(s)
	}
	settings := config.NewReloader(s)
	err = errors.Join(err, hook.Record(cmd.Context(), settings, storeOpener(settings), cli.Name, os.Stdin))
	if !s.Autostart && s.Getenv(datadir.GatewayVariable) == "" && datadir.Running(cmd.Context(), s.Home) == "" {
		sendMeanwhile(cmd.Context(), settings, func(error) {})() // Nothing else will, and nobody is there to be told.
	}
	return err
}

// recorderOf is the command that stores a CLI's payloads, with the settings of this one.
func recorderOf(cmd *cobra.Command, cli *hook.CLI) []string {
	self, _ := os.Executable() // Without it, the command does not start.
	recorder := []string{self, "hook", cli.Name, "--record"}
	if content := cmd.Flag("content"); content.Changed {
		recorder = append(recorder, "--content", content.Value.String())
	}
	return recorder
}
