package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/access"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/roster"
	"github.com/hmz/hmz/internal/ui/text"
)

func tokenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "token",
		Short:   "On a team's server, give people tokens and take them away",
		Example: "  hmz token create NAME\n  hmz token create ci --role reporter",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	create := onRoster("create NAME", "Print a new token for a person; only its hash is kept", cobra.ExactArgs(1), createToken)
	create.Flags().String("role", string(access.Member), "the `ROLE`: member, admin or reporter")
	list := onRoster("list", "List the tokens", cobra.NoArgs, listTokens)
	list.Flags().Bool("json", false, "print JSON")
	cmd.AddCommand(create, list,
		onRoster("revoke NAME", "Revoke all of a person's tokens, at once; their work stays", cobra.ExactArgs(1), revokeTokens),
		onRoster("forget NAME HOST", "Stop expecting a laptop that is gone, so that it marks no total", cobra.ExactArgs(2), forgetLaptop),
	)
	return cmd
}

func onRoster(
	use, short string, args cobra.PositionalArgs, do func(*cobra.Command, roster.Roster, []string) error,
) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Example: "  hmz token " + use, Args: args,
		RunE: func(cmd *cobra.Command, args []string) error {
			return withBackend(cmd, func(b *backend) error { return do(cmd, b.people(), args) })
		},
	}
}

func createToken(cmd *cobra.Command, people roster.Roster, args []string) error {
	role, err := access.ParseRole(cmd.Flag("role").Value.String())
	if err != nil {
		return usageError{err}
	}
	token, err := people.CreateToken(cmd.Context(), access.Person{User: args[0], Role: role})
	if errors.Is(err, roster.ErrBadName) {
		return usageError{err}
	}
	if err == nil {
		_, err = fmt.Println(token)
	}
	return err
}

func listTokens(cmd *cobra.Command, people roster.Roster, _ []string) error {
	tokens, err := people.Tokens(cmd.Context())
	if err != nil {
		return err
	}
	list := struct {
		Tokens []roster.Token `json:"tokens"`
	}{append([]roster.Token{}, tokens...)}
	if wantsJSON(cmd) {
		return writeJSON(os.Stdout, list)
	}
	return text.Tokens(os.Stdout, tokens)
}

func revokeTokens(cmd *cobra.Command, people roster.Roster, args []string) error {
	count, err := people.Revoke(cmd.Context(), args[0])
	if err == nil && count == 0 {
		return fmt.Errorf("%q has no token: hmz token list", args[0])
	}
	if err == nil {
		_, err = fmt.Printf("Revoked %s.\n", format.Count(count, "token"))
	}
	return err
}

func forgetLaptop(cmd *cobra.Command, people roster.Roster, args []string) error {
	count, err := people.Forget(cmd.Context(), args[0], args[1])
	if err == nil && count == 0 {
		return fmt.Errorf("%q has no laptop %q: hmz team lists them", args[0], args[1])
	}
	if err == nil {
		_, err = fmt.Printf("Forgot %s.\n", format.Count(count, "laptop"))
	}
	return err
}
