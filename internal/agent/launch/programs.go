package launch

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/hmz/hmz/internal/agent/gateway"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/model"

	"go.opentelemetry.io/otel/trace"

	"github.com/hmz/hmz/internal/otelexport"
	"github.com/hmz/hmz/internal/process"
	"github.com/hmz/hmz/schemas"
)

const (
	sampleInterval = 500 * time.Millisecond
	// restFactor holds the sampler under half a percent of a core, however many processes there are.
	restFactor = 200
	// maxSamples is how many a program keeps. A longer one keeps every second, then every fourth, and so on.
	maxSamples = 128
)

// A program is a process that the command has started, with what it was seen to use.
type program struct {
	process.Process // As last seen.
	command         string
	started, seen   time.Time
	samples         [][3]int64 // See schemas.ProgramUsage.
	looks, stride   int
}

// A sampler reports each program as a span, once that has ended. It misses one that lives only between two looks.
type sampler struct {
	tracer    trace.Tracer
	keepsText bool
	running   map[process.ID]*program
}

// samplePrograms reports the programs that this process starts from now on, until stop is called.
func (l *Launch) samplePrograms(s *config.Settings, gw *gateway.Gateway, labels model.Labels) (stop func() error) {
	labels.Launch = "" // Or each would be assembled again with every turn of the command.
	tracer, flush, err := newTracer(gw, attributesOf(&labels))
	if err != nil {
		return func() error { return err }
	}
	earlier := process.Descendants(os.Getpid()) // A shell's jobs, after exec.
	ctx, cancel := context.WithCancel(context.Background())
	var sampling sync.WaitGroup
	sampling.Go(func() { (&sampler{tracer: tracer, keepsText: s.KeepsText()}).run(ctx, earlier) })
	return func() error {
		cancel()
		sampling.Wait()
		return flush()
	}
}

// run samples what is below this process, but for some earlier ones, until the context ends.
func (s *sampler) run(ctx context.Context, earlier []process.Process) {
	isEarlier := map[process.ID]bool{}
	for _, p := range earlier {
		isEarlier[p.ID] = true
	}
	tree := process.NewTree(os.Getpid())
	for rest := sampleInterval; ; {
		select {
		case <-ctx.Done():
			s.take(nil, time.Now())
			return
		case <-time.After(rest):
		}
		began := time.Now()
		s.take(slices.DeleteFunc(tree.Scan(), func(p process.Process) bool { return isEarlier[p.ID] }), began)
		rest = min(max(sampleInterval, restFactor*time.Since(began)), time.Minute)
	}
}

// take notes the processes that run at a moment, and reports those that no longer do.
func (s *sampler) take(processes []process.Process, now time.Time) {
	running := make(map[process.ID]*program, len(processes))
	for _, p := range processes {
		own := s.running[p.ID]
		if own == nil {
			own = &program{started: p.Start, stride: 1}
		}
		if s.keepsText && own.Name != p.Name { // It is new, or has become another program.
			own.command = p.Command()
		}
		own.add(p, now)
		running[p.ID] = own
	}
	for id, p := range s.running {
		if running[id] == nil {
			s.report(p)
		}
	}
	s.running = running
}

func (p *program) add(latest process.Process, now time.Time) {
	p.Process = latest
	p.seen = now
	p.looks++
	if p.looks%p.stride != 0 {
		return
	}
	p.samples = append(p.samples, p.sample())
	if len(p.samples) < maxSamples {
		return
	}
	for i := range maxSamples / 2 {
		p.samples[i] = p.samples[2*i+1]
	}
	p.samples = p.samples[:maxSamples/2]
	p.stride *= 2
}

func (p *program) sample() [3]int64 {
	return [3]int64{p.seen.Sub(p.started).Milliseconds(), p.CPU.Milliseconds(), p.Memory}
}

// report ends a program when it was last seen.
func (s *sampler) report(p *program) {
	samples := slices.Compact(append(p.samples, p.sample()))
	usage, _ := json.Marshal(map[string]any{"ppid": p.Parent, "cpu": p.CPU.Seconds(), "samples": samples}) // Numbers always encode.
	attributes := otelexport.Texts(
		schemas.ProgramID, strconv.Itoa(p.PID),
		schemas.ProgramCommand, p.command,
		schemas.ProgramUsage, string(usage),
	)
	name := otelexport.Clean(p.Name)
	_, span := s.tracer.Start(context.Background(), name, trace.WithTimestamp(p.started), trace.WithAttributes(attributes...))
	span.End(trace.WithTimestamp(p.seen))
}
