package redact

import "testing"

func TestTextKeepsOnlyWhatCountsDependOn(t *testing.T) {
	for _, c := range []struct{ name, key, text, want string }{
		{"a prompt", "prompt", "Fix the cart.", ""},
		{"an unknown attribute", "shop.note", "private", ""},
		{"a model", "gen_ai.request.model", "gpt-5", "gpt-5"},
		{"a count as a string", "input_token_count", "12", "12"},
		{"a prompt that is a number", "prompt", "4111", ""},
		{"an error", "error.message", "cannot open /srv/plan.txt", "error"},
		{"an exit code", "output", "Wall time: 1s\nProcess exited with code 2\nOutput:\nprivate",
			"Process exited with code 2"},
		{"an exit code in the output", "output", "Output:\nExit code: 7", ""},
		{"a request for a title", "ai.prompt.messages", `[{"text":"Generate a title for this conversation: private"}]`,
			`"Generate a title for this conversation"`},
		{"the start of a turn", BodyKey, `["loop",{"session.id":"s","step":0,"note":"private"}]`,
			`["loop","{\"note\":\"\",\"session.id\":\"s\",\"step\":0}"]`},
		{"any other log", BodyKey, `["private",{"session.id":"s"}]`, ""},
	} {
		if got := Text(c.key, c.text); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
