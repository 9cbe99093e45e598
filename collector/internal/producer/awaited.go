package producer

import "slices"

// Awaited holds the tool calls that have no result yet, oldest first. Several may have one id.
// A parser may save it.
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

// Add takes a call, in place of an earlier report of it.
func (a *Awaited[T]) Add(c AwaitedCall[T]) {
	kept := slices.DeleteFunc(*a, func(earlier AwaitedCall[T]) bool { return earlier.Key == c.Key })
	kept = slices.Delete(kept, 0, max(len(kept)+1-maxAwaited, 0))
	kept = append(kept, c)
	*a = kept
}

// Index is that of the call which a result with an id answers, or -1. That is the first with the id in
// the latest response that has one, since an earlier response's may never be answered.
func (a *Awaited[T]) Index(issued string) int {
	found := -1
	for i, c := range *a {
		if c.Issued == issued && (found < 0 || c.Response != (*a)[found].Response) {
			found = i
		}
	}
	return found
}

// Take removes the call at an index, which may be -1.
func (a *Awaited[T]) Take(index int) (call T, found bool) {
	if index < 0 {
		return call, false
	}
	call = (*a)[index].Call
	*a = slices.Delete(*a, index, index+1)
	return call, true
}
