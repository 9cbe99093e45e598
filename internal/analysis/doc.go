// Package analysis finds what went wrong in some work, who handed over to whom, what tools'
// results cost to carry, and why a cost changed. It returns data: package report words it.
//
// Findings take two steps. AddFindings reads a whole session tree when it is summarized, and
// stores the evidence in the summary. Findings then judges the summaries of a selection, with
// no need to load any tree.
package analysis
