package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/ui/pager"
	"github.com/hmz/hmz/internal/ui/text"
)

func showCommand() *cobra.Command {
	var full, asMarkdown, noPager bool
	cmd := selecting(&cobra.Command{
		Use:   "show [SESSION]",
		Short: "A conversation, with each turn's time and cost",
		Long: "Show prints a session from hmz's own store, with its subagents in place. SESSION is the start of an id.\n" +
			"Without one it is the latest session in this folder, or of what the flags select.",
		Example: "  hmz show 3f2a\n  hmz show 3f2a --turn 12 --full\n  hmz show --last 3\n  hmz show 3f2a --markdown > session.md",
		RunE: func(cmd *cobra.Command, args []string) error {
			flags := flagReader{flags: cmd.Flags()}
			options := report.ConversationOptions{
				Turn: flags.count("turn", 1),
				Last: flags.count("last", 1),
				Page: flags.page(),
			}
			if len(args) > 0 && isBlank(args[0]) {
				return usageError{errors.New("SESSION is empty")}
			}
			if flags.err != nil {
				return flags.err
			}
			var conversation *report.Conversation
			err := withSelection(cmd, nil, func(c *connection, selection api.Selection) (err error) {
				selection.Sessions = append(selection.Sessions, args...)
				conversation, err = c.service.Show(cmd.Context(), api.ShowRequest{Selection: selection.Trimmed(), ConversationOptions: options})
				return err
			})
			if err != nil {
				return err
			}
			return show(cmd, conversation, func(w io.Writer, c *report.Conversation) error {
				render := text.Screen.Conversation
				if asMarkdown {
					render = text.Screen.Markdown
				}
				page := render(text.ScreenOf(w), c, full)
				if noPager {
					_, err := io.WriteString(w, page)
					return err
				}
				return pager.Print(os.Stdout, page)
			})
		},
	})
	flags := cmd.Flags()
	flags.String("turn", "", "only the turn of number `N`, from 1")
	flags.String("last", "", "only the last `N` turns")
	flags.BoolVar(&full, "full", false, "unfold reasoning, tools' input and output, and long diffs")
	flags.BoolVar(&asMarkdown, "markdown", false, "print Markdown")
	flags.BoolVar(&noPager, "no-pager", false, "do not page at a terminal")
	addPageFlags(cmd, "turns")
	cmd.MarkFlagsMutuallyExclusive("turn", "last", "offset")
	cmd.MarkFlagsMutuallyExclusive("turn", "last", "limit")
	cmd.MarkFlagsMutuallyExclusive("markdown", "json")
	return cmd
}

// defaultHits is how many a search lists if --limit does not say.
const defaultHits = 20

func searchCommand() *cobra.Command {
	var request api.SearchRequest
	cmd := selecting(&cobra.Command{
		Use:   "search TEXT [WORKSPACE]",
		Short: "Find text in all conversations, newest first",
		Long: "Search looks in prompts, answers, reasoning and tools' input and output. TEXT is literal and its case\n" +
			"does not matter, unless a flag says otherwise. Put -- before a TEXT that begins with a dash.",
		Example: "  hmz search refund.py\n" +
			"  hmz search 'connection refused' --kind tool_result --since yesterday\n" +
			"  hmz search --regex 'TODO\\(\\w+\\)' .",
		RunE: func(cmd *cobra.Command, args []string) error {
			flags := flagReader{flags: cmd.Flags()}
			request.Query.Text = args[0]
			request.Kinds = flags.list("kind")
			request.Page = flags.page()
			if !cmd.Flags().Changed("limit") {
				request.Page.Limit = defaultHits
			}
			if flags.err != nil {
				return flags.err
			}
			return withSelection(cmd, args[1:], func(c *connection, selection api.Selection) error {
				request.Selection = selection
				hits, err := c.service.Search(cmd.Context(), request)
				if err != nil {
					return err
				}
				return show(cmd, hits, text.Hits)
			})
		},
	})
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 || len(args) > 2 {
			return errors.New("search takes a TEXT, and perhaps a WORKSPACE: put several words in quotation marks")
		}
		return nil
	}
	flags := cmd.Flags()
	flags.BoolVar(&request.Query.Regex, "regex", false, "TEXT is a regular expression, in RE2's syntax")
	flags.BoolVar(&request.Query.MatchCase, "case-sensitive", false, "tell capitals from small letters")
	flags.StringSlice("kind", nil, "only text of the kinds `A,B`: "+strings.Join(report.HitKinds(), ", "))
	addPageFlags(cmd, fmt.Sprintf("hits: %d by default, and 0 for all", defaultHits))
	return cmd
}
