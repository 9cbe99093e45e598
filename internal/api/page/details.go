package page

import (
	"fmt"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/timeline"
	"github.com/hmz/hmz/query"
)

// Details are what is known of one slice, in the order in which to show it.
type Details []detail

type detail struct {
	Name  string `json:"name"`
	Value any    `json:"value"`
}

// DetailsOf describes one slice of some work. Session is the work of only the slice's session, or nil.
func DetailsOf(work, session *model.Result, ref timeline.Ref) (*Details, error) {
	slice, err := find(work, session, ref)
	if err != nil {
		return nil, err
	}
	if slice == nil {
		return nil, fmt.Errorf("%w: %s holds no such slice", query.ErrNotFound, work.Name)
	}

	details := Details{}
	for _, attr := range slice.AppendDetails(nil) {
		details = append(details, detail{attr.Key, attr.Value.Any()})
	}
	if slice.Item != nil && slice.Item.Kind == model.KindRequest {
		details = append(details, exchangeOf(slice.Item)...)
	}
	return &details, nil
}

// find avoids reading the content of a whole run where the slice's session is enough. It is not
// for a message from another session, nor for the session's own slice, which sums only the selected work.
func find(work, session *model.Result, ref timeline.Ref) (*timeline.Slice, error) {
	if session != nil {
		slice, err := timeline.Find(session, ref)
		if err != nil || slice != nil && slice.Category != timeline.Session {
			return slice, err
		}
	}
	return timeline.Find(work, ref)
}
