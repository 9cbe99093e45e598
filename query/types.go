package query

import (
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/pricing"
	"github.com/hmz/hmz/internal/storage"
)

// These name the types of this package's signatures and results for programs outside the module.
type (
	// A Store holds what was collected. collector.OpenStore opens one.
	Store = storage.Store
	// A TreeID identifies a session tree in a Store.
	TreeID = storage.ID

	// A Result is the work that a Selection picked: the summaries of its sessions, and a way to load their trees.
	Result = model.Result
	// A Summary is the summaries of the sessions of one tree.
	Summary = model.Summary
	// A SessionSummary is the totals and the state of one session under one set of labels.
	SessionSummary = model.SessionSummary
	// A Sum is what some requests used and cost.
	Sum = model.Sum

	// A SessionTree is a session with its subagents and forks, and all that was done in them.
	SessionTree = model.SessionTree
	// A Session is one conversation.
	Session = model.Session
	// A Turn is an agent's work on one prompt.
	Turn = model.Turn
	// An Item is one thing that was done, such as a request or a tool call.
	Item = model.Item
	// Depth says how much of a session tree to load.
	Depth = model.Depth

	// Time is a moment in Unix nanoseconds. Zero is a moment that is not known, or has not come.
	Time = model.Time
	// Money is billionths of a US dollar.
	Money = model.Money

	// A Catalog prices requests.
	Catalog = pricing.Catalog
	// A UserPrice is one model's prices, in dollars for a million tokens.
	UserPrice = pricing.UserPrice
)

// The depths at which a Result loads its Trees.
const (
	MetadataOnly = model.MetadataOnly
	WithContent  = model.WithContent // Also prompts, inputs, outputs and reasoning.
)

// The kinds of Turn.
const (
	Normal    = model.Normal    // A turn, or the first part of one.
	Continued = model.Continued // The part of a turn after a handoff.
	Startup   = model.Startup   // A launched command, before its first turn.
	Synthetic = model.Synthetic // Not a turn: it only gives an owner to work outside of turns.
)

// The kinds of Item.
const (
	KindFlow        = model.KindFlow
	KindTurn        = model.KindTurn
	KindRequest     = model.KindRequest
	KindToolCall    = model.KindToolCall
	KindStep        = model.KindStep
	KindEvent       = model.KindEvent
	KindOutcome     = model.KindOutcome
	KindHandoff     = model.KindHandoff
	KindMessage     = model.KindMessage
	KindTodos       = model.KindTodos
	KindTask        = model.KindTask
	KindWait        = model.KindWait
	KindMetricPoint = model.KindMetricPoint
	KindProgram     = model.KindProgram
	KindUnreadLine  = model.KindUnreadLine
)

// NewCatalog is the built-in prices with some of the caller's own, by model. An alias
// gives one name of a model the price of another.
func NewCatalog(prices map[string]UserPrice, aliases map[string]string) *Catalog {
	return pricing.NewCatalog(prices, aliases)
}
