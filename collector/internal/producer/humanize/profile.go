package humanize

import (
	"fmt"
	"strings"
	"time"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
)

// A profileParser reads samples of the processes that a run started.
type profileParser struct {
	path string
	// Lag is how far the system's clock for the start of a process is behind: the
	// least time that it took to see one.
	Lag *time.Duration `json:"Lag"`
}

func lagOf(sample rawjson.Value) time.Duration {
	return producer.Time(sample.Get("seen")).Sub(producer.Time(sample.Get("began")))
}

// Parse states a process, and each thread but its main one. A later sample
// outranks an earlier one by its end.
func (p *profileParser) Parse(sample rawjson.Value, w emit.Writer) {
	pid := sample.Get("pid").Raw()
	if pid == "" {
		return
	}
	if p.Lag == nil {
		p.Lag = new(lagOf(sample))
		for later := range producer.Scan(p.path) {
			if later.Get("seen").Exists() {
				*p.Lag = min(*p.Lag, lagOf(later))
			}
		}
	}
	*p.Lag = min(*p.Lag, lagOf(sample))
	var argv []string
	for _, argument := range sample.Get("argv").List() {
		argv = append(argv, argument.String())
	}
	run := runOf(p.path)
	process := emit.Program{
		ID:      emit.ID(run, "pid", pid, sample.Get("began").Raw()),
		Run:     run,
		PID:     pid,
		Name:    sample.Get("name").Text(),
		Command: strings.Join(argv, " "),
		Start:   producer.Time(sample.Get("began")).Add(max(*p.Lag, 0)),
		End:     producer.Time(sample.Get("ended")),
	}
	if process.End != 0 {
		process.Start = min(process.Start, process.End)
	}
	// Of two samples the longer figures are kept, so only the last has any.
	// A thread is a list of its id, start, end and CPU time.
	for _, t := range sample.Get("threads").List() {
		figures := ""
		if sample.Get("event").Is("left") {
			figures = fmt.Sprintf(`{"ppid":%d,"cpu":%g}`, sample.Get("ppid").Int(), t.Get("3").Float())
		}
		if id := t.Get("0").Raw(); id == pid {
			process.Figures = figures
		} else {
			thread := process
			thread.ID = emit.ID(process.ID, "thread", id)
			thread.Thread = id
			thread.Figures = figures
			thread.Start = producer.Time(t.Get("1"))
			thread.End = producer.Time(t.Get("2"))
			w.Program(thread)
		}
	}
	w.Program(process)
}
