package timeparse

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestParseReadsTimesAsPeopleTypeThem(t *testing.T) {
	now := time.Date(2026, 12, 25, 9, 30, 0, 0, time.FixedZone("", 3600))
	for text, want := range map[string]string{
		"2026-12-24T18:00:00Z":           "2026-12-24T18:00:00Z",
		"2026-12-24t18:00:00.25z":        "2026-12-24T18:00:00.25Z",
		"2026-12-24T18:00:00+02:00":      "2026-12-24T16:00:00Z",
		"2026-12-24 18:00:00 -0500":      "2026-12-24T23:00:00Z",
		"2026-12-24T18:00":               "2026-12-24T17:00:00Z",
		" 2026-12-24  18:00 ":            "2026-12-24T17:00:00Z",
		"2026-12-24":                     "2026-12-23T23:00:00Z",
		"2026-11":                        "2026-10-31T23:00:00Z",
		"2h":                             "2026-12-25T06:30:00Z",
		"1h30m ago":                      "2026-12-25T07:00:00Z",
		"3 days ago":                     "2026-12-22T08:30:00Z",
		"1 Week ago":                     "2026-12-18T08:30:00Z",
		"yesterday 18:00":                "2026-12-24T17:00:00Z",
		"Today":                          "2026-12-24T23:00:00Z",
		"8:15":                           "2026-12-25T07:15:00Z",
		"now":                            "2026-12-25T08:30:00Z",
		"2026-12-24T18:00:00.123456789Z": "2026-12-24T18:00:00.123456789Z",
	} {
		if got, _, err := Parse(text, now); err != nil || got.UTC().Format(time.RFC3339Nano) != want {
			t.Errorf("Parse(%q) = %v, %v; want %s", text, got.UTC(), err, want)
		}
	}

	for _, text := range []string{
		"", "soon", "2026", "12/11/2026", "2026-13-01", "3 parsecs ago", "9999-01-01", "500 years ago", "-2h",
	} {
		if got, _, err := Parse(text, now); err == nil {
			t.Errorf("Parse(%q) = %v, want an error", text, got)
		}
	}
}

func TestADayLastsToItsEnd(t *testing.T) {
	_, last, _ := Parse("2026-12-24", time.Date(2026, 12, 25, 0, 0, 0, 0, time.UTC))
	if got, want := last.Format(time.RFC3339Nano), "2026-12-24T23:59:59.999999999Z"; got != want {
		t.Errorf("the day ends at %s, want %s", got, want)
	}
}

func TestLength(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90":      90 * time.Second,
		"0.5":     500 * time.Millisecond,
		"250ms":   250 * time.Millisecond,
		"1h30m":   90 * time.Minute,
		"30 days": 30 * Day,
		"2 mins":  2 * time.Minute,
	} {
		if got, err := Length(text); err != nil || got != want {
			t.Errorf("Length(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "1h30", "5 && make", "h"} {
		if got, err := Length(text); err == nil {
			t.Errorf("Length(%q) = %v, want an error", text, got)
		}
	}
}

func TestTheWaysThatPeopleWriteATime(t *testing.T) {
	now := time.Date(2026, 12, 25, 20, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"20261224":          "2026-12-24 00:00",
		"6pm":               "2026-12-25 18:00",
		"6:30 PM":           "2026-12-25 18:30",
		"yesterday at 12am": "2026-12-24 00:00",
		"2026-12-01 9am":    "2026-12-01 09:00",
		"last week":         "2026-12-18 20:00",
		"Last 2 days":       "2026-12-23 20:00",
		"3mo":               "2026-09-26 20:00",
		"3m":                "2026-12-25 19:57", "3 MIN": "2026-12-25 19:57", "1y": "2025-12-25 20:00",
	} {
		if got, _, err := Parse(text, now); err != nil || got.Format("2006-01-02 15:04") != want {
			t.Errorf("Parse(%q) = %v, %v; want %s", text, got, err, want)
		}
	}

	for _, text := range []string{"3M", "3 M ago", "1M2d"} {
		_, _, timeErr := Parse(text, now)
		_, lengthErr := Length(text)
		if got := fmt.Sprint(timeErr, lengthErr); strings.Count(got, "ambiguous") != 2 {
			t.Errorf("%q gave %s", text, got)
		}
	}
}

func TestADayBeginsWhenItDoes(t *testing.T) {
	for _, c := range []struct{ zone, now, text, first, next string }{
		{"America/Santiago", "2026-09-08T12:00:00Z", "2026-09-06", "2026-09-06T04:00:00Z", "2026-09-07T03:00:00Z"}, // Midnight is skipped.
		{"America/Santiago", "2026-09-08T12:00:00Z", "2026-09-05", "2026-09-05T04:00:00Z", "2026-09-06T04:00:00Z"},
		{"America/Santiago", "2026-09-07T03:30:00Z", "yesterday", "2026-09-06T04:00:00Z", "2026-09-07T03:00:00Z"},
		{"Asia/Beirut", "2026-04-01T12:00:00Z", "2026-03-29", "2026-03-28T22:00:00Z", "2026-03-29T21:00:00Z"},
		{"America/Havana", "2026-11-03T12:00:00Z", "2026-11-01", "2026-11-01T04:00:00Z", "2026-11-02T05:00:00Z"}, // It comes twice.
		{"Atlantic/Azores", "2026-11-03T12:00:00Z", "2026-10-25", "2026-10-25T00:00:00Z", "2026-10-26T01:00:00Z"},
		{"America/Asuncion", "2023-11-03T12:00:00Z", "2023-10", "2023-10-01T04:00:00Z", "2023-11-01T03:00:00Z"},
	} {
		zone, err := Zone(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		now, _ := time.Parse(time.RFC3339, c.now)
		first, last, err := Parse(c.text, now.In(zone))
		got := first.UTC().Format(time.RFC3339) + " " + last.Add(1).UTC().Format(time.RFC3339)
		if err != nil || got != c.first+" "+c.next {
			t.Errorf("%s in %s is %s, %v; want %s %s", c.text, c.zone, got, err, c.first, c.next)
		}
	}
}
