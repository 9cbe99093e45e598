package analysis

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// An Exchange is one request of a conversation, with what was new in its prompt and what it asked for.
type Exchange struct {
	Request   *model.Item
	Prompted  bool          // A prompt came since the request before it.
	Compacted bool          // So did a compaction.
	Results   []*model.Item // The calls whose results came since then.
	Calls     []*model.Item // Those that its response made.
}

// ExchangesOf lists a session's requests in order. It leaves out side requests, failed attempts,
// sums of several requests, and whatever a tool does within its own call.
func ExchangesOf(s *model.Session) []Exchange {
	var exchanges []Exchange
	var calls []*model.Item
	var next Exchange
	for _, t := range s.Turns {
		next.Prompted = next.Prompted || t.Kind == model.Normal
		for _, it := range t.Items {
			switch {
			case it.Kind == model.KindEvent && it.Name == model.CompactedEvent:
				next.Compacted = true
			case it.Kind == model.KindEvent && it.Name == model.LaterPrompt:
				next.Prompted = true
			case !it.IsWork() || it.Purpose != "" || CallAbove(it) != nil:
			case it.Kind == model.KindToolCall:
				calls = append(calls, it)
			case !it.Request.IsSum && (!it.Failed || it.IsBilled()):
				next.Request = it
				exchanges = append(exchanges, next)
				next = Exchange{}
			}
		}
	}
	slices.SortStableFunc(exchanges, func(a, b Exchange) int { return cmp.Compare(a.Request.Start, b.Request.Start) })
	for _, call := range calls {
		placeCall(exchanges, call)
	}
	return exchanges
}

// placeCall gives a call to the request that made it, and its result to the first that read it.
func placeCall(exchanges []Exchange, call *model.Item) {
	firstFrom := func(at model.Time) int {
		return sort.Search(len(exchanges), func(i int) bool { return exchanges[i].Request.Start >= at })
	}
	reader := len(exchanges)
	if call.End != 0 {
		reader = firstFrom(call.End.Add(-clockSlack))
	}
	for reader < len(exchanges) && !canRead(exchanges[reader].Request, call) {
		reader++
	}
	if reader < len(exchanges) {
		exchanges[reader].Results = append(exchanges[reader].Results, call)
	}
	maker := min(firstFrom(call.Start+1), reader) - 1
	if maker >= 0 && exchanges[maker].Request.Turn == call.Turn {
		exchanges[maker].Calls = append(exchanges[maker].Calls, call)
	}
}

// clockSlack is how far two sources may disagree about one moment.
const clockSlack = 250 * time.Millisecond

// canRead reports whether a request that began at about the end of a call, or later, came after it.
// A transcript may give one moment to a call, to its result, and to the start of the next request.
func canRead(request, call *model.Item) bool {
	return call.Start < request.Start || call.End <= request.Start && call.Start < request.End
}

// CallAbove is the nearest tool call of its own turn that an item sits in, or nil.
func CallAbove(it *model.Item) *model.Item {
	const farthest = 64
	above := it.Parent
	for range farthest {
		if above == nil || above.Turn != it.Turn {
			break
		}
		if above.Kind == model.KindToolCall {
			return above
		}
		above = above.Parent
	}
	return nil
}

// OutputSize is how many bytes a call returned, if that is known. Older stores
// did not record it, and then it is known only if the tree was read WithContent.
func OutputSize(call *model.Item) (size int64, known bool) {
	size = call.ToolCall.OutputBytes
	if size == 0 {
		size = int64(mask.WholeSize(call.Content.Output))
	}
	return size, size > 0
}
