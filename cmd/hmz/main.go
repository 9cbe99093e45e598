// Command hmz traces multi-agent coding runs.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	_ "time/tzdata" // Days are the user's, also where the system has no zones.

	"github.com/hmz/hmz/internal/api"
)

func main() { os.Exit(run()) }

func run() int {
	paceGC()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	root, began := newRoot()
	command, err := root.ExecuteContextC(ctx)
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		return int(code)
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	for line := range strings.Lines(err.Error()) {
		printNote(strings.TrimSpace(line))
	}
	_, misused := errors.AsType[usageError](err)
	if misused || !*began || api.IsUsage(err) {
		fmt.Fprintf(os.Stderr, "See %s --help.\n", command.CommandPath())
		return 2
	}
	return 1
}

// An exitCode ends the program with that code, and with nothing more said.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit status ", int(c)) }

// A usageError is a fault in the command line that only the command could see.
type usageError struct{ error }
