package humanize

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/thread"
	"github.com/hmz/hmz/collector/internal/transcript"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// A profile is samples of the processes that a run started.
type profile struct {
	path string
	// Lag is how far the system's clock for the start of a process is behind: the
	// least time that it took to see one.
	Lag *int64 `json:"Lag"`
}

func lagOf(sample gjson.Result) int64 {
	return transcript.Time(sample.Get("seen")) - transcript.Time(sample.Get("began"))
}

// Read states a process, and each thread but its main one. A later sample
// outranks an earlier one by its end.
func (p *profile) Read(sample gjson.Result, out *emit.Out) {
	pid := sample.Get("pid").Raw
	if pid == "" {
		return
	}
	if p.Lag == nil {
		p.Lag = new(lagOf(sample))
		for later := range thread.Scan(p.path) {
			if later.Get("seen").Exists() {
				*p.Lag = min(*p.Lag, lagOf(later))
			}
		}
	}
	*p.Lag = min(*p.Lag, lagOf(sample))
	var argv []string
	for _, argument := range sample.Get("argv").Array() {
		argv = append(argv, argument.String())
	}
	run := runOf(p.path)
	command := strings.Join(argv, " ")
	process := fact.Fact{
		Kind: fact.Program, Confidence: fact.Stated, Key: run + " pid " + pid + " " + sample.Get("began").Raw, ParentKey: run, LinkKey: run,
		Series: pid, Name: sample.Get("name").Str, Title: mask.Title(command),
		End: transcript.Time(sample.Get("ended")), Labels: model.Labels{Run: run}, Content: fact.Content{Input: command},
	}
	process.Start = transcript.Time(sample.Get("began")) + max(*p.Lag, 0)
	if process.End != 0 {
		process.Start = min(process.Start, process.End)
	}
	// The longest body wins a merge, so only the last sample has figures.
	for _, t := range sample.Get("threads").Array() {
		figures := ""
		if sample.Get("event").Str == "left" {
			figures = fmt.Sprintf(`{"ppid":%d,"cpu":%g}`, sample.Get("ppid").Int(), t.Get("3").Float())
		}
		if id := t.Get("0").Raw; id == pid {
			process.Content.Output = figures
		} else {
			f := process
			f.Key = process.Key + " thread " + id
			f.Detail = id
			f.Content.Output = figures
			f.Start = transcript.Time(t.Get("1"))
			f.End = transcript.Time(t.Get("2"))
			out.Add(&f)
		}
	}
	out.Add(&process)
}
