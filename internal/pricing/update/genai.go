package update

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/hmz/hmz/internal/lazy"
	"github.com/hmz/hmz/internal/pricing/pricelist"
)

// genAIProvider is an entry of genai-prices' data.json.
type genAIProvider struct {
	pricelist.Seller
	Models []*pricelist.Row `json:"models"`
}

// errUnsupported marks a row that may be right, and that this hmz cannot apply.
var errUnsupported = errors.New("it has a condition that this hmz does not know")

// readGenAI reads genai-prices' data.json.
func readGenAI(data []byte, source pricelist.Source) (*Edition, error) {
	var providers []genAIProvider
	if err := json.Unmarshal(data, &providers); err != nil {
		return nil, describeJSON(err)
	}
	edition := new(Edition)
	for _, provider := range providers {
		for _, rule := range []**pricelist.Rule{&provider.NameMatch, &provider.ModelMatch} {
			if *rule != nil && adaptRule(*rule) != nil {
				*rule = nil // The seller is still found by its id.
			}
		}
		if err := edition.add(source, &provider.Seller, provider.Models); err != nil {
			return nil, err
		}
	}
	return edition, nil
}

// lookahead matches ^(?!X)Y, where groups in X are not nested.
var lookahead = lazy.Regexp(`^\^\(\?!((?:[^()]|\([^()]*\))*)\)(.*)$`)

// lookaround matches what JavaScript's regular expressions have, and Go's lack.
var lookaround = lazy.Regexp(`\(\?<?[=!]`)

// adaptRule checks a rule, and turns ^(?!X)Y into "^Y and not ^X".
func adaptRule(r *pricelist.Rule) error {
	if r == nil {
		return errUnsupported
	}
	if parts := lookahead().FindStringSubmatch(r.Regex); parts != nil {
		r.Regex = ""
		r.And = []*pricelist.Rule{{Regex: "^" + parts[2]}, {Not: &pricelist.Rule{Regex: "^" + parts[1]}}}
	}
	inner := slices.Concat(r.Or, r.And)
	if r.Not != nil {
		inner = append(inner, r.Not)
	}
	isEmpty := len(inner) == 0 && r.Equals+r.StartsWith+r.EndsWith+r.Contains+r.Regex == ""
	if isEmpty || lookaround().MatchString(r.Regex) {
		return errUnsupported
	}
	if _, err := regexp.Compile(r.Regex); err != nil {
		return fmt.Errorf("its pattern %q is not a regular expression", r.Regex)
	}
	for _, part := range inner {
		if err := adaptRule(part); err != nil {
			return err
		}
	}
	return nil
}
