package report_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/api/wire"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

// manyRuns has runs of one session each, with two requests.
func manyRuns(t *testing.T, count int) *Machine {
	m := New(t)
	var spans []Span
	for i := range count {
		name := fmt.Sprint(i)
		turn := Turn(name, "actor", name, 0, 9).With(Attrs{"hmz.run.id": name})
		spans = append(spans, turn, turn.Chat(sonnet, 1, 2, 0, 1), turn.Chat(sonnet, 3, 4, 0, 1))
	}
	m.Send(nil, spans...)
	return m
}

func TestPagesAddUpToTheWholeList(t *testing.T) {
	m := manyRuns(t, 7)
	var runs []report.Run
	for offset := 0; offset > 0 || runs == nil; {
		page := m.Runs("limit=3", fmt.Sprint("offset=", offset))
		HoldToSchema(t, "runs", page)
		expect(t, "the total and the notes", []int{page.Total, len(page.Notes)}, []int{7, 1})
		runs = append(runs, page.Runs...)
		offset = page.Next
	}
	expect(t, "the runs", runs, m.Runs().Runs)

	whole := m.Cost("by=run", "requests=true")
	var rows []report.Row
	var requests []report.Request
	for offset := 0; offset > 0 || rows == nil; {
		page := m.Cost("by=run", "requests=true", "limit=4", fmt.Sprint("offset=", offset))
		HoldToSchema(t, "cost", page)
		expect(t, "the totals", page.Totals, whole.Totals)
		expect(t, "the lengths", []int{page.TotalRows, *page.TotalRequests}, []int{7, 14})
		rows = append(rows, page.Rows...)
		requests = append(requests, page.Requests...)
		offset = page.Next
	}
	expect(t, "the rows", rows, whole.Rows)
	expect(t, "the requests", requests, whole.Requests)
	expect(t, "the notes of a whole list", whole.Notes, []string{})
	expect(t, "past the end", m.Runs("offset=99", "limit=9223372036854775807").Runs, []report.Run{})
}

func TestARouteIsPagedUnlessItIsAskedForEverything(t *testing.T) {
	m := manyRuns(t, 501)
	expect(t, "the notes", m.Runs().Notes, []string{"this page has 500 of the 501 runs; the next begins at offset 500"})

	request, err := wire.Runs.Decode(wire.Runs.Encode(api.RunsRequest{}))
	expect(t, "a command's page", request.Page, report.Page{})
	if err != nil || len(m.Runs("limit=0").Runs) != 501 {
		t.Errorf("the list is not whole: %v", err)
	}
	for _, wrong := range []string{"limit=-1", "limit=ten", "offset=-1", "offset=1.5"} {
		if _, err := wire.Cost.Decode(Query(wrong)); !errors.Is(err, api.ErrInvalid) {
			t.Errorf("%s gives %v", wrong, err)
		}
	}
}
