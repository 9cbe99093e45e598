package fake

// Truth is what a correct reader finds in a workload. Input is uncached, and
// Turns are top-level.
type Truth struct {
	Turns, ToolCalls, Requests           int
	Input, Output, CacheRead, CacheWrite int
}

// Add adds u to t.
func (t *Truth) Add(u Truth) {
	t.Turns += u.Turns
	t.ToolCalls += u.ToolCalls
	t.Requests += u.Requests
	t.Input += u.Input
	t.Output += u.Output
	t.CacheRead += u.CacheRead
	t.CacheWrite += u.CacheWrite
}
