package report_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/hmz/hmz/internal/api"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

func TestSessionsAreListedWithTheirSubagentsAndFiltered(t *testing.T) {
	m := New(t)
	m.SetClock(At(100))
	first := Turn("1", "actor", "a", 0, 20)
	scout := first.Subagent("scout", 5, 15).With(Attrs{"gen_ai.conversation.id": "sub"})
	m.Send(Attrs{"hmz.workspace": "/shop", "hmz.branch": "main", "service.name": "bot"},
		first, first.Chat(sonnet, 1, 2, 0, 10), scout, scout.Chat(sonnet, 6, 7, 0, 5),
		scout.Tool("Write", `{"file_path":"svc/refund.py"}`, 8, 9),
		first.Tool("Edit", `{"file_path":"/shop/cart.py"}`, 16, 17).Failing(),
		first.Tool("Read", `{"file_path":"/shop/tax.py"}`, 18, 19))
	m.Send(Attrs{"hmz.workspace": "/shop", "hmz.branch": "fix", "service.name": "bot"}, Turn("2", "reviewer", "a", 30, 40))
	open := Turn("3", "actor", "b", 50, 90)
	m.Send(Attrs{"hmz.workspace": "/blog"}, open.Opened(), open.Tool("Write", `{"path":"/blog/no_refund.py"}`, 51, 52))

	all := m.Sessions()
	HoldToSchema(t, "sessions", all)
	HoldToSchema(t, "sessions", m.Sessions("branch=none"))
	a := all.Sessions[1]
	expect(t, "a", []any{a.Agent, a.Branch, a.Turns, a.Tokens.Output, a.Files, a.Resume},
		[]any{"reviewer", "fix", int64(2), int64(15), []string{"/shop/svc/refund.py"}, ""})

	for query, want := range map[string]string{
		"everywhere": "ba", "state=working": "b", "state=idle,Working": "ba", "state=waiting": "", "cli=BOT": "a",
		"file=refund.py": "a", "file=svc/refund.py": "a", "file=/shop/svc": "a", "file=/svc/refund.py": "",
		"file=cart.py": "", "file=tax.py": "", "workspace=/blog": "b", "limit=1": "b", "offset=1": "a",
	} {
		got := ""
		for _, s := range m.Sessions(query).Sessions {
			got += s.ID
		}
		expect(t, query, got, want)
	}

	_, err := m.Service.Sessions(t.Context(), api.SessionsRequest{States: []string{"asleep"}})
	expect(t, fmt.Sprint(err), errors.Is(err, api.ErrInvalid), true)
}
