package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/hmz/hmz/internal/atomicfile"
)

// A Login says which team's server this machine's work is sent to, and how much of it.
type Login struct {
	Team         string   `toml:"team,omitempty"` // The server's URL.
	TeamToken    string   `toml:"team_token,omitempty"`
	TeamProjects []string `toml:"team_projects,omitempty"` // Patterns. With none, nothing is sent.
	TeamExcept   []string `toml:"team_except,omitempty"`   // Patterns that outrank those.
	TeamShare    string   `toml:"team_share,omitempty"`
	TeamSince    string   `toml:"team_since,omitempty"` // In RFC 3339. Sessions that began earlier are not sent.
}

// The values of TeamShare.
const (
	ShareNumbers = "numbers"
	ShareText    = "text"
)

func (l *Login) setShare(value string) error {
	l.TeamShare = strings.ToLower(value)
	if l.TeamShare != ShareNumbers && l.TeamShare != ShareText {
		return fmt.Errorf("what is shared is numbers or text, not %q", value)
	}
	return nil
}

func (l *Login) setProjects(list string) error {
	l.TeamProjects = strings.Split(list, ",")
	return nil
}

// Since is TeamSince, or zero.
func (l *Login) Since() time.Time {
	since, _ := time.Parse(time.RFC3339, l.TeamSince) // It has been checked.
	return since
}

func (l *Login) checkLogin() error {
	if err := l.setShare(l.TeamShare); err != nil {
		return faultIn("team_share").withCause("team_share: %v", err)
	}
	if l.TeamSince != "" && l.Since().IsZero() {
		return faultIn("team_since").withCause("team_since is a time such as 2026-12-24T00:00:00Z, not %q", l.TeamSince)
	}
	return nil
}

// loginLines match the settings of a Login, with the further lines of a list.
var loginLines = regexp.MustCompile(`(?m)^[ \t]*team(_[a-z]+)?[ \t]*=[ \t]*(\[("[^"]*"|'[^']*'|[^\]"'])*\])?.*\n?`)

// SaveLogin puts a login in the place of the one in the settings' file, and keeps the rest of that.
// The file is then readable only by its owner.
func (s *Settings) SaveLogin(login Login) error {
	old, err := readText(s.File())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// The top level is what comes before the first table.
	top, tables := old, []byte(nil)
	if at := regexp.MustCompile(`(?m)^[ \t]*\[`).FindIndex(old); at != nil {
		top, tables = old[:at[0]], old[at[0]:]
	}
	lines, err := toml.Marshal(login)
	if err != nil {
		return err
	}
	text := slices.Concat(lines, loginLines.ReplaceAll(top, nil), tables)
	if err := defaults(s.Environment).decode(text); err != nil {
		return fmt.Errorf("%s is left as it is, since it would then be faulty: %w", s.File(), err)
	}

	path := s.File()
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return cmp.Or(os.MkdirAll(s.Home, 0o700), atomicfile.Replace(path, text))
}
