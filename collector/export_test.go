package collector

// For the external tests, whose harness imports this package.
var (
	Sources  = sources
	Dialects = dialects
)
