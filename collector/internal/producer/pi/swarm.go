package pi

import (
	"bufio"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/lazy"
	"github.com/hmz/hmz/internal/model"
)

const (
	swarmPrefix = ".swarm_"
	// pastIterations is how many are stated again each time that the state changes.
	pastIterations = 20
)

// swarms are the states of pipelines, which are kept in their workspace.
var swarms = &producer.Source{
	Name:    "Veyyon swarm",
	Version: 1,
	Roots: func(home producer.Home) []producer.Root {
		if home.Workspace == "" {
			return nil
		}
		return []producer.Root{{Folder: home.Workspace, Wants: wantsOfSwarm}}
	},
	Recognises: func(_ string, record rawjson.Value) bool {
		return record.Get("targetCount").Exists() && record.Get("agents").IsObject() && record.Get("startedAt").Exists()
	},
	NewParser: func(path string) producer.Parser { return &swarmParser{producer.Ancestor(path, 2)} },
}

// wantsOfSwarm picks from a workspace each swarm's state, and the sessions of its agents.
func wantsOfSwarm(path string, isFolder bool) bool {
	swarm, within, _ := strings.Cut(path, "/")
	switch {
	case !strings.HasPrefix(swarm, swarmPrefix):
		return false
	case within == "" || within == "state":
		return isFolder
	}
	return within == "state/pipeline.json" || strings.HasPrefix(within+"/", "context/") && isLog(within, isFolder)
}

// runOf names the run of a swarm, apart from namesakes in other workspaces.
func runOf(folder, name string) string {
	return fmt.Sprintf("%s-%06x", name, xxhash.Sum64String(producer.Resolve(folder))>>40)
}

// memberOfSwarm reads the path of a swarm's session: context/swarm-<name>-<agent>-<iteration>.
func memberOfSwarm(path string) (run, agent string) {
	folder := producer.Ancestor(path, 2)
	name, inSwarm := strings.CutPrefix(filepath.Base(folder), swarmPrefix)
	agent, named := strings.CutPrefix(producer.Stem(path), "swarm-"+name+"-")
	if end := strings.LastIndexByte(agent, '-'); inSwarm && named && end > 0 {
		return runOf(folder, name), agent[:end]
	}
	return "", ""
}

type swarmParser struct{ folder string }

// A shift is one agent's work in one iteration.
type shift struct {
	start, end model.Time
	failed     bool
}

// A wave is the agents that run together, and their shifts by iteration.
type wave struct {
	agents []string
	shifts map[int64][]shift
}

// Parse states the swarm as a flow, and within it a flow for each wave of each iteration.
func (p *swarmParser) Parse(state rawjson.Value, w emit.Writer) {
	name := state.Get("name").Text()
	status := emit.Status(state.Get("status").Text())
	whole := emit.Flow{Name: name, Start: producer.Time(state.Get("startedAt"))}
	if named, inPlace := strings.CutPrefix(filepath.Base(p.folder), swarmPrefix); inPlace {
		name = named
		whole.Workspace = filepath.Dir(p.folder)
	}
	whole.Run = runOf(p.folder, name)
	whole.ID = emit.ID(whole.Run, emit.TimeID(whole.Start))
	if status != model.StatusRunning && status != "idle" {
		whole.End = producer.Time(state.Get("completedAt"))
		whole.Status = status
		whole.Failed = status == model.StatusFailed
	}
	waves := p.waves(state, whole.Start)
	iterations := max(state.Get("targetCount").Int(), 1)
	// An agent is given its wave as that begins, so a later state must outrank this one.
	for _, agent := range state.Get("agents").Fields() {
		whole.Updated = max(whole.Updated, producer.Time(agent.Get("startedAt")))
	}
	var order []string
	for i, each := range waves {
		order = append(order, strings.Join(each.agents, ", "))
		for iteration, shifts := range each.shifts {
			if iteration <= state.Get("iteration").Int()-pastIterations {
				continue
			}
			flow := emit.Flow{
				ID:        emit.ID(whole.ID, strconv.FormatInt(iteration, 10), strconv.Itoa(i)),
				Parent:    whole.ID,
				Run:       whole.Run,
				Workspace: whole.Workspace,
				Name:      whole.Name,
				Title:     fmt.Sprintf("iteration %d/%d, wave %d", iteration+1, iterations, i+1),
				Members:   order[i],
				End:       whole.End,
			}
			timeWave(&flow, shifts, len(each.agents))
			w.Flow(flow)
		}
	}

	whole.Title = strings.TrimSpace(state.Get("mode").Text() + " swarm")
	whole.Members = strings.Join(order, " → ")
	w.Flow(whole)
}

// timeWave times a wave, which lasts until all its agents, or the swarm, have ended.
func timeWave(flow *emit.Flow, shifts []shift, agents int) {
	flow.Start = shifts[0].start
	var last model.Time
	for _, s := range shifts {
		flow.Start = min(flow.Start, s.start)
		last = max(last, s.end)
		flow.Failed = flow.Failed || s.failed
		if s.end != 0 {
			agents--
		}
	}
	if agents == 0 {
		flow.End = last
	}
}

func (p *swarmParser) waves(state rawjson.Value, since model.Time) (ordered []*wave) {
	waves := map[int64]*wave{}
	for name, agent := range state.Get("agents").Members() {
		number := agent.Get("wave").Int()
		status := agent.Get("status").Text()
		if status == "pending" && number == 0 { // It has not been given its wave yet.
			number = math.MaxInt64
		}
		if waves[number] == nil {
			waves[number] = &wave{shifts: map[int64][]shift{}}
		}
		w := waves[number]
		shifts := p.logged(name, since)
		w.agents = append(w.agents, name)
		// An agent that waits or reruns still has the times of its last iteration.
		latest := shift{start: producer.Time(agent.Get("startedAt")), failed: status == "failed"}
		if status != "running" {
			latest.end = producer.Time(agent.Get("completedAt"))
		}
		if latest.start != 0 && status != "waiting" && status != "pending" {
			shifts[agent.Get("iteration").Int()] = latest
		}
		for iteration, s := range shifts {
			w.shifts[iteration] = append(w.shifts[iteration], s)
		}
	}
	for _, number := range slices.Sorted(maps.Keys(waves)) {
		ordered = append(ordered, waves[number])
	}
	return ordered
}

var logLine = lazy.Regexp(`^\[(.+?)\] (?:Starting iteration (\d+)|Iteration (\d+) (\w+))`)

// logged reads an agent's shifts from its log, since the state holds only the latest.
func (p *swarmParser) logged(agent string, since model.Time) map[int64]shift {
	shifts := map[int64]shift{}
	log, err := os.OpenInRoot(p.folder, filepath.Join("logs", agent+".log"))
	if err != nil {
		return shifts
	}
	defer log.Close()
	for lines := bufio.NewScanner(log); lines.Scan(); {
		match := logLine().FindStringSubmatch(lines.Text())
		if match == nil {
			continue
		}
		at := producer.ParseTime(match[1])
		iteration := rawjson.Parse(match[2] + match[3]).Int()
		if s, begun := shifts[iteration]; match[2] != "" && at >= since {
			shifts[iteration] = shift{start: at}
		} else if begun {
			shifts[iteration] = shift{start: s.start, end: at, failed: match[4] != "completed"}
		}
	}
	return shifts
}
