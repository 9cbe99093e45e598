package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/cmd/hmz/internal/demo"
	"github.com/hmz/hmz/internal/app"
	"github.com/hmz/hmz/internal/server"
	"github.com/hmz/hmz/internal/ui/text"
)

func init() { commands = append(commands, demoCommand) }

func demoCommand() *cobra.Command {
	var output string
	var keep bool
	cmd := &cobra.Command{
		Use:     "demo",
		Short:   "Watch a simulated team of three agents, and write its trace",
		GroupID: groupRecord, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if output == "-" {
				return usageError{errors.New("--output needs a file, since the status goes to stdout")}
			}
			here, hereErr := os.Getwd()
			host, hostErr := os.Hostname()
			if err := errors.Join(hereErr, hostErr); err != nil {
				return err
			}
			a, discard, err := demo.Scratch(cmd.Context(), here, host)
			if err != nil {
				return err
			}
			for _, equip := range equipment {
				equip(a)
			}
			err = serveDemo(cmd.Context(), a, output, keep)
			if errors.Is(err, syscall.EPIPE) {
				err = nil
			}
			return errors.Join(err, discard())
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write or replace `FILE`: Chrome JSON if it ends in .json, else Perfetto")
	cmd.Flags().BoolVar(&keep, "keep", false, "then keep the team working in real time, and its page up, until Ctrl-C")
	return cmd
}

func serveDemo(ctx context.Context, a *app.App, output string, keep bool) error {
	s, err := server.Listen(a, slog.New(slog.DiscardHandler), "127.0.0.1:0", "")
	if err != nil {
		return err
	}
	s.OfferReadings()
	for _, add := range services {
		err = errors.Join(err, add(s, false))
	}
	stop := s.Start()
	if err == nil {
		err = showDemo(ctx, s, output, keep)
	}
	return errors.Join(err, stop())
}

func showDemo(ctx context.Context, s *server.Server, output string, keep bool) error {
	a := s.App
	key, err := s.Key()
	if err != nil {
		return err
	}
	to := demo.Server{Endpoint: s.URL, Token: key}
	if err := demo.Watch(ctx, a, to, os.Stdout); err != nil {
		return err
	}
	q := url.Values{"run": {demo.RunID}}
	status, err := app.Status.Read(ctx, a, q)
	if err != nil {
		return err
	}
	collected, err := a.Collect(ctx, q, output)
	if err != nil {
		return err
	}
	signal.Ignore(syscall.SIGPIPE) // So that the store is deleted after hmz demo | head.
	fmt.Print(demo.Banner, "\n\n")
	if err := text.Status(os.Stdout, status); err != nil {
		return err
	}
	fmt.Println()
	if err := printCollected(os.Stdout, collected); err != nil {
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
	return demo.Continue(ctx, to)
}
