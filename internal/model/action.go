package model

import "time"

// StopEvent is the name of the event that a stop is recorded as.
const StopEvent = "hmz stop"

// An Action is one thing that the owner did to one session, such as sending it a message.
type Action struct {
	At                                   time.Time
	Session, Name, Result, Text, Failure string
	By                                   string // The agent that asked for it, if not the owner.
}
