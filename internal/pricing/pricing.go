// Package pricing says what a request cost: by the user's price, else by its seller's list
// price, else by the producer's own figure. It never guesses.
package pricing

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/pricing/pricelist"
)

// A Catalog prices requests. It is safe for concurrent use.
type Catalog struct {
	list     lookup
	user     map[string]UserPrice
	aliases  map[string]string
	fault    error // Why the downloaded list is not in use.
	revision func() uint64

	mu    sync.RWMutex
	cache map[[2]string]entry // By name and provider.
}

// An entry is what a model's name resolves to.
type entry struct {
	name   string  // Its plain name.
	seller string  // Who sold it, if that is known and they do not list it.
	listed *tariff // Nil if no source has it.
	used   *tariff // The user's, or else listed.
}

// NewCatalog combines the embedded list with the user's prices and aliases.
func NewCatalog(user map[string]UserPrice, aliases map[string]string) *Catalog {
	return NewCatalogWith(nil, user, aliases)
}

// NewCatalogWith is NewCatalog with a downloaded list as well.
func NewCatalogWith(downloaded pricelist.List, user map[string]UserPrice, aliases map[string]string) *Catalog {
	c := &Catalog{
		list:    lookup{pricelist.Join(downloaded, Embedded())},
		user:    user,
		aliases: aliases,
		cache:   map[[2]string]entry{},
	}
	c.revision = sync.OnceValue(func() uint64 {
		settings, _ := json.Marshal([]any{user, aliases}) // The settings hold no NaN.
		return c.list.Revision() ^ xxhash.Sum64(settings)
	})
	return c
}

// OpenCatalog is NewCatalog with the list in a file, if that exists. If it cannot be read, the
// catalog does without it, and says so in its Warnings.
func OpenCatalog(file string, user map[string]UserPrice, aliases map[string]string) *Catalog {
	downloaded, err := ReadList(file)
	c := NewCatalogWith(downloaded, user, aliases)
	if err != nil {
		c.fault = fmt.Errorf("the prices are those that hmz was built with, until you run hmz prices update: %w", err)
	}
	return c
}

// ReadList reads a downloaded list. It is empty if the file does not exist.
func ReadList(file string) (pricelist.List, error) {
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	list, err := pricelist.Parse(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return list, nil
}

// Revision changes whenever a price may have.
func (c *Catalog) Revision() uint64 { return c.revision() }

// The rows of requests that no list prices.
const (
	ByProducer = "producer" // Only its producer has priced it.
	Free       = "free"     // Its name says that it is a free variant.
	Local      = "local"    // It ran on the user's own machine.
)

// A Request is what the price of a model call depends on.
type Request struct {
	Model       string
	Provider    string // Who sold it, if that is known.
	Tier        string // The service tier, if any.
	At          model.Time
	Tokens      model.Tokens
	WebSearches int64 // Those that the provider made for it.
	USOnly      bool  // Its inference had to stay in the United States.

	// IsSum says that the tokens are those of many calls, as in a metric point. The rates
	// for long prompts then do not apply.
	IsSum bool

	// These are the producer's own figures, or zero.
	Cost        model.Money // Used only if the catalog has no price.
	CostIsGuess bool        // The producer does not know the model either, so Cost is never used.
	Window      int64       // Outranks the catalog's.
}

// Price prices a request.
func (c *Catalog) Price(request *Request) model.Price {
	e := c.entry(request.Model, request.Provider)
	result := model.Price{Model: e.name, Window: request.Window}
	if e.used == nil {
		result.Gap.Seller = e.seller
	} else {
		result.Window = cmp.Or(result.Window, e.used.Window)
		e.used.charge(request, &result)
	}
	if !result.Priced && request.Cost > 0 && !request.CostIsGuess && !isOpaque(e.name) {
		result = model.Price{
			Model:      result.Model,
			Window:     result.Window,
			Tier:       result.Gap.Tier,
			Row:        ByProducer,
			Cost:       request.Cost,
			Priced:     true,
			ByProducer: true,
		}
	}
	return result
}

// maxCached bounds the memory that invented model names can take.
const maxCached = 10_000

func (c *Catalog) entry(name, provider string) entry {
	key := [2]string{name, provider}
	c.mu.RLock()
	e, ok := c.cache[key]
	c.mu.RUnlock()
	if ok {
		return e
	}

	name = strings.Clone(name)
	provider = strings.Clone(provider)
	e = c.resolve(name, provider)

	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.cache) >= maxCached {
		clear(c.cache)
	}
	c.cache[[2]string{name, provider}] = e
	return e
}

func (c *Catalog) resolve(name, provider string) entry {
	if name == "" {
		return entry{name: "unknown"}
	}
	alias, isAliased := keyFor(c.aliases, name)
	if isAliased {
		name = c.aliases[alias]
	}
	found := c.list.find(name, provider)
	if found.Row == nil && isAliased { // The user has said which row to take.
		found = c.list.find(name, "")
	}

	e := entry{name: PlainName(name), seller: found.seller, listed: newTariff(found, spellingKey(name))}
	e.used = e.listed
	if key, isOwn := keyFor(c.user, name); isOwn {
		e.used = c.user[key].tariff(key, e.listed)
	}
	return e
}
