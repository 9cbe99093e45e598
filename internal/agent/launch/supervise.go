package launch

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/hmz/hmz/internal/control/mailbox"
)

// killAfter is how long a stopped command has to end by itself.
const killAfter = 10 * time.Second

// supervise runs a command to its end. It forwards signals to it, and stops it if a message in
// inbox says so. inbox may be nil. ctx counts only until the command starts.
func supervise(ctx context.Context, command *exec.Cmd, inbox *mailbox.Mailbox, started func()) (Exit, error) {
	signals := make(chan os.Signal, 16)
	for _, s := range forwardedSignals {
		if !signal.Ignored(s) { // The command then ignores it too, as nohup means it to.
			signal.Notify(signals, s)
		}
	}
	defer signal.Stop(signals)

	if err := ctx.Err(); err != nil {
		return Exit{}, err
	}
	own := newChild(command)
	if err := command.Start(); err != nil {
		return Exit{}, err
	}

	started()
	stopReaping := own.reapOrphans()
	defer stopReaping()
	var stopped string
	running, ended := context.WithCancel(context.Background())
	go func() {
		defer ended()
		_ = command.Wait() // Its ProcessState says how it ended.
	}()
	served := make(chan struct{})
	go func() {
		defer close(served)
		if inbox != nil {
			inbox.Serve(running, func(message mailbox.Message) error {
				if message.Action != mailbox.Stop {
					return errors.New("its command takes no messages")
				}
				stopped = message.Text
				return stop(running, own)
			})
		}
	}()

	for {
		select {
		case s := <-signals:
			own.forward(s)
		case <-running.Done():
			<-served
			if status, ok := command.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				return Exit{Code: 128 + int(status.Signal()), Signal: status.Signal(), Stopped: stopped}, nil
			}
			return Exit{Code: command.ProcessState.ExitCode(), Stopped: stopped}, nil
		}
	}
}

// stop returns once the command and all that it started have ended, also those that outlive it.
func stop(running context.Context, own *child) error {
	own.signalAll(syscall.SIGTERM)
	began := time.Now()
	for running.Err() == nil || own.hasSurvivors() {
		switch waited := time.Since(began); {
		case waited > 2*killAfter:
			return errors.New("its command did not end, even when killed")
		case waited > killAfter:
			own.signalAll(syscall.SIGKILL) // Again each time, for what was started meanwhile.
		}
		time.Sleep(mailbox.Poll / 2)
	}
	return nil
}
