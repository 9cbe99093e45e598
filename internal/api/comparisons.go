package api

// A ComparisonService compares tools, and one piece of work with another.
type ComparisonService interface{}
