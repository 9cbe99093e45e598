package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/analysis/criticalpath"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/timeline"
)

// A Side is one of the two pieces of work that a Diff compares.
type Side struct {
	Name    string    `json:"name"`
	Kind    string    `json:"kind"`
	Started time.Time `json:"started,omitzero"` // Zero if nothing is recorded.
	Price
	Tokens         model.Tokens `json:"tokens"`
	CacheHitRate   float64      `json:"cache_hit_rate"`
	Wall           Seconds      `json:"wall_seconds"`
	CriticalPath   PathTimes    `json:"critical_path"` // They add up to Wall.
	Turns          int64        `json:"turns"`
	Requests       int64        `json:"requests"`
	ToolCalls      int64        `json:"tool_calls"`
	FailedRequests int64        `json:"failed_requests"`
	FailedCalls    int64        `json:"failed_tool_calls"`
	FailedTurns    int64        `json:"failed_turns"`
	FailedCommands int64        `json:"failed_commands"`
	Models         []ModelUse   `json:"models"` // By name.
	CLIs           []CLIVersion `json:"clis"`   // By name and version.

	about        About
	profile      *analysis.Profile
	isIncomplete bool // Some of it could not be read.
}

// The kinds of Side.
const (
	SideRun     = "run"
	SideSession = "session"
	SideDay     = "day"
	SideMedian  = "median"
)

// A ModelUse is the requests to one model.
type ModelUse struct {
	Name     string `json:"name"`
	Requests int64  `json:"requests"`
	Price
}

// A CLIVersion is a program that did some of the work.
type CLIVersion struct {
	Name    string `json:"name"`
	Version string `json:"version"` // Empty if it is not known.
}

// SideOf measures some work for a comparison. It loads every session tree.
func SideOf(work *model.Result, kind string) (*Side, error) {
	side := &Side{Name: work.Name, Kind: kind, Models: []ModelUse{}, CLIs: []CLIVersion{}, profile: new(analysis.Profile)}
	path := criticalpath.New(work)
	for sheet, err := range timeline.Sheets(work, model.MetadataOnly) {
		if err != nil {
			return nil, err
		}
		for _, leg := range path.Add(sheet) {
			side.CriticalPath.add(leg)
		}
		for _, s := range sheet.Slices {
			side.addSlice(sheet.Tree, s)
		}
	}
	for _, s := range work.Sessions {
		side.addSummary(s)
	}
	first, _ := work.Span()
	side.Started = first.UTC()
	side.Price = TotalPriceOf(work)
	side.about = Describe(work)
	side.isIncomplete = work.IsIncomplete()
	side.finish()
	return side, nil
}

func (side *Side) addSlice(tree *model.SessionTree, s *timeline.Slice) {
	switch {
	case s.Category == timeline.Session:
		side.addCLI(CLIVersion{Name: s.Turn.CLI, Version: cliVersionOf(s.Turn.Session)})
	case s.Category == timeline.Turn && s.Failed && s.Turn.Failure == nil:
		side.FailedTurns++
	case s.Item != nil && s.Sum.Requests > 0:
		side.profile.Add(tree, s.Item)
	}
}

// cliVersionOf takes a subagent that does not say to have its parent's.
func cliVersionOf(s *model.Session) string {
	for s.CLIVersion == "" && s.Parent != nil {
		s = s.Parent
	}
	return s.CLIVersion
}

func (side *Side) addCLI(cli CLIVersion) {
	cli = CLIVersion{Name: mask.Title(cli.Name), Version: mask.Title(cli.Version)}
	if cli.Name != "" && !slices.Contains(side.CLIs, cli) {
		side.CLIs = append(side.CLIs, cli)
	}
}

func (side *Side) addSummary(s *model.SessionSummary) {
	if s.Counted && isTopLevel(s) {
		side.Turns += s.TurnsBegun()
	}
	if s.Failure != nil {
		side.FailedCommands++
	}
	for _, tool := range s.Tools {
		side.ToolCalls += tool.Calls
		side.FailedCalls += tool.Errors
	}
	for i := range s.Usage {
		u := &s.Usage[i]
		side.Tokens.Add(u.Tokens)
		side.Requests += u.Requests
		side.FailedRequests += u.Failed
		if u.Requests > 0 || u.Cost > 0 || u.Tokens.Total() > 0 {
			side.addModel(ModelUse{Name: u.Model, Requests: u.Requests, Price: Price{Cost: u.Cost, IsFloor: u.Unpriced > 0}})
		}
	}
}

func (side *Side) addModel(use ModelUse) {
	i, found := slices.BinarySearchFunc(side.Models, use, func(a, b ModelUse) int { return cmp.Compare(a.Name, b.Name) })
	if !found {
		side.Models = slices.Insert(side.Models, i, ModelUse{Name: use.Name})
	}
	side.Models[i].Requests += use.Requests
	side.Models[i].plus(use.Price)
}

// finish works out the figures that follow from the others.
func (side *Side) finish() {
	side.Wall = side.CriticalPath.Total()
	side.CacheHitRate = ratio(float64(side.Tokens.CacheRead), float64(side.Tokens.Prompt()))
	slices.SortFunc(side.CLIs, func(a, b CLIVersion) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version))
	})
}

// MedianOf stands for one or more runs. Its cost, requests, tokens and models are those of the run of
// median cost, and its times those of the run of median length. Each other count is its own median.
// Of an even number of runs, the median is halfway between the middle two.
func MedianOf(runs []*Side) *Side {
	a, b := middle(runs, func(s *Side) int64 { return int64(s.Cost) })
	median := &Side{
		Name:     "the median of " + format.Count(len(runs), "run"),
		Kind:     SideMedian,
		Started:  runs[0].Started,
		Price:    Price{Cost: (a.Cost + b.Cost) / 2},
		Tokens:   meanTokens(a.Tokens, b.Tokens),
		Requests: halfway(a.Requests, b.Requests),
		Models:   []ModelUse{},
		CLIs:     []CLIVersion{},
		profile:  analysis.MeanProfile(a.profile, b.profile),
	}
	for _, use := range slices.Concat(a.Models, b.Models) {
		median.addModel(use)
	}
	for i, sum := range median.Models {
		median.Models[i].Requests = halfway(sum.Requests, 0)
		median.Models[i].Cost = sum.Cost / 2
	}

	a, b = middle(runs, func(s *Side) int64 { return int64(s.Wall) })
	median.CriticalPath = meanTimes(a.CriticalPath, b.CriticalPath)

	medianCount := func(of func(*Side) int64) int64 {
		a, b := middle(runs, of)
		return halfway(of(a), of(b))
	}
	median.Turns = medianCount(func(s *Side) int64 { return s.Turns })
	median.ToolCalls = medianCount(func(s *Side) int64 { return s.ToolCalls })
	median.FailedRequests = medianCount(func(s *Side) int64 { return s.FailedRequests })
	median.FailedCalls = medianCount(func(s *Side) int64 { return s.FailedCalls })
	median.FailedTurns = medianCount(func(s *Side) int64 { return s.FailedTurns })
	median.FailedCommands = medianCount(func(s *Side) int64 { return s.FailedCommands })

	for _, run := range runs {
		median.IsFloor = median.IsFloor || run.IsFloor
		median.isIncomplete = median.isIncomplete || run.isIncomplete
		median.about.addRemarks(&run.about, run.Name)
		for _, cli := range run.CLIs {
			median.addCLI(cli)
		}
	}
	median.finish()
	return median
}

// middle is the two runs in the middle by some measure. Of an odd number they are the same.
func middle(runs []*Side, measure func(*Side) int64) (a, b *Side) {
	sorted := slices.SortedStableFunc(slices.Values(runs), func(a, b *Side) int { return cmp.Compare(measure(a), measure(b)) })
	return sorted[(len(sorted)-1)/2], sorted[len(sorted)/2]
}

// halfway rounds up.
func halfway[N ~int64](a, b N) N { return (a + b + 1) / 2 }

func meanTokens(a, b model.Tokens) model.Tokens {
	return model.Tokens{
		Input:        halfway(a.Input, b.Input),
		Output:       halfway(a.Output, b.Output),
		CacheRead:    halfway(a.CacheRead, b.CacheRead),
		CacheWrite:   halfway(a.CacheWrite, b.CacheWrite),
		CacheWrite1h: halfway(a.CacheWrite1h, b.CacheWrite1h),
		Reasoning:    halfway(a.Reasoning, b.Reasoning),
	}
}

func meanTimes(a, b PathTimes) PathTimes {
	return PathTimes{
		Model:  halfway(a.Model, b.Model),
		Tool:   halfway(a.Tool, b.Tool),
		Person: halfway(a.Person, b.Person),
		Idle:   halfway(a.Idle, b.Idle),
		Other:  halfway(a.Other, b.Other),
	}
}
