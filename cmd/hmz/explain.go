package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/timeparse"
	"github.com/hmz/hmz/internal/ui/text"
)

func explainCommand() *cobra.Command {
	var limits report.Limits
	cmd := selecting(&cobra.Command{
		Use:     "explain [WORKSPACE]",
		Short:   "Where the time and the money went, and what went wrong",
		Example: "  hmz explain\n  hmz explain --run nightly --max-cost 5 --max-duration 30m",
		RunE: func(cmd *cobra.Command, args []string) error {
			return withSelection(cmd, args, func(c *connection, selection api.Selection) error {
				report, err := c.service.Explain(cmd.Context(), selection)
				if err != nil {
					return err
				}
				return errors.Join(show(cmd, report, text.Explain), report.Check(limits))
			})
		},
	})
	cmd.Flags().Func("max-cost", "exit 1 if it cost more than `DOLLARS`", func(text string) error {
		dollars, err := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(text), "$"), 64)
		limits.Cost = new(model.Dollars(dollars))
		if err != nil || *limits.Cost == 0 && dollars != 0 {
			return errors.New("it takes dollars from 0 to under a million, such as 2.50")
		}
		return nil
	})
	cmd.Flags().Func("max-duration", "exit 1 if it took longer than `LENGTH`, such as 30m", func(text string) error {
		length, err := timeparse.Length(text)
		limits.Duration = &length
		return err
	})
	return cmd
}
