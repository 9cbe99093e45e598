// Package lazy puts off work that most runs of hmz never need. Hooks and status lines start
// the program several times a second, and pay for every package's initialisation.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp is regexp.MustCompile at the first use.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
