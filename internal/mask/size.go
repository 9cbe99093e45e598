package mask

// WholeSize is how many bytes a text had before Clip or Ends cut it, if either did.
func WholeSize(text string) int {
	if len(text) < MaxToolText {
		return len(text) // They leave more than this.
	}
	return originalSize(text)
}
