// Package setup knows how each agent's CLI is pointed at hmz: for one command, by
// variables and flags, and for good, by its settings file. It takes no telemetry
// from another collector, and gives none of them text that it did not get before.
package setup

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/hmz/hmz/internal/agent/gateway"
	"github.com/hmz/hmz/internal/api/client"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/peer"
)

// Wiring is what an agent needs to know to report.
type Wiring struct {
	*config.Settings
	Endpoint string // The URL of this data folder's server.
	Bearer   string // The token or key that the endpoint needs, if any.
	Program  string // The path of hmz, for the hooks.
	System   string // As runtime.GOOS, which is what empty means.
	Extras
	// IsHmz tells hmz's own addresses from those of other collectors.
	IsHmz func(address string) bool
	// Root is put before the paths of an administrator's settings. It is empty for this system's.
	Root string

	claudeFlagSettings string // The value of the command's own --settings.
}

// Lasting returns the wiring to write into an agent's settings, as opposed to that of one command.
// It also reports whether this data folder's server is running.
func Lasting(ctx context.Context, s *config.Settings) (w Wiring, running bool, err error) {
	w = Wiring{Settings: s, Bearer: s.Token, IsHmz: gateway.IsHmz(ctx, s)}
	if s.Server != "" {
		if _, err := client.New(s.Server, ""); err != nil {
			return w, false, err
		}
	}
	w.Endpoint, running, err = gateway.Local(ctx, s)
	if err == nil && s.Token == "" && !peer.CanTell() {
		w.Bearer, err = datadir.Key(s.Home)
	}
	return w, running, err
}

// Program is the path by which hooks call hmz: the one in PATH if that is this
// program, since a package manager's link outlives an upgrade.
func Program() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return self, err
	}
	if inPath, err := exec.LookPath("hmz"); err == nil && isSameFile(self, inPath) {
		return filepath.Abs(inPath)
	}
	return self, nil
}

func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// authorization is the value of the header of that name that the endpoint needs, or empty.
func (w Wiring) authorization() string {
	if w.Bearer == "" {
		return ""
	}
	return "Bearer " + w.Bearer
}

// Escape writes a resource attribute's value for a CLI. Codex does not decode it.
func Escape(cli, value string) string {
	if cli == "codex" {
		return strings.ReplaceAll(value, ",", "%2C")
	}
	return strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(value))
}
