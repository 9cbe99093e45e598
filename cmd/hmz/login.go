package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/api/client"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/peer"
	"github.com/hmz/hmz/internal/team"
	"github.com/hmz/hmz/internal/timeparse"
	"github.com/hmz/hmz/internal/ui/text"
)

type loginFlags struct {
	projects     []string
	share, since string
	dryRun, yes  bool
}

func loginCommand() *cobra.Command {
	var f loginFlags
	cmd := &cobra.Command{
		Use:   "login URL --projects PATTERN",
		Short: "Choose what a team's server gets of this machine's work",
		Long: "Login reads your token from stdin. Only the projects that you name are sent, and by default\n" +
			"only their numbers and labels: no prompt, title, command or file content.",
		Example: "  hmz login https://hmz.example --projects 'github.com/acme/*'\n" +
			"  hmz login https://hmz.example --projects shop,blog --share text --dry-run",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 {
				return usageError{errors.New("login takes one URL: put a pattern that has a * in quotes")}
			}
			return withEmbeddedStore(cmd, func(b *backend) error { return f.login(cmd.Context(), b, args[0]) })
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.projects, "projects", nil, "send the projects that fit a `PATTERN`, such as shop, 'acme/*' or ~/work; may be repeated")
	flags.StringVar(&f.share, "share", config.ShareNumbers, "send only `numbers` and labels, or text too")
	flags.StringVar(&f.since, "since", "", "send only the sessions that begin from `TIME` on")
	flags.BoolVar(&f.dryRun, "dry-run", false, "only show what would be sent")
	flags.BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	_ = cmd.MarkFlagRequired("projects") // The flag exists.
	return cmd
}

func (f *loginFlags) login(ctx context.Context, b *backend, address string) error {
	s := b.settings.Current()
	login, err := f.loginOf(s, address)
	if err != nil {
		return usageError{err}
	}
	if _, err := b.collector.Import(ctx, collector.ImportRequest{}); err != nil {
		return err
	}
	to := team.LoginOf(s, login)
	projects, err := b.sender().Preview(ctx, &to)
	if err == nil {
		err = text.SharedProjects(os.Stdout, &to, projects)
	}
	if err != nil || f.dryRun {
		return err
	}

	if parsed, _ := url.Parse(to.URL); parsed.Scheme == "http" && !peer.IsLoopback(parsed.Hostname()) {
		printWarning("with http://, anybody on the network can read your token and what is sent")
	}
	login.TeamToken, err = readToken(ctx)
	if err != nil {
		return err
	}
	to.Token = login.TeamToken
	person, err := team.Hello(ctx, &to, s.Home)
	if err != nil {
		return err
	}
	if isAtTerminal() && !f.yes && !confirm(ctx, "Send this, and all later work in those projects?") {
		return errors.New("nothing is sent")
	}

	if err := b.sender().Login(ctx, login); err != nil {
		return err
	}
	fmt.Printf("Logged in as %s (%s). hmz serve and hmz run now send by themselves, and hmz sync does so at once.\n",
		text.Clean(cmp.Or(person.User, "no user")), text.Clean(string(person.Role)))
	if config.WholeURL(s.Team) == to.URL {
		fmt.Println("What was sent before stays there: hmz withdraw takes it back.")
	}
	return nil
}

func (f *loginFlags) loginOf(s *config.Settings, address string) (config.Login, error) {
	login := config.Login{Team: address, TeamShare: strings.ToLower(f.share)}
	if !strings.Contains(address, "://") {
		login.Team = "https://" + address
	}
	login.Team = config.WholeURL(login.Team)
	if _, err := client.New(login.Team, ""); err != nil {
		return login, err
	}
	if login.TeamShare != config.ShareNumbers && login.TeamShare != config.ShareText {
		return login, fmt.Errorf("--share is numbers or text, not %q", f.share)
	}

	var err error
	login.TeamProjects, err = projectsOf("projects", f.projects, s)
	if err != nil {
		return login, err
	}
	if config.WholeURL(s.Team) == login.Team { // What was withdrawn stays so, unless it is named again.
		isNamed := func(name string) bool { return slices.Contains(login.TeamProjects, name) }
		login.TeamExcept = slices.DeleteFunc(slices.Clone(s.TeamExcept), isNamed)
	}
	if f.since != "" {
		since, _, err := timeparse.Parse(f.since, time.Now())
		if err != nil {
			return login, fmt.Errorf("--since: %w", err)
		}
		login.TeamSince = since.Format(time.RFC3339)
	}
	return login, nil
}

// projectsOf reads the values of a flag that names projects.
func projectsOf(flag string, typed []string, s *config.Settings) (names []string, err error) {
	if len(typed) == 0 || slices.ContainsFunc(typed, isBlank) {
		return nil, emptyFlagError(flag)
	}
	for _, name := range typed {
		names = append(names, absoluteIfLocal(strings.TrimSpace(name), s))
	}
	return names, nil
}

func logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "logout",
		Short:   "Stop sending to the team's server; what it has stays there",
		Example: "  hmz logout",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withEmbeddedStore(cmd, func(b *backend) error {
				if b.settings.Current().Team == "" {
					return errNoTeam
				}
				isOut, err := b.sender().Logout(cmd.Context())
				if !isOut {
					return err
				}
				if err != nil {
					printWarning("the server still expects this machine: " + err.Error())
				}
				fmt.Println("Logged out. Nothing more is sent.")
				return nil
			})
		},
	}
}
