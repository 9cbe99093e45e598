package config

import (
	"sync"

	"github.com/hmz/hmz/internal/pricing"
)

// Prices returns a function that gives the catalogue for the current settings,
// so that a server agrees with the commands once the user has added a price.
func Prices(settings *Reloader) func() *pricing.Catalog {
	var mutex sync.Mutex
	var source *Settings
	var catalog *pricing.Catalog
	return func() *pricing.Catalog {
		mutex.Lock()
		defer mutex.Unlock()
		if current := settings.Current(); current != source {
			source = current
			catalog = pricing.NewCatalog(current.Prices, current.Aliases)
		}
		return catalog
	}
}
