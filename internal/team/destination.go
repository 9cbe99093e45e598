// Package team sends this machine's log to a team's server, and no more of it than its owner has chosen.
package team

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
)

// A Destination is a server, and what may go there.
type Destination struct {
	URL, Token string
	Projects   []string // Patterns: see matcher.
	Except     []string
	Since      model.Time // Sessions that began earlier stay here.

	// The text of transcripts, of what receivers took, and of what they took while the setting server was this one.
	TranscriptText, ReceivedText, IntendedText bool
}

// LoginOf is the destination that hmz login has chosen.
func LoginOf(s *config.Settings, login config.Login) Destination {
	sharesText := login.TeamShare == config.ShareText && s.KeepsText()
	d := Destination{
		URL: config.WholeURL(login.Team), Token: login.TeamToken,
		Projects: expandHome(s, login.TeamProjects), Except: expandHome(s, login.TeamExcept),
		TranscriptText: sharesText, ReceivedText: sharesText,
	}
	if since := login.Since(); !since.IsZero() {
		d.Since = model.TimeOf(since)
	}
	return d
}

// expandHome replaces the ~ with which patterns in the settings' file may begin.
func expandHome(s *config.Settings, patterns []string) []string {
	patterns = slices.Clone(patterns)
	for i, pattern := range patterns {
		if pattern = strings.TrimSpace(pattern); pattern == "~" || strings.HasPrefix(pattern, "~/") {
			patterns[i] = s.Path(pattern)
		}
	}
	return patterns
}

// Destinations lists the team's server and that of the setting server. If those are one, the login decides.
// Only the embedded store is sent anywhere.
func Destinations(s *config.Settings) (all []Destination) {
	if s.Store != "" {
		return nil
	}
	if s.Team != "" {
		all = append(all, LoginOf(s, s.Login))
	}
	if url := s.ServerURL(); url != "" && url != config.WholeURL(s.Team) {
		all = append(all, Destination{
			URL: url, Token: s.Token, Projects: []string{"*"},
			TranscriptText: s.KeepsText() && s.Transcripts, IntendedText: s.KeepsText(),
		})
	}
	return all
}

// Name is the URL without any password.
func (d *Destination) Name() string {
	if parsed, err := url.Parse(d.URL); err == nil {
		return parsed.Redacted()
	}
	return "the server"
}

// SharesText reports whether any text may go.
func (d *Destination) SharesText() bool { return d.TranscriptText || d.ReceivedText || d.IntendedText }

func (d *Destination) sharesTextOf(source *storage.Source) bool {
	if source.Receiver == "" {
		return d.TranscriptText
	}
	return d.ReceivedText || d.IntendedText && source.For == d.URL
}

// choice changes with which sessions may go.
func (d *Destination) choice() string { return fmt.Sprintf("%q %q %d", d.Projects, d.Except, d.Since) }

// A matcher tells whether some work is of a project that fits one of some patterns. A pattern is a project's
// name, whole or from any of its slashes on, in which * stands for anything. One that is an absolute path also
// fits the work that was done in that folder or below it. Only * alone fits work of no known project.
type matcher func(*model.Labels) bool

func matcherOf(patterns []string) matcher {
	var names, folders []glob
	for _, pattern := range patterns {
		pattern = strings.ToValidUTF8(strings.TrimSpace(pattern), "\ufffd") // As labels are stored.
		key := model.PathKey(pattern)
		if strings.HasPrefix(pattern, "/") || model.IsWindowsPath(pattern) {
			folders = append(folders, globOf(key), globOf(strings.TrimSuffix(key, "/")+"/*"))
		} else if pattern != "" {
			key = strings.ToLower(key)
			names = append(names, globOf(key), globOf("*/"+key))
		}
	}
	fitsAny := func(globs []glob, text string) bool {
		return slices.ContainsFunc(globs, func(g glob) bool { return g.fits(text) })
	}
	return func(l *model.Labels) bool {
		own := l.Folders()
		return fitsAny(names, strings.ToLower(model.PathKey(l.Project))) ||
			slices.ContainsFunc(own[:], func(folder string) bool { return folder != "" && fitsAny(folders, model.PathKey(folder)) })
	}
}

// A glob is the texts between a pattern's stars.
type glob []string

func globOf(pattern string) glob { return strings.Split(pattern, "*") }

func (g glob) fits(text string) bool {
	rest, found := strings.CutPrefix(text, g[0])
	if len(g) == 1 {
		return found && rest == ""
	}
	for i := 1; found && i < len(g)-1; i++ {
		_, rest, found = strings.Cut(rest, g[i])
	}
	return found && strings.HasSuffix(rest, g[len(g)-1])
}

// A verdict is what becomes of a session tree. It goes whole or not at all, since a part would assemble to other totals.
type verdict uint8

const (
	stays verdict = iota
	goes
	mixed // It stays, since only some of its work is in the chosen projects.
)

// judge returns the function that decides about a tree.
func (d *Destination) judge() func(*model.Summary) verdict {
	isChosen := matcherOf(d.Projects)
	isExcepted := matcherOf(d.Except)
	return func(tree *model.Summary) verdict {
		var hasChosen, hasOther bool
		for _, s := range tree.Sessions {
			switch {
			case s.User != "" || len(s.Quotas) > 0 || tree.First < d.Since: // Others' work, and a person's own plan.
				return stays
			case isChosen(&s.Labels) && !isExcepted(&s.Labels):
				hasChosen = true
			case s.Project != "":
				hasOther = true
			case strings.HasPrefix(s.Session, model.UnknownPrefix) && len(d.Projects) > 0:
				hasChosen = true // It only says that some usage, which may be theirs, is not understood.
			}
		}
		switch {
		case hasChosen && hasOther:
			return mixed
		case hasChosen:
			return goes
		}
		return stays
	}
}
