// Package progress lets long work tell whoever waits for it how far it has come.
package progress

import "context"

// A Meter is told that some of a step, such as "Reading transcripts", is done. A total of zero ends the step.
// It is safe for concurrent use.
type Meter func(step string, done, total int64)

type meterKey struct{}

// With returns a context whose work tells a meter.
func With(ctx context.Context, meter Meter) context.Context {
	return context.WithValue(ctx, meterKey{}, meter)
}

// A Step is one stretch of work with a known size.
type Step struct {
	meter Meter
	name  string
	total int64
}

// Begin starts a step, which is to be ended before anything else is printed.
func Begin[N int | int64](ctx context.Context, name string, total N) Step {
	meter, _ := ctx.Value(meterKey{}).(Meter)
	return Step{meter: meter, name: name, total: int64(total)}
}

// Reach says how much is done in all.
func (s Step) Reach(done int64) {
	if s.meter != nil && s.total > 0 {
		s.meter(s.name, min(done, s.total), s.total)
	}
}

// End ends the step.
func (s Step) End() {
	if s.meter != nil {
		s.meter(s.name, 0, 0)
	}
}
