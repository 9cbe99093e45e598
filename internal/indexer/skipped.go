package indexer

import "github.com/hmz/hmz/internal/model"

func (c *codec) skipped(s *model.Skipped) {
	c.text((*string)(&s.Kind), &s.CLI, &s.Version, &s.Name)
	c.counts(&s.Count)
}
