package rawjson

import (
	"strings"

	"github.com/hmz/hmz/internal/jsonstring"
)

// view is what a string says. Unless it has escapes, it is part of v's text.
func (v Value) view() string {
	quoted := v.quoted()
	if strings.IndexByte(quoted, '\\') < 0 {
		return quoted
	}
	return jsonstring.Decode(quoted)
}

// quoted is what lies between a string's quotes.
func (v Value) quoted() string {
	if len(v.text) < 2 || v.text[0] != '"' {
		return ""
	}
	return v.text[1 : len(v.text)-1]
}
