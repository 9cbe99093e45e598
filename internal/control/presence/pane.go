package presence

import (
	"bytes"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/lazy"
)

// A Pane is one of tmux's.
type Pane struct {
	ID     string `json:"id"` // Such as %3.
	Socket string `json:"socket"`
}

var paneID = lazy.Regexp(`^%\d+$`)

// PaneOf is the pane that a process's variables name, or zero.
func PaneOf(getenv func(string) string) Pane {
	socket, _, _ := strings.Cut(getenv("TMUX"), ",")
	if id := getenv("TMUX_PANE"); socket != "" && paneID().MatchString(id) {
		return Pane{ID: id, Socket: socket}
	}
	return Pane{}
}

// PaneOfSession finds the pane of the first of some sessions or launches that is in one.
func PaneOfSession(home string, sessions ...string) (_ Pane, found bool) {
	live := Live(home)
	for _, session := range sessions {
		if i := slices.IndexFunc(live, func(e Entry) bool { return e.Session == session && e.Pane.ID != "" }); i >= 0 {
			return live[i].Pane, true
		}
	}
	return Pane{}, false
}

// Jump is the command that shows the pane. Within the pane's own tmux it returns at once. Anywhere else it
// takes over the terminal, until the user detaches.
func (p Pane) Jump(getenv func(string) string) (command *exec.Cmd, takesTerminal bool) {
	show := "switch-client"
	if socket, _, _ := strings.Cut(getenv("TMUX"), ","); socket != p.Socket {
		show = "attach-session"
	}
	command = exec.Command("tmux", "-S", p.Socket,
		"select-window", "-t", p.ID, ";",
		"select-pane", "-t", p.ID, ";",
		show, "-t", p.ID)
	return command, show == "attach-session"
}

// Run runs a command of Jump's that does not take over the terminal, and fails with what tmux says.
func Run(jump *exec.Cmd) error {
	if said, err := jump.CombinedOutput(); err != nil {
		return fmt.Errorf("tmux: %s: %w", bytes.TrimSpace(said), err)
	}
	return nil
}
