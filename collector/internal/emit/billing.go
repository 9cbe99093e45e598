package emit

import "github.com/hmz/hmz/internal/fact"

// Billing is what the price of a request depends on, beside its model, its tier and its tokens.
type Billing struct {
	WebSearches int64 // Those that the provider made, and bills.
	Searched    bool  // It searched the web, and only its Cost tells how often.
	USOnly      bool  // Its inference had to stay in the United States.
	IsSum       bool  // Its usage is that of several requests.
	GuessedCost bool  // The producer does not know the model, so its Cost is a default.
}

// maxWebSearches is more than any request can make.
const maxWebSearches = 1e6

func (b *Billing) setOn(f *fact.Fact) {
	f.WebSearches = min(max(b.WebSearches, 0), maxWebSearches)
	f.Set(fact.Searched, b.Searched)
	f.Set(fact.USOnly, b.USOnly)
	f.Set(fact.IsSum, b.IsSum)
	f.Set(fact.GuessedCost, b.GuessedCost)
}
