package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/cmd/hmz/internal/demo"
	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/server"
	"github.com/hmz/hmz/internal/ui/text"
)

func demoCommand() *cobra.Command {
	var output string
	var keep bool
	cmd := &cobra.Command{
		Use:     "demo",
		Short:   "Watch a simulated team of three agents, and write its trace",
		Example: "  hmz demo\n  hmz demo --keep",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if output == "-" {
				return usageError{errors.New("--output needs a file, since the status goes to stdout")}
			}
			folder, err := os.MkdirTemp("", "hmz-demo-")
			if err != nil {
				return err
			}
			err = serveDemo(cmd.Context(), folder, output, keep)
			return errors.Join(err, os.RemoveAll(folder))
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write or replace `FILE`: Chrome JSON if it ends in .json, else Perfetto")
	cmd.Flags().BoolVar(&keep, "keep", false, "then keep the team working in real time, and its page up, until Ctrl-C")
	return cmd
}

// demoSettings know nothing of the user's own settings or transcripts.
func demoSettings(folder string) (*config.Settings, error) {
	here, hereErr := os.Getwd()
	host, hostErr := os.Hostname()
	if err := errors.Join(hereErr, hostErr); err != nil {
		return nil, err
	}
	variables := map[string]string{"HMZ_HOME": folder}
	environment := config.Environment{Getenv: func(name string) string { return variables[name] }, Here: here, Host: host}
	s, err := config.Load(environment, nil)
	if err != nil {
		return nil, err
	}
	s.HTTP = "127.0.0.1:0"
	s.GRPC = ""
	return s, nil
}

// serveDemo runs the demo against a server whose data folder is a throw-away one.
func serveDemo(ctx context.Context, folder, output string, keep bool) error {
	settings, err := demoSettings(folder)
	if err != nil {
		return err
	}
	b, err := openBackend(ctx, config.NewReloader(settings))
	if err != nil {
		return err
	}
	log := slog.New(slog.DiscardHandler)
	s, err := listen(ctx, b, log)
	if err != nil {
		return errors.Join(err, b.store.Close())
	}
	addReaders(s, b, log)

	stop := s.Start()
	err = showDemo(ctx, s, b, output, keep)
	if errors.Is(err, syscall.EPIPE) {
		err = nil
	}
	return errors.Join(err, stop(), b.store.Close())
}

func showDemo(ctx context.Context, s *server.Server, b *backend, output string, keep bool) error {
	service := b.service()
	key, err := s.Key()
	if err != nil {
		return err
	}
	to := demo.Server{Endpoint: s.URL, Token: key}
	if err := demo.Watch(ctx, service, to, os.Stdout); err != nil {
		return err
	}
	selection := api.Selection{Runs: []string{demo.RunID}}
	status, err := service.Status(ctx, selection)
	if err != nil {
		return err
	}
	usersTraces := filepath.Join(datadir.Folder(os.Getenv), tracesFolder)
	summary, err := saveTrace(ctx, service, selection, b.settings.Current(), output, usersTraces)
	if err != nil {
		return err
	}
	signal.Ignore(syscall.SIGPIPE) // So that the store is deleted after hmz demo | head.
	fmt.Print(demo.Banner, "\n\n")
	if err := text.Status(os.Stdout, status); err != nil {
		return err
	}
	fmt.Println()
	if err := printTraceSummary(os.Stdout, summary); err != nil {
		return err
	}
	if !keep {
		fmt.Fprintln(os.Stderr, "Next: hmz status or hmz collect, in a folder where your agents have worked.")
		return nil
	}
	watch := "hmz status --watch --server " + s.URL
	if key != "" {
		watch = "HMZ_TOKEN=" + key + " " + watch
	}
	fmt.Fprintf(os.Stderr, "\nThe team keeps working until Ctrl-C. See it at %s, or with:\n  %s\n", s.Link(key), watch)
	fmt.Fprintf(os.Stderr, "The days before are there too. In the same way, try:\n  hmz %s\n", strings.Join(demo.Tour, "\n  hmz "))
	return demo.Continue(ctx, to)
}
