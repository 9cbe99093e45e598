package wire

import (
	"errors"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hmz/hmz/internal/api"
)

func TestEveryFieldOfASelectionTravels(t *testing.T) {
	sent := api.Selection{
		Workspace:  "/work/a&b",
		Here:       "/work/é",
		All:        true,
		Runs:       []string{"night ly", "2026"},
		Sessions:   []string{"aa", "bb"},
		Active:     true,
		Everywhere: true,
		Agents:     []string{"coder, senior"},
		Projects:   []string{"acme/shop", "blog"},
		Branches:   []string{"fix/a,b"},
		Users:      []string{"first", "second"},
		Labels:     []string{"team=a=b", "tier="},
		Exact:      true,
		Nearby:     true,
		Start:      "2h",
		End:        "yesterday 18:00",
		At:         "2026-12-24T18:00:00+01:00",
		Window:     36*time.Hour + 1500*time.Millisecond,
		Zone:       "+05:45",
	}
	for field, value := range reflect.ValueOf(sent).Fields() {
		if value.IsZero() {
			t.Errorf("this test does not set %s", field.Name)
		}
	}

	parameters, err := url.ParseQuery(Status.Encode(sent).Encode())
	if err != nil {
		t.Fatal(err)
	}
	got, err := Status.Decode(parameters)
	if diff := cmp.Diff(sent, got); diff != "" || err != nil {
		t.Errorf("%v (-sent +got):\n%s", err, diff)
	}
}

func TestParametersAsPeopleTypeThem(t *testing.T) {
	for query, want := range map[string]api.Selection{
		"everywhere":                {Everywhere: true},
		"all=false&active=1":        {Active: true},
		"since=2h&until=1h":         {Start: "2h", End: "1h"},
		"start=2h&since=2h":         {Start: "2h"},
		"cycle=+nightly+&cycle=":    {Runs: []string{"nightly"}},
		"session=aa,+bb&session=cc": {Sessions: []string{"aa", "bb", "cc"}},
	} {
		parameters, _ := url.ParseQuery(query)
		got, err := DecodeSelection(parameters)
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v (-want +got):\n%s", query, err, diff)
		}
	}
}

func TestFaultyParametersAreRefusedByName(t *testing.T) {
	for query, name := range map[string]string{"start=1h&since=2h": "start", "all=maybe": "all", "window=0": "window"} {
		parameters, _ := url.ParseQuery(query)
		_, err := DecodeSelection(parameters)
		if !errors.Is(err, api.ErrInvalid) || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", query, err)
		}
	}
}

func TestEverySwitchIsReadAlike(t *testing.T) {
	feed, err := Feed.Decode(url.Values{"bodies": {""}})
	if err != nil || !feed.Content {
		t.Errorf("its name alone gives %v, %v", feed.Content, err)
	}
	_, feedErr := Feed.Decode(url.Values{"bodies": {"yes"}})
	_, costErr := Cost.Decode(url.Values{"requests": {"yes"}})
	if !errors.Is(feedErr, api.ErrInvalid) || !errors.Is(costErr, api.ErrInvalid) {
		t.Errorf("a value that is neither on nor off gives %v and %v", feedErr, costErr)
	}
}

func TestASummaryWithManyWarningsStillFitsATrailer(t *testing.T) {
	summary := api.TraceSummary{Slices: 7}
	summary.Warnings = slices.Repeat([]string{"a model has no price"}, 1000)
	value := EncodeSummary(summary)
	got, err := DecodeSummary(value)
	if err != nil || len(value) >= maxTrailerBytes || got.Slices != 7 || len(got.Warnings) == 0 {
		t.Errorf("%d bytes give %+v, %v", len(value), got, err)
	}
}
