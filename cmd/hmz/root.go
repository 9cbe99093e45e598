package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hmz/hmz/internal/app"
	"github.com/hmz/hmz/internal/config"
)

// commands are added by the files that define them.
var commands []func() *cobra.Command

// The groups of commands in the help.
const (
	groupRead   = "read"
	groupRecord = "record"
	groupAct    = "act"
)

// newRoot also returns a flag that is set once the command line has been accepted.
func newRoot() (root *cobra.Command, began *bool) {
	began = new(bool)
	root = &cobra.Command{
		Use:   "hmz",
		Short: "One account of a multi-agent coding run",
		Long: "hmz turns agents' telemetry and transcripts into one account of a run: who is working,\n" +
			"who handed to whom, what it costs, and where the time went. Try: hmz demo",
		Version: version(), SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
			*began = err == nil
			return err
		},
	}
	flags := root.PersistentFlags()
	flags.String("store", "", "ClickHouse `DSN`, in place of the embedded store (HMZ_STORE)")
	flags.String("server", "", "`URL` of an hmz server to use, in place of a store (HMZ_SERVER)")
	flags.String("content", "all", "store `all` prompts and tool text, or none (HMZ_CONTENT)")
	root.AddGroup(
		&cobra.Group{ID: groupRead, Title: "Read a run:"},
		&cobra.Group{ID: groupRecord, Title: "Record runs:"},
		&cobra.Group{ID: groupAct, Title: "Act:"})
	for _, command := range commands {
		root.AddCommand(command())
	}
	refuseRepeats(root)
	return root, began
}

// settings loads them with the command's flags on top.
func settings(cmd *cobra.Command) (*config.Settings, error) {
	here, err := os.Getwd()
	if err != nil {
		return nil, fmt.Errorf("cannot tell the working folder: %w", err)
	}
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	given := map[string]string{}
	cmd.Flags().Visit(func(f *pflag.Flag) { given[f.Name] = f.Value.String() })
	return config.Load(config.Environment{Getenv: os.Getenv, Here: here, Host: host}, given)
}

// withStore runs a command on the store itself.
func withStore(cmd *cobra.Command, do func(*app.App) error) error {
	if cmd.Flags().Changed("server") {
		return usageError{fmt.Errorf("%s works on a store, not through --server", strings.TrimSpace(cmd.CommandPath()))}
	}
	s, err := settings(cmd)
	if err != nil {
		return err
	}
	a, err := app.Open(cmd.Context(), s)
	if err != nil {
		return err
	}
	return errors.Join(do(a), a.Close())
}
