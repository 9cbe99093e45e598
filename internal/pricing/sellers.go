package pricing

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/lazy"
	"github.com/hmz/hmz/internal/pricing/pricelist"
)

// The sellers that the rules in this package name.
const (
	anthropic  = "anthropic"
	bedrock    = "aws"
	google     = "google"
	moonshot   = "moonshotai"
	openAI     = "openai"
	openRouter = "openrouter"
)

// sellerWords finds sellers by a word in what producers call them, where the sources' rules do not,
// or find another: "azure.ai.openai" is not OpenAI. The first that fits is used.
var sellerWords = []struct{ word, seller string }{
	{"openrouter", openRouter},
	{"azure", "azure"},
	{"bedrock", bedrock},
	{"vertex", google},
	{"copilot", "github-copilot"},
	{"kimi", moonshot},
	{"vercel", "vercel-ai-gateway"},
	{"fireworks", "fireworks"},
	{"together", "together"},
}

// otherMakers finds makers by the start of a model's name, where the sources' rules do not.
var otherMakers = map[string]string{"k": moonshot, "gemma-": google, "glm-": "zai", "mimo-": "xiaomi"}

// atMakersPrice are the sellers that charge what the maker does for a model that they do not list.
// Some resell at that price. The others give their name to an API that many makers offer.
var atMakersPrice = []string{"azure", "github-copilot", google, anthropic, openAI, moonshot}

// localRuntime matches the programs that run a model on the user's own machine.
var localRuntime = lazy.Regexp(`^(?:ollama(?:[-_](?:chat|local))?|lm[-_ ]?studio|llama[-_.]?cpp|` +
	`(?:hosted_)?vllm|mlx|localai|oss)(?:\.\w+)?$`)

// A lookup finds rows in a list.
type lookup struct{ pricelist.List }

// A listing is a row with where it is from. With no Row, it says only who sells the model.
type listing struct {
	*pricelist.Row
	seller string
	source pricelist.Source
}

// name is the row's name, such as "anthropic/claude-opus-5-5".
func (l listing) name() string {
	if l.seller == "" {
		return l.ID
	}
	return l.seller + "/" + l.ID
}

// noCharge is the listing of a model that nobody bills.
func noCharge(id string) listing {
	zero := &pricelist.Rate{}
	rates := pricelist.Rates{Input: zero, Output: zero, WebSearches: zero}
	return listing{Row: &pricelist.Row{ID: id, Prices: pricelist.Schedule{{Prices: rates}}}}
}

// find finds a model at whoever sold it. That is the provider that its producer names, or else the
// one that the shape of the name tells of, or else its maker. A reseller that does not list the
// model leaves it unpriced: "x/y" may cost several times as much at one as at another.
func (l lookup) find(name, provider string) listing {
	name = windowSuffix().ReplaceAllString(strings.ToLower(strings.TrimSpace(name)), "")
	provider = strings.ToLower(strings.TrimSpace(provider))
	prefix, rest, hasPrefix := strings.Cut(name, "/")
	runsLocally := localRuntime().MatchString(provider) || hasPrefix && localRuntime().MatchString(prefix)
	switch {
	case isOpaque(name):
		return listing{}
	case strings.HasSuffix(name, ":free") || strings.HasSuffix(name, "-free"):
		return noCharge(Free)
	case strings.HasPrefix(provider, "ollama") && strings.HasSuffix(provider, "cloud"),
		runsLocally && strings.HasSuffix(name, "cloud"):
		return listing{seller: "ollama-cloud"}
	case runsLocally:
		return noCharge(Local)
	}

	seller := l.sellerNamed(provider)
	namesItsSeller := hasPrefix || strings.Contains(name, "@") || bedrockPrefix().MatchString(name)
	isOnlyAnAPI := namesItsSeller && (seller == anthropic || seller == openAI)
	if seller != "" && !isOnlyAnAPI {
		if hasPrefix && l.sellerNamed(prefix) == seller && l.at(seller, name).Row == nil {
			name = rest
		}
		if found := l.at(seller, name); found.Row != nil || !slices.Contains(atMakersPrice, seller) {
			return found
		}
	}
	return l.byName(name)
}

// byName finds a model whose seller nobody has stated.
func (l lookup) byName(name string) listing {
	last := lastSegment(name)
	if bedrockPrefix().MatchString(last) {
		return l.at(bedrock, last)
	}
	if isClaude(last) && strings.Contains(last, "@") { // Vertex AI's form.
		if found := l.at(google, last); found.Row != nil {
			return found
		}
	}

	prefix, rest, hasPrefix := strings.Cut(name, "/")
	if hasPrefix {
		if prefix == "accounts" || prefix == "@cf" { // Fireworks' and Cloudflare's own forms.
			return l.at(l.makerOf(strings.TrimSuffix(name, last)), name)
		}
		if found := l.at(openRouter, name); found.Row != nil {
			return found
		}
		if l.sellerNamed(prefix) != "" {
			return l.find(rest, prefix)
		}
	}
	plain := PlainName(name)
	if found := l.at(l.makerOf(plain), last); found.Row != nil {
		return found
	}
	for start, maker := range otherMakers {
		if !strings.HasPrefix(plain, start) {
			continue
		}
		if found := l.at(maker, last); found.Row != nil {
			return found
		}
	}
	return listing{}
}

func (l lookup) sellerNamed(name string) string {
	if name == "" {
		return ""
	}
	if seller := l.sellerWhere(func(s *pricelist.Seller) bool { return s.ID == name }); seller != "" {
		return seller
	}
	for _, known := range sellerWords {
		if strings.Contains(name, known.word) && !strings.Contains(name, "huggingface") {
			return known.seller
		}
	}
	if seller := l.sellerWhere(func(s *pricelist.Seller) bool { return s.NameMatch.Matches(name) }); seller != "" {
		return seller
	}
	if stem, _, found := strings.Cut(name, "."); found { // Such as "groq.chat".
		return l.sellerNamed(stem)
	}
	return ""
}

func (l lookup) makerOf(name string) string {
	return l.sellerWhere(func(s *pricelist.Seller) bool { return s.ModelMatch.Matches(name) })
}

func (l lookup) sellerWhere(is func(*pricelist.Seller) bool) string {
	for _, section := range l.List {
		if seller := section.Seller(); is(seller) {
			return seller.ID
		}
	}
	return ""
}

// at finds a model among one seller's rows, under the closest spelling that they have.
func (l lookup) at(seller, name string) listing {
	for _, spelling := range spellingsAt(seller, name) {
		if found := l.rowWhere(seller, func(row *pricelist.Row) bool { return row.Matches(spelling) }); found.Row != nil {
			return found
		}
	}
	return listing{seller: seller}
}

func spellingsAt(seller, name string) []string {
	undated := withoutSuffix(name, "20", snapshot())
	switch {
	case seller == bedrock && bedrockPrefix().MatchString(lastSegment(name)):
		return []string{lastSegment(name)} // Its region is part of its price.
	case seller == openRouter:
		return []string{name, undated}
	}
	plain := PlainName(name)
	return slices.Compact([]string{name, undated, plain, cmp.Or(samePrice[plain], plain)})
}

func (l lookup) rowWhere(seller string, is func(*pricelist.Row) bool) listing {
	for _, section := range l.List {
		if section.Seller().ID != seller {
			continue
		}
		if i := slices.IndexFunc(section.Rows(), is); i >= 0 {
			return listing{Row: section.Rows()[i], seller: seller, source: section.Source}
		}
	}
	return listing{seller: seller}
}
