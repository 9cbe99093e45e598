package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/ui/text"
)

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
