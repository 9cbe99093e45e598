package assemble_test

// This file alone knows the types of the package under test. The other files
// build facts with the functions here, and compare the text that they render.

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/pricing"
	"github.com/hmz/hmz/internal/testutil/scene"
)

// Times are seconds since the epoch, which is on the hour.
const (
	open   = -1 // No time: an end that is yet to come, or a start that is not known.
	minute = 60
	hour   = 60 * minute
)

var epoch = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC).UnixNano()

func nanos(second int) int64 {
	if second == open {
		return 0
	}
	return epoch + int64(second)*int64(time.Second)
}

// prices knows the model "m". A token costs $1 in, $2 out, $0.10 from the cache and $1.50 into it.
var prices = pricing.NewCatalog(map[string]pricing.UserPrice{
	"m": {Input: new(1e6), Output: new(2e6), CacheRead: new(0.1e6), CacheWrite: new(1.5e6), Window: 9000},
}, nil)

// A report is a fact being built. Unless changed, the transcript of the session "s" states it.
type report struct{ f fact.Fact }

type facts []report

func thing(kind fact.Kind, key string, start, end int) report {
	return report{fact.Fact{
		Kind: kind, Source: fact.FromTranscript, Confidence: fact.Stated,
		Key: key, Session: "s", Start: nanos(start), End: nanos(end),
	}}
}

func session(id string, start int) report    { return thing(fact.Session, "", start, open).of(id) }
func turn(key string, start, end int) report { return thing(fact.Turn, key, start, end) }
func step(key string, start, end int) report { return thing(fact.Step, key, start, end) }
func wait(key string, start, end int) report { return thing(fact.Wait, key, start, end) }
func call(key string, start, end int) report { return thing(fact.Tool, key, start, end).named("Bash") }
func request(key string, start, end int) report {
	return thing(fact.Request, key, start, end).model("m")
}

// moment is a thing that takes no time, and whose key does not matter.
func moment(kind fact.Kind, at int) report { return thing(kind, fmt.Sprint(kind, "@", at), at, at) }

func point(series string, at int) report {
	return thing(fact.MetricPoint, fmt.Sprint(series, at), at, at).from(fact.FromMetric).series(series).model("m").is(fact.HasUsage)
}

// command stands for a launched command.
func command(start, end int) report {
	return turn("command", start, end).of("launcher").is(fact.Launcher).launched()
}

// series makes count reports, a number of seconds apart.
func series(count, first, apart int, build func(key string, at int) report) facts {
	var all facts
	for i := range count {
		at := first + i*apart
		all = append(all, build(fmt.Sprint("at", at), at))
	}
	return all
}

func (all facts) and(more ...report) facts { return slices.Concat(all, more) }

func (r report) of(session string) report {
	r.f.Session = session
	return r
}

func (r report) in(parent string) report {
	r.f.ParentKey = parent
	return r
}

func (r report) alias(key string) report {
	r.f.Alias = key
	return r
}

func (r report) startedBy(session string) report {
	r.f.ParentSession = session
	return r
}

func (r report) forkOf(session string) report {
	r.f.ForkedFrom = session
	return r
}

func (r report) trace(id string) report {
	r.f.Trace = id
	return r
}

func (r report) from(source fact.Source) report {
	r.f.Source = source
	return r
}

func (r report) rank(rank uint8) report {
	r.f.Confidence = rank
	return r
}

func (r report) version(reader uint8) report {
	r.f.Version = reader
	return r
}

func (r report) is(flags fact.Flags) report {
	r.f.Flags |= flags
	return r
}

func (r report) named(name string) report {
	r.f.Name = name
	return r
}

func (r report) titled(title string) report {
	r.f.Title = title
	return r
}

func (r report) status(status string) report {
	r.f.Status = status
	return r
}

func (r report) detail(detail string) report {
	r.f.Detail = detail
	return r
}

func (r report) series(id string) report {
	r.f.Series = id
	return r
}

func (r report) to(target string) report {
	r.f.To = target
	return r
}

func (r report) model(name string) report {
	r.f.Model = name
	return r
}

func (r report) effort(effort string) report {
	r.f.Effort = effort
	return r
}

func (r report) purpose(purpose string) report {
	r.f.Purpose = purpose
	return r
}

func (r report) labels(labels model.Labels) report {
	r.f.Labels = labels
	return r
}

func (r report) agent(name string) report {
	r.f.Agent = name
	return r
}

func (r report) launched() report {
	r.f.Launch = "launch"
	return r
}

func (r report) seen(at int) report {
	r.f.Seen = nanos(at)
	return r
}

func (r report) billedAt(at int) report {
	r.f.At = nanos(at)
	return r
}

func (r report) claims(dollars float64) report {
	r.f.Cost = model.Dollars(dollars)
	return r
}

func (r report) uses(tokens model.Tokens) report {
	r.f.SetUsage(tokens)
	return r
}

func (r report) hashes(input, output string) report {
	r.f.Series = input
	r.f.From = output
	return r
}

func (r report) tokens(input, output int64) report {
	return r.uses(model.Tokens{Input: input, Output: output})
}

func (r report) failed() report { return r.is(fact.Failed) }

// span and logged move the report to a source that does not know the transcript's keys.
func (r report) span() report   { return r.from(fact.FromSpan).is(fact.NoStableID) }
func (r report) logged() report { return r.from(fact.FromLog).is(fact.NoStableID) }

// A cut narrows a digest in time. Zero means no bound.
type cut struct{ from, to, asOf int }

type example struct {
	name  string
	facts facts
	cut   cut
	want  string
}

// check renders each example with its facts in the order given, and reversed.
func check(t *testing.T, render func(result) string, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			got := render(resultOf(e.facts, e.cut))
			if got != e.want {
				t.Fatalf("\n got: %s\nwant: %s", got, e.want)
			}
			reversed := slices.Clone(e.facts)
			slices.Reverse(reversed)
			got = render(resultOf(reversed, e.cut))
			if got != e.want {
				t.Errorf("with the facts reversed\n got: %s\nwant: %s", got, e.want)
			}
		})
	}
}

type result struct {
	family *model.SessionTree
	digest *model.Summary
}

func resultOf(reports facts, c cut) result {
	var all []fact.Fact
	for _, r := range reports {
		all = append(all, r.f)
	}
	bound := func(second int) model.Time { return model.Time(nanos(cmp.Or(second, open))) }
	family := assemble.Assemble(all, prices)
	within := model.TimeRange{From: bound(c.from), To: bound(c.to), AsOf: bound(c.asOf)}
	return result{family, scene.Summarize(family, within)}
}

// A list collects the entries of a rendering.
type list []string

// add makes one entry of the words that are not empty.
func (l *list) add(words ...string) {
	words = slices.DeleteFunc(words, func(word string) bool { return word == "" })
	if len(words) > 0 {
		*l = append(*l, strings.Join(words, " "))
	}
}

func (l list) String() string { return cmp.Or(strings.Join(l, ", "), "none") }

// unlessZero formats a value, or gives nothing for its zero.
func unlessZero[T comparable](format string, value T) string {
	var zero T
	if value == zero {
		return ""
	}
	return fmt.Sprintf(format, value)
}

func when(holds bool, word string) string {
	if holds {
		return word
	}
	return ""
}

func clock(at model.Time) string {
	if at == 0 {
		return "open"
	}
	return fmt.Sprint(int64(at.Sub(model.Time(epoch)).Round(time.Second).Seconds()))
}

func during(start, end model.Time) string { return clock(start) + "-" + clock(end) }

func dollars(m model.Money) string { return unlessZero("$%g", m.Dollars()) }

func standing(s model.TurnKind) string {
	return map[model.TurnKind]string{model.Continued: "continued", model.Startup: "startup", model.Synthetic: "outside"}[s]
}

func (r result) items() []*model.Item {
	var items []*model.Item
	for t := range r.family.Turns {
		items = append(items, t.Items...)
	}
	return items
}

// sightings lists the real turns and all items, with the sources that saw each: "call 1-2 transcript+log".
func sightings(r result) string {
	kinds := map[model.ItemKind]string{
		model.KindRequest: "request", model.KindToolCall: "call", model.KindWait: "wait", model.KindOutcome: "outcome",
	}
	var l list
	add := func(kind string, start, end model.Time, sources model.Sources, failed bool) {
		l.add(kind, during(start, end), strings.Join(sources.Names(), "+"), when(failed, "failed"))
	}
	for t := range r.family.Turns {
		if t.Kind != model.Synthetic {
			add("turn", t.Start, t.End, t.Sources, t.Failed)
		}
		for _, it := range t.Items {
			add(kinds[it.Kind], it.Start, it.End, it.Sources, it.Failed)
		}
	}
	return l.String()
}

// turnName is a turn's key. One that no source reported is "implied", or "outside" if it is no real turn.
func turnName(t *model.Turn) string {
	switch {
	case t.Kind == model.Synthetic:
		return "outside"
	case t.Implied:
		return "implied"
	}
	return t.Key
}

// layout lists the turns with the keys of their items: "session:turn[item item]".
func layout(r result) string {
	var l list
	for t := range r.family.Turns {
		var keys []string
		for _, it := range t.Items {
			keys = append(keys, it.Key)
		}
		l.add(fmt.Sprintf("%s:%s%v", t.Session.ID, turnName(t), keys))
	}
	return l.String()
}

// subagents lists who started each: "child under parent by call".
func subagents(r result) string {
	var l list
	for _, s := range r.family.Sessions {
		switch {
		case s.Parent == nil:
		case s.ParentCall == nil:
			l.add(s.ID, "under", s.Parent.ID)
		default:
			l.add(s.ID, "under", s.Parent.ID, "by", s.ParentCall.Key)
		}
	}
	return l.String()
}

// depth counts the sessions and the longest chain of starters.
func depth(r result) string {
	longest := 0
	for _, s := range r.family.Sessions {
		length := 0
		for up := s.Parent; up != nil; up = up.Parent {
			length++
		}
		longest = max(longest, length)
	}
	return fmt.Sprintf("%d sessions, %d deep", len(r.family.Sessions), longest)
}

// endings lists the turns with their times: "t 1-5 interrupted".
func endings(r result) string {
	var l list
	for t := range r.family.Turns {
		l.add(t.Key, during(t.Start, t.End), standing(t.Kind), t.Status)
	}
	return l.String()
}

func waits(r result) string {
	var l list
	for _, it := range r.items() {
		if it.Kind == model.KindWait {
			l.add(during(it.Start, it.End), it.Name)
		}
	}
	return l.String()
}

// owners lists "agent/run" for each turn.
func owners(r result) string {
	var l list
	for t := range r.family.Turns {
		l.add(t.Agent + unlessZero("/%s", t.Run))
	}
	return l.String()
}

// quotes lists what each request cost, and by whose price.
func quotes(r result) string {
	var l list
	for _, it := range r.items() {
		l.add(dollars(it.Request.Price.Cost), it.Request.Price.Row, when(!it.Request.Price.Priced, "unpriced"))
	}
	return l.String()
}

func sum(s model.Sum) string {
	var l list
	l.add(
		unlessZero("requests=%d", s.Requests), unlessZero("failed=%d", s.Failed), unlessZero("tokens=%d", s.Tokens.Total()),
		dollars(s.Cost), unlessZero("unpriced=%d", s.Unpriced), unlessZero("claimed=%s", dollars(s.Claimed)),
	)
	return l.String()
}

// totals adds up the usage of the whole digest.
func totals(r result) string {
	var total model.Sum
	for _, s := range r.digest.Sessions {
		for _, usage := range s.Usage {
			total.Add(&usage.Sum)
		}
	}
	return sum(total)
}

// perShare makes a rendering from what a function lists of each share of the digest.
func perShare(describe func(l *list, s *model.SessionSummary)) func(result) string {
	return func(r result) string {
		var l list
		for _, s := range r.digest.Sessions {
			describe(&l, s)
		}
		return l.String()
	}
}

var shares = perShare(func(l *list, s *model.SessionSummary) {
	l.add(
		s.Session, s.Agent, during(s.First, s.Last), unlessZero("turns=%d", s.TurnsBegun()),
		unlessZero("under=%s", strings.Join(s.Lineage, "<")), when(!s.Counted, "uncounted"),
	)
})

var turnIndex = perShare(func(l *list, s *model.SessionSummary) {
	for _, t := range s.Turns {
		l.add(during(t.Start, t.End), t.Status, when(!t.Counts(), "uncounted"))
	}
})

var buckets = perShare(func(l *list, s *model.SessionSummary) {
	for _, u := range s.Usage {
		l.add(clock(u.Bucket), u.Model, u.Purpose, unlessZero("tokens=%d", u.Tokens.Total()))
	}
})

// recentSince lists the single requests that a digest still holds once it forgets those before a time.
func recentSince(second int) func(result) string {
	render := perShare(func(l *list, s *model.SessionSummary) {
		for _, spend := range s.Recent {
			l.add(clock(spend.At), dollars(spend.Cost))
		}
	})
	return func(r result) string {
		r.digest.DropRecent(model.Time(nanos(second)))
		r.digest.Shrink()
		return render(r)
	}
}

var tallies = perShare(func(l *list, s *model.SessionSummary) {
	for _, tool := range s.Tools {
		l.add(tool.Name, unlessZero("calls=%d", tool.Calls), unlessZero("errors=%d", tool.Errors))
	}
	for _, outcome := range s.Outcomes {
		l.add(outcome.Purpose, outcome.Outcome, unlessZero("x%d", outcome.Count))
	}
	for _, flow := range s.Flows {
		l.add("flow", flow.Name, during(flow.Start, flow.End))
	}
	l.add(unlessZero("unread=%d", s.Unread), unlessZero("exclusive=%d", s.Exclusive))
})

var notes = perShare(func(l *list, s *model.SessionSummary) {
	for _, note := range s.Handoffs {
		l.add(note.From, "hands to", note.To)
	}
	for _, note := range s.Messages {
		l.add(note.From, "tells", note.To, note.Text, unlessZero("(%s)", note.Error))
	}
})

var state = perShare(func(l *list, s *model.SessionSummary) {
	l.add(s.Model, s.Effort, unlessZero("context=%d", s.Context), unlessZero("window=%d", s.Window))
	l.add(unlessZero("doing %s", s.Doing))
	for _, running := range s.Calls {
		l.add("running", running.Name)
	}
	if s.Wait != nil {
		l.add("waiting since", clock(s.Wait.Start))
	}
})

var todos = perShare(func(l *list, s *model.SessionSummary) {
	for _, todo := range s.Todos {
		l.add(todo.Text, todo.Status)
	}
})

var tasks = perShare(func(l *list, s *model.SessionSummary) {
	for _, task := range s.Tasks {
		l.add(task.ID, during(task.Start, task.End), task.Status, unlessZero("firings=%d", task.Firings))
	}
})

func (l *list) addEpisodes(episodes ...model.Finding) {
	for _, e := range episodes {
		l.add(during(e.Start, e.End), unlessZero("x%d", e.Count), e.Subject, dollars(e.Cost))
	}
}

var loops = perShare(func(l *list, s *model.SessionSummary) { l.addEpisodes(s.Loops...) })

var storms = perShare(func(l *list, s *model.SessionSummary) { l.addEpisodes(s.RetryBursts...) })

var stalls = perShare(func(l *list, s *model.SessionSummary) { l.addEpisodes(s.Stalls...) })

var quiet = perShare(func(l *list, s *model.SessionSummary) {
	if s.Quiet != nil {
		l.add("since", clock(s.Quiet.Start), s.Quiet.Subject)
	}
})

var rewrites = perShare(func(l *list, s *model.SessionSummary) {
	for _, r := range s.CacheMisses {
		l.add(unlessZero("%d tokens", r.Tokens), "at", clock(r.At), "after", r.Gap.String(), dollars(r.Extra))
	}
})

var writes = perShare(func(l *list, s *model.SessionSummary) {
	for _, write := range s.Writes {
		l.add(write.File, "at", clock(write.At))
	}
})

var failures = perShare(func(l *list, s *model.SessionSummary) {
	if s.Failure != nil {
		l.add(s.Failure.String(), "at", clock(s.Failure.At))
	}
})

var skews = perShare(func(l *list, s *model.SessionSummary) { l.add(unlessZero("%v", s.Skew)) })

// everything renders the sessions and the whole digest, a part on each line.
func everything(t *testing.T, r result) string {
	t.Helper()
	digest, err := json.Marshal(r.digest)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join([]string{layout(r), sightings(r), subagents(r), endings(r), owners(r), string(digest)}, "\n")
}
