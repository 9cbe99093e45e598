package app

import (
	"os"
	"sync"

	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/price"
)

// prices follows the config file, so that a server agrees with the commands
// once the user has added a price.
type prices struct {
	settings *config.Settings
	mutex    sync.Mutex
	current  *price.Book
	version  [2]int64
}

func newPrices(s *config.Settings) *prices {
	p := &prices{settings: s, current: price.NewBook(s.Prices, s.Aliases)}
	p.version = p.fileVersion()
	return p
}

func (p *prices) fileVersion() [2]int64 {
	info, err := os.Stat(p.settings.File())
	if err != nil {
		return [2]int64{}
	}
	return [2]int64{info.Size(), info.ModTime().UnixNano()}
}

// book keeps the last good prices while the file is faulty. Every command reports the fault.
func (p *prices) book() *price.Book {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if version := p.fileVersion(); version != p.version {
		if s, err := config.Load(p.settings.Environment, nil); err == nil {
			p.current = price.NewBook(s.Prices, s.Aliases)
		}
		p.version = version
	}
	return p.current
}
