package app

import (
	"sync"

	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/pricing"
)

// prices follows the settings, so that a server agrees with the commands once the
// user has added a price.
type prices struct {
	settings *config.Reloader
	mutex    sync.Mutex
	source   *config.Settings
	current  *pricing.Catalog
}

func (p *prices) book() *pricing.Catalog {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if s := p.settings.Current(); s != p.source {
		p.source = s
		p.current = pricing.NewCatalog(s.Prices, s.Aliases)
	}
	return p.current
}
