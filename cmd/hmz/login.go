package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/api/client"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/logsync"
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
		login.TeamExcept = slices.DeleteFunc(slices.Clone(s.TeamExcept), func(name string) bool { return slices.Contains(login.TeamProjects, name) })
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

const maxTokenBytes = 4096

// readToken asks at a terminal without showing what is typed, and else takes the first line of stdin.
func readToken(ctx context.Context) (string, error) {
	read := func() string {
		decoded := transform.NewReader(io.LimitReader(os.Stdin, maxTokenBytes), unicode.BOMOverride(transform.Nop))
		line, _ := bufio.NewReader(decoded).ReadString('\n') // The line need not end.
		return line
	}
	if stdin := int(os.Stdin.Fd()); isAtTerminal() {
		fmt.Fprint(os.Stderr, "Token: ")
		defer fmt.Fprintln(os.Stderr)
		if state, err := term.GetState(stdin); err == nil {
			defer func() { _ = term.Restore(stdin, state) }() // Ctrl-C leaves the reading behind.
		}
		read = func() string {
			typed, _ := term.ReadPassword(stdin) // No answer is no token.
			return string(typed)
		}
	}
	token := strings.TrimSpace(awaitInput(ctx, read))
	if token == "" {
		return "", errors.New("there is no token on stdin: the server's admin makes one with hmz token create")
	}
	return token, nil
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

func withdrawCommand() *cobra.Command {
	var what logsync.Withdrawal
	cmd := &cobra.Command{
		Use:     "withdraw",
		Short:   "Take your text, or a project, back off the team's server",
		Example: "  hmz withdraw --text\n  hmz withdraw --project blog",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withEmbeddedStore(cmd, func(b *backend) error { return withdraw(cmd.Context(), b, what) })
		},
	}
	cmd.Flags().BoolVar(&what.Text, "text", false, "all of your text; the numbers stay")
	cmd.Flags().StringSliceVar(&what.Projects, "project", nil, "all of your work in the project of this `NAME`; may be repeated")
	cmd.MarkFlagsOneRequired("text", "project")
	cmd.MarkFlagsMutuallyExclusive("text", "project")
	return cmd
}

func withdraw(ctx context.Context, b *backend, what logsync.Withdrawal) (err error) {
	s := b.settings.Current()
	if s.Team == "" {
		return errNoTeam
	}
	if !what.Text {
		what.Projects, err = projectsOf("project", what.Projects, s)
		if err == nil && strings.Contains(strings.Join(what.Projects, ""), "*") {
			err = usageError{errors.New("--project takes a name, not a pattern: hmz cost --team --by project lists them")}
		}
		if err != nil {
			return err
		}
	}

	withdrawn, err := b.sender().Withdraw(ctx, what)
	if err != nil {
		return fmt.Errorf("the server may still have it, so run this again: %w", err)
	}
	removed := format.Count(withdrawn.Sessions, "session")
	if what.Text {
		removed = "the text of " + removed
	}
	fmt.Printf("Removed %s from the server. This machine sends no more of that; any other of yours has a login of its own.\n", removed)
	return nil
}
