package pricing

import (
	_ "embed"
	"sync"

	"github.com/hmz/hmz/internal/pricing/pricelist"
)

//go:generate go run ./generate

//go:embed catalogue.txt
var embeddedText string

// Embedded returns the list that hmz was built with.
var Embedded = sync.OnceValue(func() pricelist.List {
	list, err := pricelist.Parse(embeddedText)
	if err != nil {
		panic("pricing: the embedded list cannot be read: " + err.Error())
	}
	return list
})
