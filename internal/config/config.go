// Package config gathers the settings: flags, then HMZ_* variables, then
// config.toml in the data folder.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/pricing"
	"github.com/hmz/hmz/internal/timeparse"
)

// An Environment is what the settings take from the process, so that a test can supply its own.
type Environment struct {
	Getenv func(string) string
	Here   string // The working folder.
	Host   string
}

// UserHome is the folder that holds the agents' homes, or empty.
func (e Environment) UserHome() string { return cmp.Or(e.Getenv("HOME"), e.Getenv("USERPROFILE")) }

// Settings are read-only once loaded.
type Settings struct {
	Environment `toml:"-"`
	Home        string `toml:"-"` // The data folder.

	Store       string `toml:"store"`
	Server      string `toml:"server"`
	Token       string `toml:"token"`
	HTTP        string `toml:"http"`
	GRPC        string `toml:"grpc"`
	TLSCert     string `toml:"tls_cert"`
	TLSKey      string `toml:"tls_key"`
	Content     string `toml:"content"`     // all or none.
	Transcripts bool   `toml:"transcripts"` // Whether this machine's transcripts go into a shared store too.
	StaleAfter  Length `toml:"stale_after"`
	// TicketPattern is a regular expression that finds the ticket in a branch's name. Empty is the default.
	TicketPattern    string `toml:"ticket_pattern"`
	Autostart        bool   `toml:"autostart"`          // Whether a session's hook starts a server if none runs.
	WarnOfCollisions bool   `toml:"warn_of_collisions"` // Whether a hook tells an agent that another has written its file.

	Prices       map[string]pricing.UserPrice `toml:"prices"`
	Aliases      map[string]string            `toml:"aliases"`
	UpdatePrices bool                         `toml:"update_prices"` // Whether a server downloads them daily.
	PricesFrom   []string                     `toml:"prices_from"`   // URLs or files, in place of the public sources.

	Login // Its settings are at the top level.
	// LaptopSilence is how long a team's server has not heard from a laptop when its totals become lower bounds.
	LaptopSilence Length `toml:"laptop_silence"`
	// LaptopInterval is how long such a server asks its laptops to wait between two sendings.
	LaptopInterval Length   `toml:"laptop_interval"`
	MetricsLabels  []string `toml:"metrics_labels"` // The keys of the labels by which /metrics divides a team's cost.

	Statusline Statusline `toml:"statusline"`
	Alerts     Alerts     `toml:"alerts"`
	Retention  Retention  `toml:"retention"`

	flags   map[string]string // What Load was given, for a reload.
	version fileVersion       // Of the file, just before it was read.
}

// KeepsText reports whether prompts, answers and tools' text may be stored or sent.
func (s *Settings) KeepsText() bool { return s.Content != "none" }

// ServerURL is Server as a whole URL, or empty.
func (s *Settings) ServerURL() string { return WholeURL(s.Server) }

// WholeURL is a URL, or a host and a port, with a scheme and without a slash at its end.
func WholeURL(address string) string {
	if address != "" && !strings.Contains(address, "://") {
		address = "http://" + address
	}
	return strings.TrimRight(address, "/")
}

// A Length is a time.Duration written as "90s" or "3 days".
type Length struct{ time.Duration }

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *Length) UnmarshalText(text []byte) (err error) {
	l.Duration, err = timeparse.Length(strings.ReplaceAll(string(text), "\u00a0", " "))
	return err
}

// ErrUsage marks a flag whose value is wrong.
var ErrUsage = errors.New("wrong value")

func defaults(env Environment) *Settings {
	return &Settings{
		Environment:   env,
		HTTP:          "127.0.0.1:4318",
		GRPC:          "127.0.0.1:4317",
		Content:       "all",
		Autostart:     true,
		Alerts:        Alerts{QuotaPercent: 90},
		StaleAfter:    Length{model.DefaultStaleAfter},
		Login:         Login{TeamShare: ShareNumbers},
		LaptopSilence: Length{24 * time.Hour},
	}
}

// Load reads the settings. flags holds those that were given, by name.
func Load(env Environment, flags map[string]string) (*Settings, error) {
	s := defaults(env)
	s.Home = datadir.Folder(env.Getenv)
	if s.Home == "" {
		return nil, errors.New("there is nowhere to keep the data: set HMZ_HOME or HOME")
	}
	s.Home = env.Path(s.Home)
	s.flags = flags
	s.version = versionOf(s.File())
	if err := s.readFile(); err != nil {
		return nil, err
	}

	for name, set := range s.setters() {
		variable := variableOf(name)
		if text, given := flags[name]; given {
			if err := set(text); err != nil {
				return nil, fmt.Errorf("%w for --%s: %w", ErrUsage, name, err)
			}
		} else if text := strings.TrimSpace(env.Getenv(variable)); text != "" {
			if err := set(text); err != nil {
				return nil, fmt.Errorf("%s: %w", variable, err)
			}
		}
	}
	if flags[AskTeam] == "true" {
		if s.Team == "" {
			return nil, fmt.Errorf("%w: --team needs a team: hmz login URL", ErrUsage)
		}
		s.Server = s.Team
		s.Token = s.TeamToken
	}
	return s, nil
}

// AskTeam is the name that Load knows the flag --team by. It puts the team's server in the place of Server.
const AskTeam = "ask-team"

// NamesServer reports whether the command line itself chose the server, as opposed to a lasting setting.
func (s *Settings) NamesServer() bool { return s.flags["server"] != "" || s.flags[AskTeam] == "true" }

func variableOf(flag string) string {
	return "HMZ_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// Variables lists those that hold settings.
func (s *Settings) Variables() (names []string) {
	for flag := range s.setters() {
		names = append(names, variableOf(flag))
	}
	return names
}

// setters returns, by the name of its flag, a function that sets each setting from text.
func (s *Settings) setters() map[string]func(string) error {
	text := func(field *string) func(string) error {
		return func(value string) error {
			*field = value
			return nil
		}
	}
	retention := func(field *Length) func(string) error {
		return func(value string) error {
			if err := field.UnmarshalText([]byte(value)); err != nil {
				return err
			}
			return s.Retention.check()
		}
	}

	return map[string]func(string) error{
		"store":          text(&s.Store),
		"server":         text(&s.Server),
		"token":          text(&s.Token),
		"team":           text(&s.Team),
		"team-token":     text(&s.TeamToken),
		"team-projects":  s.setProjects,
		"team-share":     s.setShare,
		"http":           text(&s.HTTP),
		"grpc":           text(&s.GRPC),
		"tls-cert":       text(&s.TLSCert),
		"tls-key":        text(&s.TLSKey),
		"content":        s.setContent,
		"ticket-pattern": s.setTicketPattern,
		"transcripts":    toggle(&s.Transcripts),
		"autostart":      toggle(&s.Autostart),
		"update-prices":  toggle(&s.UpdatePrices),
		"retention-text": retention(&s.Retention.Text),
		"retention-work": retention(&s.Retention.Work),
		"stale-after":    func(value string) error { return s.StaleAfter.UnmarshalText([]byte(value)) },
	}
}

func toggle(field *bool) func(string) error {
	return func(value string) (err error) {
		if *field, err = strconv.ParseBool(value); err != nil {
			return fmt.Errorf("it is true or false, not %q", value)
		}
		return nil
	}
}

func (s *Settings) setContent(value string) error {
	s.Content = strings.ToLower(value)
	if s.Content != "all" && s.Content != "none" {
		return fmt.Errorf("content is all or none, not %q", value)
	}
	return nil
}

func (s *Settings) setTicketPattern(value string) error {
	s.TicketPattern = value
	_, err := regexp.Compile(value)
	return err
}

// Path makes a path that the user typed absolute.
func (e Environment) Path(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return filepath.Join(e.UserHome(), path[1:])
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(e.Here, path)
}
