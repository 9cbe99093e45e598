package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/ui/text"
)

func sessionsCommand() *cobra.Command {
	cmd := selecting(&cobra.Command{
		Use:     "sessions [WORKSPACE]",
		Short:   "List sessions, with the command that resumes each",
		Example: "  hmz sessions --state waiting\n  hmz sessions --project shop --file refund.py --long",
		RunE:    listSessions,
	})
	flags := cmd.Flags()
	flags.StringSlice("state", nil, "only those in a `STATE`: "+strings.Join(report.SessionStates(), ", "))
	flags.StringArray("file", nil, "only those that wrote a file or in a folder, by its `PATH` or the end of that")
	flags.StringSlice("cli", nil, "only those of the CLI of this `NAME`")
	flags.BoolP("long", "l", false, "list each commit and each file, as with --session")
	addPageFlags(cmd, "sessions")
	completeState := cobra.FixedCompletions(report.SessionStates(), cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc("state", completeState) // The flag exists.
	return cmd
}

func listSessions(cmd *cobra.Command, args []string) error {
	flags := flagReader{flags: cmd.Flags()}
	request := api.SessionsRequest{States: flags.list("state"), Files: flags.list("file"), CLIs: flags.list("cli")}
	request.Page = flags.page()
	if flags.err != nil {
		return flags.err
	}

	return withSelection(cmd, args, func(c *connection, selection api.Selection) error {
		request.Selection = selection
		for i, file := range request.Files {
			request.Files[i] = absoluteIfLocal(file, c.settings)
		}
		list, err := c.service.Sessions(cmd.Context(), request)
		if err != nil {
			return err
		}
		if flags.isOn("long") || len(selection.Sessions) > 0 {
			return show(cmd, list, text.SessionsInFull)
		}
		return show(cmd, list, text.Sessions)
	})
}
