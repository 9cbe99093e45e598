package main

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/pricing/update"
	"github.com/hmz/hmz/internal/ui/text"
)

func pricesCommand() *cobra.Command {
	var provider string
	cmd := selecting(&cobra.Command{
		Use:   "prices [MODEL]",
		Short: "The price of a model, with its source and date",
		Long:  "With no MODEL, prices lists the rows that the recorded work was priced by.",
		Example: "  hmz prices claude-opus-5-5\n" +
			"  hmz prices deepseek/deepseek-v4-pro --provider openrouter\n" +
			"  hmz prices update",
		RunE: func(cmd *cobra.Command, args []string) error {
			name := strings.Join(args, "")
			return withSelection(cmd, nil, func(c *connection, selection api.Selection) error {
				request := api.PricesRequest{Selection: selection, Model: name, Provider: provider}
				prices, err := c.service.Prices(cmd.Context(), request)
				if err != nil {
					return err
				}
				err = show(cmd, prices, func(w io.Writer, p *report.Prices) error { return text.Prices(w, p, name != "") })
				if err == nil && strings.TrimSpace(name) != "" && prices.Models[0].Row == "" {
					return exitCode(1)
				}
				return err
			})
		},
	})
	cmd.Flags().StringVar(&provider, "provider", "", "the `SELLER` of MODEL, such as openrouter or bedrock")
	cmd.AddCommand(pricesUpdateCommand())
	return cmd
}

func pricesUpdateCommand() *cobra.Command {
	var places []string
	cmd := &cobra.Command{
		Use:   "update",
		Short: "Download the latest prices, and price past requests anew",
		Long: "Update downloads the public lists of genai-prices and pi-ai, checks them, and says what changed.\n" +
			"If any of it is bad or cut short, nothing changes.",
		Example: "  hmz prices update\n  hmz prices update --from ~/Downloads/data.json",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return updatePrices(cmd, places) },
	}
	cmd.Flags().StringArrayVar(&places, "from", nil,
		"read genai-prices' data.json or pi-ai's package from this `URL or FILE`; may be repeated")
	cmd.Flags().Bool("json", false, "print JSON")
	return cmd
}

func updatePrices(cmd *cobra.Command, places []string) error {
	s, err := loadSettings(cmd)
	switch {
	case err != nil:
		return err
	case cmd.Flags().Changed("server"):
		return usageError{errors.New("hmz prices update works on this machine, not through --server")}
	case slices.ContainsFunc(places, isBlank):
		return emptyFlagError("from")
	}
	places = s.PriceSources(places)
	done, err := update.Run(cmd.Context(), s.PricesFile(), places, time.Now())
	if err != nil {
		return err
	}
	if s.Server != "" {
		printWarning("reports come from the server in the settings, which has prices of its own")
	}
	return show(cmd, done, text.PriceUpdate)
}

// keepPricesFresh updates the prices daily while the settings ask for that, until the context ends.
func keepPricesFresh(ctx context.Context, settings *config.Reloader, log *slog.Logger) {
	update.Daily(ctx, settings.Current().PricesFile(), func() ([]string, bool) {
		s := settings.Current()
		return s.PriceSources(nil), s.UpdatePrices
	}, log)
}
