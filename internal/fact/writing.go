package fact

// Texts yields each text that a person, a model or a tool wrote. Some may be empty.
func (c *Content) Texts(yield func(string) bool) {
	if !yield(c.Input) || !yield(c.Output) || !yield(c.Reasoning) {
		return
	}
	for part := range c.Parts.all {
		if part.Kind != CallPart && !yield(part.Text) {
			return
		}
	}
}
