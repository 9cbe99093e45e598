package fact

// Action describes what the owner did to a session, and how it went. The caller
// gives it a key, the session and a time.
func Action(name, result, text, failure string) Fact {
	f := Fact{Kind: Event, Rank: Stated, Name: "hmz " + name, Status: result, Title: result, Body: Body{Input: text, Output: failure}}
	switch {
	case failure != "":
		f.Title, f.Flags = Headline(failure), Failed
	case text != "":
		f.Title = Headline(text) + " (" + result + ")"
	}
	return f
}
