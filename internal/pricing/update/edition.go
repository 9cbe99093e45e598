package update

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/pricing/pricelist"
)

// An Edition is what was read from one place.
type Edition struct {
	List    pricelist.List
	Skipped []string // The rows that this hmz cannot apply.
}

// maxRate is far above any seller's dollars for a million tokens.
const maxRate = 1e5

// add checks a seller's rows and adds them. Rows with no rate for input, such as those of speech
// models, are left out.
func (e *Edition) add(source pricelist.Source, seller *pricelist.Seller, rows []*pricelist.Row) error {
	if seller.ID == "" {
		return errors.New("a seller has no id")
	}
	var kept []*pricelist.Row
	for _, row := range rows {
		if row == nil || row.ID == "" {
			return fmt.Errorf("a model of %s has no id", seller.ID)
		}
		switch err := adaptRow(row); {
		case errors.Is(err, errUnsupported):
			e.Skipped = append(e.Skipped, seller.ID+"/"+row.ID)
		case err != nil:
			return fmt.Errorf("%s/%s: %w", seller.ID, row.ID, err)
		case slices.ContainsFunc(row.Prices, func(p pricelist.Period) bool { return p.Prices.Input != nil }):
			kept = append(kept, row)
		}
	}
	section, err := pricelist.NewSection(source, seller, kept)
	e.List = append(e.List, section)
	return err
}

// adaptRow checks a row, and puts it in the form that package pricelist expects.
func adaptRow(row *pricelist.Row) error {
	if len(row.Prices) == 0 {
		return errors.New("it has no prices")
	}
	row.Variants = slices.DeleteFunc(row.Variants, func(p pricelist.Period) bool {
		return p.Tier() == "" || p.Tier() == "default"
	})
	for _, periods := range [][]pricelist.Period{row.Prices, row.Variants} {
		for i := range periods {
			if err := errors.Join(checkRates(periods[i].Prices), adaptConstraint(&periods[i].Constraint)); err != nil {
				return err
			}
		}
	}
	// A later period that holds always has a constraint that was not understood.
	if slices.ContainsFunc(row.Prices[1:], func(p pricelist.Period) bool { return p.Constraint == pricelist.Constraint{} }) {
		return errUnsupported
	}
	if row.Match == nil {
		return nil
	}
	return adaptRule(row.Match)
}

func checkRates(rates pricelist.Rates) error {
	for _, rate := range rates.All() {
		if rate == nil {
			continue
		}
		for _, step := range append([]pricelist.Step{{Price: rate.Base}}, rate.Steps...) {
			if step.Price < 0 || step.Price > maxRate {
				return fmt.Errorf("it has a rate of %v, which is not between 0 and %.0f dollars", step.Price, maxRate)
			}
		}
	}
	return nil
}

// adaptConstraint checks a constraint, and puts its times in UTC.
func adaptConstraint(c *pricelist.Constraint) error {
	if _, err := time.Parse(time.DateOnly, c.StartDate); err != nil && c.StartDate != "" {
		return fmt.Errorf("%q is not a date", c.StartDate)
	}
	if c.StartTime == "" && c.EndTime == "" {
		return nil
	}
	if c.StartDate != "" {
		return errUnsupported
	}
	for _, clock := range []*string{&c.StartTime, &c.EndTime} {
		at, err := time.Parse("15:04:05Z07:00", *clock)
		if err != nil {
			return fmt.Errorf("%q is not a time of day", *clock)
		}
		*clock = at.UTC().Format(pricelist.ClockLayout)
	}
	return nil
}

// describeJSON words an error of the JSON decoder without Go's types.
func describeJSON(err error) error {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("it is not a list of prices: %s cannot be a %s", cmp.Or(mismatch.Field, "an entry"), mismatch.Value)
	}
	return fmt.Errorf("it is cut short, or is not JSON: %w", err)
}
