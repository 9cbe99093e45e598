package config

// Retention says how long work is kept.
type Retention struct{}

func (*Retention) check() error { return nil }
