package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/logsync"
)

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
