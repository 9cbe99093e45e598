package collector

import (
	"slices"

	"github.com/hmz/hmz/collector/internal/claude"
	"github.com/hmz/hmz/collector/internal/codex"
	"github.com/hmz/hmz/collector/internal/dsh"
	"github.com/hmz/hmz/collector/internal/frameworks"
	"github.com/hmz/hmz/collector/internal/gemini"
	"github.com/hmz/hmz/collector/internal/genai"
	"github.com/hmz/hmz/collector/internal/humanize"
	"github.com/hmz/hmz/collector/internal/kimi"
	"github.com/hmz/hmz/collector/internal/native"
	"github.com/hmz/hmz/collector/internal/opencode"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/pi"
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
