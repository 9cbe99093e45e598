package launch

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/hmz/hmz/internal/mailbox"
)

// killAfter is how long a stopped command has to end by itself.
const killAfter = 10 * time.Second

// supervise runs a command, and passes on signals and the stops in a box, if any.
// ctx counts only until the command starts.
func supervise(ctx context.Context, command *exec.Cmd, box *mailbox.Box) (Exit, error) {
	signals := make(chan os.Signal, 16)
	for _, s := range passedOn {
		if !signal.Ignored(s) { // The command then ignores it too, as nohup means it to.
			signal.Notify(signals, s)
		}
	}
	defer signal.Stop(signals)
	if err := ctx.Err(); err != nil {
		return Exit{}, err
	}
	child := adopt(command)
	if err := command.Start(); err != nil {
		return Exit{}, err
	}
	running, ended := context.WithCancel(context.Background())
	go func() {
		defer ended()
		_ = command.Wait() // Its state tells.
	}()
	served := make(chan struct{})
	go func() {
		defer close(served)
		if box != nil {
			box.Serve(running, func(l mailbox.Letter) error { return stop(running, child, l) })
		}
	}()
	for {
		select {
		case s := <-signals:
			child.pass(s)
		case <-running.Done():
			<-served
			if status, ok := command.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				return Exit{128 + int(status.Signal()), status.Signal()}, nil
			}
			return Exit{Code: command.ProcessState.ExitCode()}, nil
		}
	}
}

func stop(running context.Context, child process, l mailbox.Letter) error {
	if l.Verb != mailbox.Stop {
		return errors.New("its command takes no messages")
	}
	for _, s := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if running.Err() != nil {
			return nil // Its id may be another's by now.
		}
		child.end(s)
		select {
		case <-running.Done():
			return nil
		case <-time.After(killAfter):
		}
	}
	return errors.New("its command did not end, even when killed")
}
