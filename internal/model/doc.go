// Package model has the plain types that describe agents' work. It does no I/O.
//
// A SessionTree is everything that is known of some related sessions: their Turns, and the
// Items of each. A Summary is the small part of that which most reports need, and which the
// store keeps. A Result is the summaries that a query selected, with a way to load their trees.
package model
