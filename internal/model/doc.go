// Package model has the plain types that describe agents' work. It does no I/O.
package model
