package model

import "time"

// An Action is one thing that the owner did to one session, such as sending it a message.
type Action struct {
	At                                   time.Time
	Session, Name, Result, Text, Failure string
	By                                   string // The agent that asked for it, if not the owner.
}
