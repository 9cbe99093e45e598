package producer

import "slices"

// Awaited holds the tool calls that have no result yet, oldest first. Several may have one id, and
// their results then come in their order. A parser may save it.
type Awaited[T any] []AwaitedCall[T]

// An AwaitedCall is a call, with what its result needs to know of it.
type AwaitedCall[T any] struct {
	Issued   string `json:"Issued"`             // The id that the model gave it.
	Key      string `json:"Key"`                // Its ID in hmz.
	Response string `json:"Response,omitempty"` // The ID of the one that made it.
	Call     T      `json:"Call"`
}

// maxAwaited bounds the calls whose results never come.
const maxAwaited = 256

// Add takes a call, in place of an earlier report of it, or of an earlier response's call with its id.
func (a *Awaited[T]) Add(c AwaitedCall[T]) {
	kept := slices.DeleteFunc(*a, func(earlier AwaitedCall[T]) bool {
		return earlier.Issued == c.Issued && (earlier.Key == c.Key || earlier.Response != c.Response)
	})
	kept = slices.Delete(kept, 0, max(len(kept)+1-maxAwaited, 0))
	kept = append(kept, c)
	*a = kept
}

// Index is that of the first call with an id, or -1.
func (a *Awaited[T]) Index(issued string) int {
	return slices.IndexFunc(*a, func(c AwaitedCall[T]) bool { return c.Issued == issued })
}

// Take removes the first call with an id.
func (a *Awaited[T]) Take(issued string) (call T, found bool) {
	i := a.Index(issued)
	if i < 0 {
		return call, false
	}
	call = (*a)[i].Call
	*a = slices.Delete(*a, i, i+1)
	return call, true
}
