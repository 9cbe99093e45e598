package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hmz/hmz/internal/config"
)

// The groups of commands in the help.
const (
	groupRead   = "read"
	groupRecord = "record"
	groupAct    = "act"
	groupTeam   = "team"
)

// newRoot also returns a flag that is set once the command line has been accepted.
func newRoot() (root *cobra.Command, began *bool) {
	began = new(bool)
	root = &cobra.Command{
		Use:   "hmz",
		Short: "One account of a multi-agent coding run",
		Long: "hmz turns agents' telemetry and transcripts into one account of a run: who is working,\n" +
			"who handed to whom, what it costs, and where the time went. Try: hmz demo",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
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
		&cobra.Group{ID: groupAct, Title: "Act:"},
		&cobra.Group{ID: groupTeam, Title: "Work with a team:"})
	root.AddCommand(
		statusCommand(),
		runsCommand(),
		costCommand(),
		quotaCommand(),
		pricesCommand(),
		statsCommand(),
		explainCommand(),
		sessionsCommand(),
		showCommand(),
		searchCommand(),
		toolsCommand(),
		diffCommand(),
		collectCommand(),
		traceCommand(),
		statuslineCommand(),
		serveCommand(),
		runCommand(),
		setupCommand(),
		serviceCommand(),
		doctorCommand(),
		hookCommand(),
		importCommand(),
		copyCommand(),
		demoCommand(),
		sendCommand(),
		stopCommand(),
		keepCommand(),
		jumpCommand(),
		mcpCommand(),
		loginCommand(),
		logoutCommand(),
		syncCommand(),
		withdrawCommand(),
		teamCommand(),
		tokenCommand(),
		pruneCommand(),
		backupCommand(),
		versionCommand(),
	)
	refuseRepeats(root)
	return root, began
}

// addHomeFlag is for a command that a CLI starts, perhaps without the user's variables.
func addHomeFlag(cmd *cobra.Command) {
	cmd.Flags().String("home", "", "the data `FOLDER`, unless HMZ_HOME names one")
}

func addTeamFlag(cmd *cobra.Command) {
	cmd.Flags().Bool("team", false, "ask the team's server, which hmz login has named")
}

// loadSettings reads the settings, with the command's flags on top.
func loadSettings(cmd *cobra.Command) (*config.Settings, error) {
	if home := cmd.Flag("home"); home != nil && home.Changed && os.Getenv("HMZ_HOME") == "" {
		if err := os.Setenv("HMZ_HOME", home.Value.String()); err != nil { // For the processes that it starts too.
			return nil, err
		}
	}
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
	if given["team"] == "true" && given["server"] != "" {
		return nil, usageError{errors.New("choose either --team or --server")}
	}
	given[config.AskTeam] = given["team"]
	delete(given, "team") // The setting of that name is a URL.
	return config.Load(config.Environment{Getenv: os.Getenv, Here: here, Host: host}, given)
}
