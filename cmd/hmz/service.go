package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/agent/autostart"
	"github.com/hmz/hmz/internal/agent/service"
	"github.com/hmz/hmz/internal/agent/setup"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/ui/text"
)

func serviceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "service",
		Short:   "Keep hmz serve running, so that all history is kept",
		Example: "  hmz service install",
		Args:    cobra.NoArgs,
		RunE:    withService(printServiceStatus),
	}
	cmd.AddCommand(
		serviceAction("install", "Start it now, and at each login", installService),
		serviceAction("uninstall", "End it, and take it away", uninstallService),
		serviceAction("status", "Say whether it is installed and runs", printServiceStatus),
		&cobra.Command{
			Use:    "start FILE",
			Short:  "What Windows calls at logon",
			Hidden: true,
			Args:   cobra.ExactArgs(1),
			RunE:   startService,
		},
	)
	return cmd
}

func withService(do func(context.Context, *config.Settings, *service.Service) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		s, err := loadSettings(cmd)
		if err != nil {
			return err
		}
		program, err := setup.Program()
		if err != nil {
			return err
		}
		own, err := service.New(runtime.GOOS, s, program)
		if err != nil {
			return err
		}
		return do(cmd.Context(), s, own)
	}
}

// serviceStartTimeout is how long install waits to see the server answer.
const serviceStartTimeout = 5 * time.Second

func installService(ctx context.Context, s *config.Settings, own *service.Service) error {
	if err := os.MkdirAll(s.Home, 0o700); err != nil {
		return err
	}
	if err := own.Install(ctx); err != nil {
		return fmt.Errorf("%s does not take the service; each session of a CLI that is set up still starts a server\n%w", own.Manager, err)
	}
	fmt.Println(text.Clean(fmt.Sprintf("Installed %s. %s", own.Path, own.Advice)))
	for began := time.Now(); time.Since(began) < serviceStartTimeout; time.Sleep(100 * time.Millisecond) {
		if address := datadir.Running(ctx, s.Home); address != "" {
			fmt.Println("The page is at", address)
			return nil
		}
	}
	printWarning("its server does not answer yet: see hmz service status")
	return nil
}

func uninstallService(ctx context.Context, s *config.Settings, own *service.Service) error {
	if !own.IsInstalled() {
		fmt.Println("The service is not installed.")
		return nil
	}
	if err := own.Uninstall(ctx); err != nil {
		return err
	}
	autostart.Revoke(s.Home)
	fmt.Println(text.Clean("Removed " + own.Path + ". What is recorded stays."))
	return nil
}

func printServiceStatus(ctx context.Context, s *config.Settings, own *service.Service) error {
	isActive := own.IsInstalled() && own.IsActive(ctx)
	switch {
	case isActive:
		fmt.Println(text.Clean(fmt.Sprintf("The service is installed as %s, and %s has it active.", own.Path, own.Manager)))
	case own.IsInstalled():
		fmt.Println(text.Clean(fmt.Sprintf("The service is installed as %s, but is not active. %s", own.Path, own.Advice)))
	default:
		fmt.Println("The service is not installed: hmz service install")
	}

	address := datadir.Running(ctx, s.Home)
	switch {
	case address == "":
		fmt.Println("No server answers.")
	case autostart.IsHeld(s.Home) && !isActive:
		fmt.Println("A server that a session started answers at", address+". It ends when it is idle.")
	default:
		fmt.Println("A server answers at", address+".")
	}
	if !isActive || address == "" {
		return exitCode(1)
	}
	return nil
}

func startService(cmd *cobra.Command, args []string) error {
	if err := service.SetVariables(args[0]); err != nil {
		return err
	}
	s, err := loadSettings(cmd)
	if err != nil {
		return err
	}
	return autostart.Start(s, "--idle", "0")
}

func serviceAction(name, short string, do func(context.Context, *config.Settings, *service.Service) error) *cobra.Command {
	return &cobra.Command{
		Use:     name,
		Short:   short,
		Example: "  hmz service " + name,
		Args:    cobra.NoArgs,
		RunE:    withService(do),
	}
}
