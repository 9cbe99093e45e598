package main

import (
	"errors"
	"io"
	"os"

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
				request := api.ShowRequest{Selection: selection.Trimmed(), ConversationOptions: options}
				conversation, err = c.service.Show(cmd.Context(), request)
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
