package collector_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/access"
	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/logsync"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/pricing"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/testutil/hmztest"
	"github.com/hmz/hmz/internal/testutil/scene"
	"github.com/hmz/hmz/internal/testutil/spoil"
)

const year2199 = 229 * 365 * 86400e9

// FuzzLogs has two users send the same work, one of them with any edits to its facts.
func FuzzLogs(f *testing.F) {
	work := teamFacts(f)
	f.Add([]byte{}, "", int64(0))
	f.Add(spoil.Some, hmztest.Hostile, int64(-1))
	f.Add(bytes.Repeat(spoil.Some, 5), "[{}]", int64(math.MaxInt64))
	f.Fuzz(func(t *testing.T, choices []byte, text string, number int64) {
		checkSentBeside(t, work, spoilFacts(work, choices, text, number), number)
	})
}

// FuzzSentFacts is the part of FuzzLogs that needs no store, and so tries far more.
func FuzzSentFacts(f *testing.F) {
	work := teamFacts(f)
	prices := pricing.NewCatalog(nil, nil)
	f.Add(bytes.Repeat(spoil.Some, 5), "[{}]", int64(math.MaxInt64))
	f.Fuzz(func(t *testing.T, choices []byte, text string, number int64) {
		facts := slices.DeleteFunc(spoilFacts(work, choices, text, number), func(f fact.Fact) bool { return f.Check() != nil })
		batch, _, err := logsync.Decode(encodeLog(logsync.Part{Facts: facts}))
		must(t, err)
		summary := scene.Summarize(assemble.Assemble(batch.Parts[0].Facts, prices), model.TimeRange{})
		for _, session := range summary.Sessions {
			for _, usage := range session.Usage {
				if usage.Cost < 0 || usage.Tokens.Total() < 0 {
					t.Errorf("%s has used %+v", session.Session, usage)
				}
			}
		}
	})
}

func TestExtremeNumbersOfOneUserSpoilNobodyElsesReports(t *testing.T) {
	t.Parallel()
	work := teamFacts(t)
	for i, field := range fieldsOf(reflect.ValueOf(new(fact.Fact)).Elem()) {
		if !field.CanInt() {
			continue
		}
		for _, extreme := range []int64{-1e12, 1e10, year2199} {
			t.Run(fmt.Sprint("field ", i, " is ", extreme), func(t *testing.T) {
				t.Parallel()
				spoilt := slices.Clone(work)
				for j := range spoilt {
					fieldsOf(reflect.ValueOf(&spoilt[j]).Elem())[i].SetInt(extreme)
				}
				checkSentBeside(t, work, spoilt, 1)
			})
		}
	}
}

// checkSentBeside has one user send sound work, and another spoilt work as some edition. That may be refused.
func checkSentBeside(t *testing.T, work, spoilt []fact.Fact, edition int64) {
	m := hmztest.New(t)
	if code := sendLog(m, "careful", logsync.Part{Edition: 1, Facts: work}); code != http.StatusOK {
		t.Fatalf("sound work is answered with %d", code)
	}
	before := m.Cost("by=user").Rows[0]

	code := sendLog(m, "careless", logsync.Part{
		Stream: int64(storage.Pack(work[:1])[0].Stream), Edition: edition, LostUpto: edition, Completes: edition%2 != 0, Facts: spoilt,
	})
	if code == http.StatusBadRequest {
		return
	}
	if code != http.StatusOK {
		t.Fatalf("the answer is %d", code)
	}
	assemble.Assemble(spoilt, pricing.NewCatalog(nil, nil)) // The indexer would hide a panic.
	checkReports(t, m)

	cost := m.Cost("by=user")
	isIntact := false
	for _, row := range cost.Rows {
		isIntact = isIntact || row.Keys["user"] == "careful" && row.Tokens == before.Tokens && *row.Cost == *before.Cost
	}
	if !isIntact || *cost.Totals.Cost < *before.Cost || cost.Totals.Tokens.Output < before.Tokens.Output {
		t.Errorf("one user had %+v, and the team now has %+v", before, cost)
	}
}

// teamFacts are facts of every kind.
func teamFacts(t testing.TB) (facts []fact.Fact) {
	m := hmztest.New(t)
	m.Team("")
	streams, _, err := m.Store.Changed(t.Context(), 1)
	must(t, err)
	slices.Sort(streams)
	for tree, err := range m.Store.Trees(t.Context(), streams, storage.WithContent) {
		must(t, err)
		facts, err = storage.Unpack(facts, tree.Blocks)
		must(t, err)
	}
	slices.SortStableFunc(facts, func(a, b fact.Fact) int { return strings.Compare(a.Key, b.Key) })
	at := hmztest.At(50).UnixNano()
	return append(facts,
		fact.Fact{Kind: fact.Quota, Key: "q", Session: "plan", Name: "weekly", Start: at, Window: 300, BasisPoints: 5000, Resets: at + 1e12},
		fact.Fact{Kind: fact.Request, Flags: fact.HasUsage, Key: "r", Session: "build", Model: "house", Start: at, Cost: model.Dollars(1)},
		fact.Fact{Kind: fact.MetricPoint, Flags: fact.Cumulative, Key: "p", Session: "other", Start: at, Tokens: model.Tokens{Output: 9}},
		fact.Fact{Kind: fact.Program, Key: "make", Session: "build", Name: "make", Series: "7", Start: at, End: at + 1e9})
}

func encodeLog(parts ...logsync.Part) []byte {
	return (&logsync.Batch{Sender: strings.Repeat("a", 32), Sequence: 1, Parts: parts}).Encode()
}

func sendLog(m *hmztest.Machine, user string, parts ...logsync.Part) (code int) {
	mux := http.NewServeMux()
	m.Collector.RegisterLogs(mux, 0)
	request := httptest.NewRequest(http.MethodPost, logsync.Path, bytes.NewReader(encodeLog(parts...)))
	request.Header.Set(logsync.VersionHeader, "1")
	answer := httptest.NewRecorder()
	mux.ServeHTTP(answer, request.WithContext(access.As(request.Context(), access.Person{User: user, Role: access.Member})))
	return answer.Code
}

// spoilFacts sets fields to what another fact has there or in another field, to an extreme, or to the given text or number.
func spoilFacts(facts []fact.Fact, choices []byte, text string, number int64) []fact.Fact {
	extremes := []int64{number, 0, 1, -1, 1e9, 1e12, year2199, math.MaxInt64, math.MinInt64}
	facts = slices.Clone(facts)
	for _, e := range spoil.Edits(choices) {
		fields := fieldsOf(reflect.ValueOf(&facts[e.Where%256%len(facts)]).Elem())
		others := fieldsOf(reflect.ValueOf(&facts[e.With%256%len(facts)]).Elem())
		field, same, other := fields[e.Where/256%len(fields)], others[e.Where/256%len(fields)], others[e.With/256%len(fields)]
		switch {
		case e.How%4 == 0:
			field.Set(same)
		case e.How%4 == 1 && other.Type() == field.Type():
			field.Set(other)
		case field.CanInt():
			field.SetInt(extremes[e.With%len(extremes)])
		case field.Type() == reflect.TypeFor[fact.Flags]():
			field.SetUint(field.Uint() ^ 1<<(e.With%32))
		case field.CanUint():
			field.SetUint(uint64(e.With % 20))
		default:
			field.SetString(text)
		}
	}
	return facts
}

// fieldsOf lists the texts and numbers of a struct, at any depth.
func fieldsOf(v reflect.Value) (fields []reflect.Value) {
	for _, field := range v.Fields() {
		if field.Kind() == reflect.Struct {
			fields = append(fields, fieldsOf(field)...)
		} else if field.Kind() != reflect.Pointer {
			fields = append(fields, field)
		}
	}
	return fields
}

// checkReports asks for the reports of all that is stored, which must be JSON and lack no block.
func checkReports(t *testing.T, m *hmztest.Machine) {
	t.Helper()
	m.SetClock(hmztest.At(100))
	for _, report := range []any{m.Status(), m.Runs(), m.Sessions(), m.Stats(), m.Explain(), m.Tools(), m.Feed(), m.Quota(), m.Cost("by=day")} {
		text, err := json.Marshal(report)
		if err != nil || bytes.Contains(text, []byte("damaged")) {
			t.Fatalf("%T: %v: %s", report, err, text)
		}
	}
	if _, err := m.WriteTrace(io.Discard); err != nil && len(m.Sessions().Sessions) > 0 {
		t.Fatal(err)
	}
}
