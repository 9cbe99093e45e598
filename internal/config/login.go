package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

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
	text := strings.Replace(strings.ToUpper(strings.TrimSpace(l.TeamSince)), " ", "T", 1) // RFC 3339 allows both.
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
		if since, err := time.Parse(layout, text); err == nil {
			return since
		}
	}
	return time.Time{}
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

// withoutLogin removes the settings of a Login from TOML, however they are spelt and however many lines they take.
func withoutLogin(text []byte) (rest []byte) {
	parser := unstable.Parser{KeepComments: true}
	parser.Reset(text)
	from, isLogin := 0, false
	// Whatever began at from ends here. The blank lines after a setting stay.
	endAt := func(end int) {
		lines := text[from:end]
		if isLogin {
			_, lines, _ = bytes.Cut(lines[len(bytes.TrimRight(lines, " \t\r\n")):], []byte("\n"))
		}
		rest = append(rest, lines...)
		from, isLogin = end, false
	}
	for parser.NextExpression() {
		expression := parser.Expression()
		first := expression
		if expression.Kind != unstable.Comment {
			keys := expression.Key()
			keys.Next()
			first = keys.Node()
		}
		endAt(bytes.LastIndexByte(text[:first.Raw.Offset], '\n') + 1)
		if expression.Kind == unstable.KeyValue {
			_, isLogin = typeOfKey(reflect.TypeFor[Login](), string(first.Data))
		} else if expression.Kind != unstable.Comment {
			break // The top level is what comes before the first table.
		}
	}
	isLogin = isLogin && parser.Error() == nil
	endAt(len(text))
	return rest
}

// SaveLogin puts a login in the place of the one in the settings' file, and keeps the rest of that.
// The file is then readable only by its owner.
func (s *Settings) SaveLogin(login Login) error {
	old, err := readText(s.File())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, value := range slices.Concat([]string{login.Team, login.TeamToken}, login.TeamProjects, login.TeamExcept) {
		if !utf8.ValidString(value) {
			return fmt.Errorf("%s takes only UTF-8, which the server's address, the token or a project is not", s.File())
		}
	}
	lines, err := toml.Marshal(login)
	if err != nil {
		return err
	}
	if bytes.Contains(old, []byte("\r\n")) {
		lines = bytes.ReplaceAll(lines, []byte("\n"), []byte("\r\n"))
	}
	text := slices.Concat(lines, withoutLogin(old))
	if err := defaults(s.Environment).decode(text); err != nil {
		return fmt.Errorf("%s is left as it is, since it would then be faulty: %w", s.File(), err)
	}

	path := s.File()
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return cmp.Or(os.MkdirAll(s.Home, 0o700), atomicfile.Replace(path, text))
}
