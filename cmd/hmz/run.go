package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/agent/launch"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/config"
)

func runCommand() *cobra.Command {
	l := &launch.Launch{Warn: func(err error) { printNote(err.Error()) }}
	var quotaPercent percentFlag
	cmd := &cobra.Command{
		Use:                   "run [--agent NAME] [--run ID] [--role ROLE] -- COMMAND [ARGUMENT...]",
		Short:                 "Run a command as an agent, with its telemetry pointed at hmz",
		Example:               `  hmz run --agent reviewer --run nightly -- claude -p "Review the change."`,
		Args:                  cobra.MinimumNArgs(1),
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			for name, value := range map[string]string{"agent": l.Agent, "run": l.Run} {
				if cmd.Flags().Changed(name) && (isBlank(value) || value == "--") {
					return emptyFlagError(name)
				}
			}
			l.Command = exec.Command(args[0], args[1:]...)
			l.Command.Stdin = os.Stdin
			l.Command.Stdout = os.Stdout
			l.Command.Stderr = os.Stderr
			if store := cmd.Flag("store"); store.Changed { // So that the command's hooks find it too.
				l.Command.Env = append(os.Environ(), "HMZ_STORE="+store.Value.String())
			}
			var exit launch.Exit
			s, err := loadSettings(cmd)
			if quotaPercent > 0 {
				if err == nil {
					err = awaitQuota(cmd.Context(), l, s, float64(quotaPercent))
				}
				if err != nil {
					return err
				}
			}
			if err == nil {
				settings := config.NewReloader(s)
				flush := sendMeanwhile(cmd.Context(), settings, l.Warn)
				exit, err = l.Trace(cmd.Context(), settings, storeOpener(settings))
				flush()
			} else {
				exit, err = l.Untraced(cmd.Context(), err)
			}
			switch {
			case err == nil:
				exit.Mirror()
				return exitCode(exit.Code)
			case errors.Is(err, context.Canceled):
				return err
			}
			l.Warn(err)
			return exitCode(launch.CodeOf(err))
		},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&l.Agent, "agent", "", "the agent's `NAME` (default its role, or else the command's name)")
	flags.StringVar(&l.Run, "run", "", "the `ID` of the run that it belongs to (HMZ_RUN)")
	flags.StringVar(&l.Role, "role", "", "its `ROLE` in the run")
	flags.Var(&quotaPercent, "wait-for-quota", "first wait for the reset of any window of the plan that is at least `PERCENT` used")
	return cmd
}

func awaitQuota(ctx context.Context, l *launch.Launch, s *config.Settings, percent float64) error {
	c, err := connectHere(ctx, s)
	if err != nil {
		return err
	}
	return errors.Join(l.AwaitQuota(ctx, c.service, percent), c.close())
}

// A percentFlag is above 0 and at most 100, with or without its sign.
type percentFlag float64

func (p *percentFlag) Type() string   { return "percent" }
func (p *percentFlag) String() string { return strconv.FormatFloat(float64(*p), 'g', -1, 64) }

func (p *percentFlag) Set(text string) error {
	value, err := report.ParsePercent("it", text)
	if err != nil || value == nil || *value == 0 || *value > 100 {
		return errors.New("it is a percentage above 0 and at most 100, such as 90")
	}
	*p = percentFlag(*value)
	return nil
}
