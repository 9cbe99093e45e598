// Package service has the system run hmz serve for the user, from each login on.
package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/atomicfile"
	"github.com/hmz/hmz/internal/config"
)

// A Service is a file that describes the server, and the commands by which a system's manager takes it up and lets it go.
type Service struct {
	Manager string
	Path    string
	Text    string
	// Advice is what the user may want to know once it is installed.
	Advice string

	start, stop [][]string
	// before and after are commands that may fail, such as for a service that was not there.
	before, after [][]string
	check         []string // Succeeds if the manager has it.
}

// New describes the service of a system, as runtime.GOOS names it, which runs a program with the user's settings.
func New(system string, s *config.Settings, program string) (*Service, error) {
	if s.UserHome() == "" {
		return nil, errors.New("a user's service needs a home: set HOME")
	}
	variables := variablesOf(s)
	for name, value := range variables {
		if strings.ContainsFunc(value, unicode.IsControl) {
			return nil, fmt.Errorf("%s has a control character, which a service's file cannot hold", name)
		}
	}
	switch system {
	case "linux":
		return systemd(s, program, variables), nil
	case "darwin":
		return launchd(s, program, variables), nil
	case "windows":
		return atLogon(s, program, variables), nil
	}
	return nil, fmt.Errorf("hmz knows no service manager on %s", system)
}

// variablesOf are those that decide what a server does. A manager has none of the shell's.
func variablesOf(s *config.Settings) map[string]string {
	variables := map[string]string{}
	for _, name := range slices.Concat(collector.HomeVariables(s.UserHome(), s.Getenv), s.Variables(), []string{"TZ"}) {
		if value := s.Getenv(name); value != "" {
			variables[name] = value
		}
	}
	variables["HMZ_HOME"] = s.Home
	return variables
}

// Install writes the file, and starts the service or starts it anew. If that fails, the file is as it was.
func (s *Service) Install(ctx context.Context) error {
	earlier, readErr := os.ReadFile(s.Path)
	if err := os.MkdirAll(filepath.Dir(s.Path), 0o700); err != nil {
		return err
	}
	if err := atomicfile.Replace(s.Path, []byte(s.Text)); err != nil {
		return err
	}
	_ = run(ctx, s.before...)
	err := run(ctx, s.start...)
	switch {
	case err == nil:
		return nil
	case readErr == nil:
		return errors.Join(err, atomicfile.Replace(s.Path, earlier))
	}
	return errors.Join(err, os.Remove(s.Path))
}

// IsInstalled reports whether the file is there.
func (s *Service) IsInstalled() bool {
	_, err := os.Stat(s.Path)
	return !errors.Is(err, fs.ErrNotExist)
}

// IsActive reports whether the manager has the service.
func (s *Service) IsActive(ctx context.Context) bool { return run(ctx, s.check) == nil }

// Uninstall ends the service, and removes its file.
func (s *Service) Uninstall(ctx context.Context) error {
	if err := run(ctx, s.stop...); err != nil && s.IsActive(ctx) {
		return err
	}
	err := os.Remove(s.Path)
	_ = run(ctx, s.after...)
	return err
}

// run stops at the first command that fails, with what that said.
func run(ctx context.Context, commands ...[]string) error {
	for _, command := range commands {
		if said, err := exec.CommandContext(ctx, command[0], command[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, bytes.TrimSpace(said))
		}
	}
	return nil
}
