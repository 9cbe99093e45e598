package config

// ImportsTranscripts reports whether this machine's transcripts go into the store unasked.
func (s *Settings) ImportsTranscripts() bool { return s.Store == "" || s.Transcripts }
