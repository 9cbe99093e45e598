package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
)

// An Exit is how a command ended.
type Exit struct {
	Code    int       // As a shell gives it: 128 and the signal's number, for a signal.
	Signal  os.Signal // Nil unless one ended it.
	Stopped string    // Why hmz stopped it, if it did.
}

// CodeOf is what a shell exits with for a command that cannot be started.
func CodeOf(failure error) int {
	if errors.Is(failure, exec.ErrNotFound) || errors.Is(failure, fs.ErrNotExist) {
		return 127
	}
	return 126
}

func (e Exit) failure() error {
	switch {
	case e.Signal != nil:
		return fmt.Errorf("ended by the signal %q", e.Signal)
	case e.Code != 0:
		return fmt.Errorf("exit status %d", e.Code)
	}
	return nil
}
