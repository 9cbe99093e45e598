package config

// Statusline says what hmz statusline shows. That command checks the names, so
// that a wrong one stops no other.
type Statusline struct {
	Preset    string   `toml:"preset"`
	Segments  []string `toml:"segments"` // In place of a preset's.
	Separator string   `toml:"separator"`
	PathRoots []string `toml:"path_roots"` // A path is shown from the first of these that holds it.
	PathWidth int      `toml:"path_width"`
}

func (s *Statusline) check() error {
	if s.PathWidth < 0 {
		return faultIn("statusline", "path_width").withCause("statusline.path_width cannot be negative")
	}
	return nil
}
