package config

// Statusline says what hmz statusline shows.
type Statusline struct{}

func (*Statusline) check() error { return nil }
