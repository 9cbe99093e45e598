package metrics

import (
	"time"

	"github.com/hmz/hmz/internal/mask"
)

// A subject is a kind of thing that is counted, and so the label of its metrics.
type subject uint8

// The subjects. Their values and the places in their vectors are stored: add places
// only at the end.
const (
	modelSubject subject = iota
	agent
	tool
	purpose
	handover
	subjects
)

// A name is that of one thing. Only a handover has a To.
type name struct {
	Subject subject `json:"Subject"`
	Value   string  `json:"Value"`
	To      string  `json:"To,omitempty"`
}

// overflow is the label value of all that has no series of its own.
const overflow = "(other)"

func (s subject) overflow() name {
	if s == handover {
		return name{s, overflow, overflow}
	}
	return name{Subject: s, Value: overflow}
}

// label makes any text a short and valid label value.
func label(text string) string {
	text = mask.Title(text)
	if text == "" {
		return "unknown"
	}
	return text
}

// A vector has every number that is counted of one thing. Money is model.Money. A weight is
// not exported: it measures spending in a way that no price changes.
type vector []int64

// The places in a model's vector.
const (
	inputTokens = iota
	outputTokens
	cacheReadTokens
	cacheWriteTokens
	reasoningTokens
	unpricedTokens
	modelCost
	requests
	failedAttempts
	requestTimes
	firstTokenTimes = requestTimes + histogramSize
	modelWeight     = firstTokenTimes + histogramSize
)

// The places in an agent's vector.
const (
	turns = iota
	agentCost
	turnTimes
	agentWeight = turnTimes + histogramSize
)

// The places in a tool's vector.
const (
	succeededCalls = iota
	failedCalls
	unfinishedCalls
	callTimes
)

// outcomes are the places in a purpose's vector.
var outcomes = []string{"accepted", "kept", "refused", "skipped", "failed", overflow}

var vectorSizes = [subjects]int{
	modelSubject: modelWeight + 1,
	agent:        agentWeight + 1,
	tool:         callTimes + histogramSize,
	purpose:      len(outcomes),
	handover:     1,
}

func (s subject) vector() vector { return make(vector, vectorSizes[s]) }

func (v vector) add(other vector) {
	for i, n := range other {
		v[i] += n
	}
}

// raise makes v the high-water mark of both.
func (v vector) raise(other vector) {
	for i, n := range other {
		v[i] = max(v[i], n)
	}
}

// A histogram is part of a vector: for each bound the count of times up to it,
// then the count of all, then their sum in microseconds.
type histogram struct {
	at     int
	bounds [buckets]float64 // Seconds.
}

const (
	buckets       = 12
	histogramSize = buckets + 2
)

var (
	turnHistogram       = histogram{turnTimes, [...]float64{1, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600}}
	requestHistogram    = histogram{requestTimes, [...]float64{.5, 1, 2, 3, 5, 10, 20, 30, 60, 120, 300, 600}}
	firstTokenHistogram = histogram{firstTokenTimes, [...]float64{.1, .25, .5, .75, 1, 1.5, 2, 3, 5, 10, 30, 60}}
	callHistogram       = histogram{callTimes, [...]float64{.01, .05, .1, .5, 1, 2.5, 5, 10, 30, 60, 300, 1800}}
)

func (h *histogram) observe(v vector, took time.Duration) {
	took = max(took, 0)
	for i, bound := range h.bounds {
		if took.Seconds() <= bound {
			v[h.at+i]++
		}
	}
	v[h.at+buckets]++
	v[h.at+buckets+1] += took.Microseconds()
}
