package collector

import (
	"slices"

	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/producer/claude"
	"github.com/hmz/hmz/collector/internal/producer/cline"
	"github.com/hmz/hmz/collector/internal/producer/codex"
	"github.com/hmz/hmz/collector/internal/producer/copilot"
	"github.com/hmz/hmz/collector/internal/producer/dsh"
	"github.com/hmz/hmz/collector/internal/producer/frameworks"
	"github.com/hmz/hmz/collector/internal/producer/gemini"
	"github.com/hmz/hmz/collector/internal/producer/genai"
	"github.com/hmz/hmz/collector/internal/producer/humanize"
	"github.com/hmz/hmz/collector/internal/producer/kimi"
	"github.com/hmz/hmz/collector/internal/producer/native"
	"github.com/hmz/hmz/collector/internal/producer/opencode"
	"github.com/hmz/hmz/collector/internal/producer/pi"
	"github.com/hmz/hmz/collector/internal/producer/qwen"
)

// producers is all that hmz can read. To add one, give it a package under internal/producer and
// list it here. Dialects are offered each record in this order, so the last three stay last: the
// first two of them translate for genai, which takes whatever is left.
var producers = []producer.Producer{
	humanize.Producer,
	dsh.Producer,
	kimi.Producer,
	pi.Producer,
	copilot.Producer,
	qwen.Producer,
	cline.Producer,
	codex.Producer,
	gemini.Producer,
	opencode.Producer,
	claude.Producer,
	frameworks.Producer,
	native.Producer,
	genai.Producer,
}

// dialects are those of all producers, in the order in which they are offered a record.
var dialects = func() (all []otlp.Dialect) {
	for _, p := range producers {
		if d := p.Dialect; d.Span != nil || d.Log != nil || d.Point != nil {
			all = append(all, d)
		}
	}
	slices.SortStableFunc(all, func(a, b otlp.Dialect) int { return b.Priority - a.Priority })
	return all
}()

// otlpReader names the dialects together, as a source's Name does its parser.
const otlpReader = "OTLP"

// dialectsVersion is raised when a dialect is corrected, as a source's Version is.
const dialectsVersion = 4

// sources are every kind of file: saved OTLP, and those of all producers.
var sources = func() []*producer.Source {
	all := []*producer.Source{otlpFiles}
	for _, p := range producers {
		all = append(all, p.AllSources()...)
	}
	return all
}()

// parsersVersion changes when any source is added or corrected.
func parsersVersion() (sum int64) {
	for _, source := range sources {
		sum += int64(source.Version)
	}
	return sum
}

// IsCLI reports whether a name is that of a coding CLI whose files hmz reads.
func IsCLI(name string) bool {
	return slices.ContainsFunc(producers, func(p producer.Producer) bool { return p.Name == name && len(p.Sources) > 0 })
}

// HomeVariables lists the variables that decide where the CLIs' files are looked for.
func HomeVariables(home string, getenv func(string) string) []string {
	var names []string
	rootsOf(producer.Home{Folder: home, Getenv: func(name string) string {
		names = append(names, name)
		return getenv(name)
	}})
	slices.Sort(names)
	return slices.Compact(names)
}
