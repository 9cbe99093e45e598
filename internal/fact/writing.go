package fact

// Writing yields each text of the fact that a reader of its conversation may be shown. Some may be empty.
func (f *Fact) Writing(yield func(string) bool) {
	c := &f.Content
	if !yield(f.Title) || !yield(c.Input) || !yield(c.Output) || !yield(c.Reasoning) {
		return
	}
	for part := range c.Parts.all {
		if part.Kind != CallPart && !yield(part.Text) {
			return
		}
	}
}
