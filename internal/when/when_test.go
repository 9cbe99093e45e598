package when

import (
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
	for _, text := range []string{"", "soon", "2026", "12/11/2026", "2026-13-01", "3 parsecs ago", "9999-01-01", "500 years ago", "-2h"} {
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
		"90": 90 * time.Second, "0.5": 500 * time.Millisecond, "250ms": 250 * time.Millisecond, "1h30m": 90 * time.Minute, "30 days": 30 * Day, "2 mins": 2 * time.Minute,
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
