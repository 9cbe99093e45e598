package config

// Alerts says what raises an alert, and where it goes.
type Alerts struct{}

func (*Alerts) check() error { return nil }
