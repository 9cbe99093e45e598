package fact

import "github.com/hmz/hmz/internal/mask"

// Action describes what the owner did to a session, and how it went. The caller
// gives it a key, the session and a time.
func Action(name, result, text, failure string) Fact {
	f := Fact{Kind: Event, Confidence: Stated, Name: "hmz " + name, Status: result, Title: result, Content: Content{Input: text, Output: failure}}
	switch {
	case failure != "":
		f.Title = mask.Title(failure)
		f.Flags = Failed
	case text != "":
		f.Title = mask.Title(text) + " (" + result + ")"
	}
	return f
}
