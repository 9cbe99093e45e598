package pi

import (
	"bufio"
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/transcript"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

const (
	swarmPrefix = ".swarm_"
	// pastIterations is how many are stated again each time that the state changes.
	pastIterations = 20
)

// swarms are the states of pipelines, which are kept in their workspace.
var swarms = transcript.Format{
	Name: "Veyyon swarm", Version: 1,
	Roots: func(home transcript.Home) []transcript.Root {
		if home.Workspace == "" {
			return nil
		}
		return []transcript.Root{{Folder: home.Workspace, Wants: func(path string, isFolder bool) bool {
			swarm, within, _ := strings.Cut(path, "/")
			return strings.HasPrefix(swarm, swarmPrefix) && (isFolder && (within == "" || within == "state") ||
				within == "state/pipeline.json" || strings.HasPrefix(within+"/", "context/") && isLog(within, isFolder))
		}}}
	},
	Recognises: func(_ string, record gjson.Result) bool {
		return record.Get("targetCount").Exists() && record.Get("agents").IsObject() && record.Get("startedAt").Exists()
	},
	NewReader: func(path string) transcript.Reader { return &pipeline{transcript.Up(path, 2)} },
}

// runOf names the run of a swarm, apart from namesakes in other workspaces.
func runOf(folder, name string) string {
	target, _ := filepath.EvalSymlinks(folder) // Empty if it has gone since.
	return fmt.Sprintf("%s-%06x", name, xxhash.Sum64String(cmp.Or(target, folder))>>40)
}

// memberOfSwarm reads the path of a swarm's session: context/swarm-<name>-<agent>-<iteration>.
func memberOfSwarm(path string) (run, agent string) {
	folder := transcript.Up(path, 2)
	name, inSwarm := strings.CutPrefix(filepath.Base(folder), swarmPrefix)
	agent, named := strings.CutPrefix(transcript.Stem(path), "swarm-"+name+"-")
	if end := strings.LastIndexByte(agent, '-'); inSwarm && named && end > 0 {
		return runOf(folder, name), agent[:end]
	}
	return "", ""
}

type pipeline struct{ folder string }

// A shift is one agent's work in one iteration.
type shift struct {
	start, end int64
	failed     bool
}

// A wave is the agents that run together, and their shifts by iteration.
type wave struct {
	agents []string
	shifts map[int64][]shift
}

// Read states the swarm as a flow, and within it a flow for each wave of each iteration.
func (p *pipeline) Read(state gjson.Result, out *emit.Out) {
	name := state.Get("name").Str
	status := emit.Status(state.Get("status").Str)
	whole := fact.Fact{Kind: fact.Flow, Confidence: fact.Stated, Name: name, Start: transcript.Time(state.Get("startedAt"))}
	if named, inPlace := strings.CutPrefix(filepath.Base(p.folder), swarmPrefix); inPlace {
		name = named
		whole.Workspace = filepath.Dir(p.folder)
	}
	whole.Run = runOf(p.folder, name)
	whole.Key = whole.Run + " " + strconv.FormatInt(whole.Start, 36)
	whole.LinkKey = whole.Run
	if status != model.StatusRunning && status != "idle" {
		whole.End = transcript.Time(state.Get("completedAt"))
		whole.Status = status
		whole.Set(fact.Failed, status == model.StatusFailed)
	}
	waves := p.waves(state, whole.Start)
	iterations := max(state.Get("targetCount").Int(), 1)
	// An agent is given its wave as that begins, so a later state must outrank this one.
	for _, agent := range state.Get("agents").Map() {
		whole.Seen = max(whole.Seen, transcript.Time(agent.Get("startedAt")))
	}
	var order []string
	for i, w := range waves {
		order = append(order, strings.Join(w.agents, ", "))
		for iteration, shifts := range w.shifts {
			if iteration <= state.Get("iteration").Int()-pastIterations {
				continue
			}
			f := whole
			f.Key, f.ParentKey = fmt.Sprint(whole.Key, " ", iteration, " ", i), whole.Key
			f.Title = fmt.Sprintf("iteration %d/%d, wave %d", iteration+1, iterations, i+1)
			f.Detail = order[i]
			spanShifts(&f, shifts, len(w.agents))
			out.Add(&f)
		}
	}
	whole.Title = strings.TrimSpace(state.Get("mode").Str + " swarm")
	whole.Detail = strings.Join(order, " → ")
	out.Add(&whole)
}

// spanShifts times a wave, which lasts until all its agents, or the swarm, have ended.
func spanShifts(f *fact.Fact, shifts []shift, agents int) {
	f.Start = shifts[0].start
	f.Seen = 0
	f.Status = ""
	f.Flags = 0
	var last int64
	for _, s := range shifts {
		f.Start = min(f.Start, s.start)
		last = max(last, s.end)
		f.Set(fact.Failed, s.failed)
		if s.end != 0 {
			agents--
		}
	}
	if agents == 0 {
		f.End = last
	}
}

func (p *pipeline) waves(state gjson.Result, since int64) (ordered []*wave) {
	waves := map[int64]*wave{}
	state.Get("agents").ForEach(func(name, agent gjson.Result) bool {
		number := agent.Get("wave").Int()
		status := agent.Get("status").Str
		if status == "pending" && number == 0 { // It has not been given its wave yet.
			number = math.MaxInt64
		}
		if waves[number] == nil {
			waves[number] = &wave{shifts: map[int64][]shift{}}
		}
		w := waves[number]
		shifts := p.logged(name.Str, since)
		w.agents = append(w.agents, name.Str)
		// An agent that waits or reruns still has the times of its last iteration.
		latest := shift{start: transcript.Time(agent.Get("startedAt")), failed: status == "failed"}
		if status != "running" {
			latest.end = transcript.Time(agent.Get("completedAt"))
		}
		if latest.start != 0 && status != "waiting" && status != "pending" {
			shifts[agent.Get("iteration").Int()] = latest
		}
		for iteration, s := range shifts {
			w.shifts[iteration] = append(w.shifts[iteration], s)
		}
		return true
	})
	for _, number := range slices.Sorted(maps.Keys(waves)) {
		ordered = append(ordered, waves[number])
	}
	return ordered
}

var logLine = regexp.MustCompile(`^\[(.+?)\] (?:Starting iteration (\d+)|Iteration (\d+) (\w+))`)

// logged reads an agent's shifts from its log, since the state holds only the latest.
func (p *pipeline) logged(agent string, since int64) map[int64]shift {
	shifts := map[int64]shift{}
	log, err := os.OpenInRoot(p.folder, filepath.Join("logs", agent+".log"))
	if err != nil {
		return shifts
	}
	defer log.Close()
	for lines := bufio.NewScanner(log); lines.Scan(); {
		match := logLine.FindStringSubmatch(lines.Text())
		if match == nil {
			continue
		}
		at := transcript.Time(gjson.Result{Str: match[1]})
		iteration := gjson.Parse(match[2] + match[3]).Int()
		if s, begun := shifts[iteration]; match[2] != "" && at >= since {
			shifts[iteration] = shift{start: at}
		} else if begun {
			shifts[iteration] = shift{s.start, at, match[4] != "completed"}
		}
	}
	return shifts
}
