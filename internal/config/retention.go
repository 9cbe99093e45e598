package config

import (
	"github.com/hmz/hmz/internal/timeparse"
)

// Retention says how long work is kept after its last activity. Zero is for ever.
type Retention struct {
	Text Length `toml:"text"` // Prompts, answers and tools' input and output. The costs stay.
	Work Length `toml:"work"` // All of it.
}

// check refuses less than a day, since "30" is seconds and "6m" is minutes.
func (r *Retention) check() error {
	for name, length := range map[string]Length{"text": r.Text, "work": r.Work} {
		if length.Duration != 0 && length.Duration < timeparse.Day {
			return faultIn("retention", name).withCause(
				`retention.%s is %v, which is less than a day: write it as "30 days" or "6 months"`, name, length)
		}
	}
	return nil
}
