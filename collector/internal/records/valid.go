package records

import "github.com/hmz/hmz/collector/internal/rawjson"

// ErrMalformed is the fault of a record that is not JSON.
var ErrMalformed = rawjson.ErrMalformed

// Valid reports whether text is JSON that is safe to parse by recursion.
func Valid(text string) bool {
	_, err := rawjson.Check(text)
	return err == nil
}
