package collector

import (
	"slices"

	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producer/claude"
	"github.com/hmz/hmz/collector/internal/producer/codex"
	"github.com/hmz/hmz/collector/internal/producer/dsh"
	"github.com/hmz/hmz/collector/internal/producer/frameworks"
	"github.com/hmz/hmz/collector/internal/producer/gemini"
	"github.com/hmz/hmz/collector/internal/producer/genai"
	"github.com/hmz/hmz/collector/internal/producer/humanize"
	"github.com/hmz/hmz/collector/internal/producer/kimi"
	"github.com/hmz/hmz/collector/internal/producer/native"
	"github.com/hmz/hmz/collector/internal/producer/opencode"
	"github.com/hmz/hmz/collector/internal/producer/pi"
	"github.com/hmz/hmz/collector/internal/transcript"
)

// formats are tried in order on a file's first records.
var formats = slices.Concat(
	[]*transcript.Format{&otlpFiles},
	humanize.Formats, dsh.Formats, kimi.Formats, pi.Formats, codex.Formats, gemini.Formats, opencode.Formats,
	[]*transcript.Format{&claude.Hooks, &claude.Transcripts, &claude.Subagents},
)

// dialects are offered each record in order.
var dialects = []otlp.Dialect{
	claude.Dialect, codex.Dialect, gemini.Dialect, opencode.Dialect, pi.Dialect,
	frameworks.Dialect, native.Dialect, genai.Dialect,
}

// dialectsVersion is raised when a dialect is mended, as a Format's Version is.
const dialectsVersion = 1
