package api

// A SessionService lists sessions.
type SessionService interface{}
