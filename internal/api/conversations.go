package api

// A ConversationService reads and searches what was said.
type ConversationService interface{}
