package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/progress"
	"github.com/hmz/hmz/internal/ui/text"
)

// A job is a group of commands in the help.
type job struct {
	title    string
	commands []*cobra.Command
}

func jobs() []job {
	return []job{
		{"See who is working, and who needs you:", []*cobra.Command{
			statusCommand(), jumpCommand(), quotaCommand(), statuslineCommand(),
		}},
		{"See what it cost, and why:", []*cobra.Command{
			costCommand(), explainCommand(), diffCommand(), toolsCommand(), statsCommand(), pricesCommand(),
		}},
		{"Look back:", []*cobra.Command{runsCommand(), sessionsCommand(), searchCommand(), showCommand(), collectCommand()}},
		{"Steer agents:", []*cobra.Command{sendCommand(), stopCommand(), keepCommand(), mcpCommand()}},
		{"Connect agents:", []*cobra.Command{
			setupCommand(), runCommand(), serveCommand(), serviceCommand(), doctorCommand(), demoCommand(),
		}},
		{"Work with a team:", []*cobra.Command{
			loginCommand(), teamCommand(), syncCommand(), withdrawCommand(), logoutCommand(), tokenCommand(),
		}},
		{"Look after the store:", []*cobra.Command{importCommand(), pruneCommand(), backupCommand(), copyCommand()}},
	}
}

// newRoot also returns a flag that is set once the command line has been accepted.
func newRoot() (root *cobra.Command, began *bool) {
	began = new(bool)
	root = &cobra.Command{
		Use:   "hmz",
		Short: "One account of a multi-agent coding run",
		Long: "hmz turns agents' telemetry and transcripts into one account of their work:\n" +
			"who is working, what it costs, and where the time went.\n" +
			"With no command, it shows an overview.",
		Example:       "  hmz\n  hmz status --watch\n  hmz demo",
		RunE:          showOverview,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
			*began = err == nil
			if showsProgress(cmd) {
				cmd.SetContext(progress.With(cmd.Context(), text.ProgressMeter(os.Stderr, time.Now)))
			}
			return err
		},
	}
	flags := root.PersistentFlags()
	flags.String("store", "", "ClickHouse `DSN`, in place of the embedded store (HMZ_STORE)")
	flags.String("server", "", "`URL` of an hmz server to use, in place of a store (HMZ_SERVER)")
	flags.String("content", "all", "store `all` prompts and tool text, or none (HMZ_CONTENT)")
	cobra.EnableCommandSorting = false
	for _, job := range jobs() {
		root.AddGroup(&cobra.Group{ID: job.title, Title: job.title})
		for _, cmd := range job.commands {
			cmd.GroupID = job.title
			root.AddCommand(cmd)
		}
	}
	root.AddCommand(versionCommand(), traceCommand(), hookCommand())
	wrapFlagsInHelp(root)
	refuseRepeats(root)
	return root, began
}

// showsProgress is false for a command that goes on, or whose terminal is another program's.
func showsProgress(cmd *cobra.Command) bool {
	isWatching, _ := cmd.Flags().GetBool("watch")
	goesOn := isWatching || slices.Contains([]string{"serve", "run", "demo", "mcp", "hook", "statusline"}, cmd.Name())
	return !goesOn && text.CanRedraw(os.Stderr)
}

// wrapFlagsInHelp fits the descriptions of flags to the terminal.
func wrapFlagsInHelp(root *cobra.Command) {
	cobra.AddTemplateFunc("fitted", func(flags *pflag.FlagSet) string {
		return flags.FlagUsagesWrapped(text.ScreenOf(os.Stdout).Width)
	})
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), "Flags.FlagUsages", "Flags | fitted"))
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
