package collector

import (
	"github.com/hmz/hmz/collector/internal/claude"
	"github.com/hmz/hmz/collector/internal/genai"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/transcript"
)

// formats are tried in order on a file's first records.
var formats = []*transcript.Format{
	&claude.Transcripts, &claude.Subagents,
	&otlpFiles,
}

// dialects are offered each record in order.
var dialects = []otlp.Dialect{
	claude.Dialect,
	genai.Dialect,
}

// dialectsVersion is raised when a dialect is mended, as a Format's Version is.
const dialectsVersion = 1
