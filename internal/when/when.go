// Package when reads times and lengths of time as people type them.
package when

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Day is 24 hours.
const Day = 24 * time.Hour

var units = map[string]time.Duration{
	"s": time.Second, "sec": time.Second, "second": time.Second,
	"m": time.Minute, "min": time.Minute, "minute": time.Minute,
	"h": time.Hour, "hr": time.Hour, "hour": time.Hour,
	"d": Day, "day": Day, "w": 7 * Day, "week": 7 * Day, "month": 30 * Day, "year": 365 * Day, "ms": time.Millisecond,
}

const longest = 200 * 365 * Day

// Length reads "90s", "1h30m", "3 days" or a bare number of seconds.
func Length(text string) (time.Duration, error) {
	amount := regexp.MustCompile(`^(\d+(?:\.\d+)?)\s*([a-z]*)\s*`)
	rest, sum := strings.ToLower(strings.TrimSpace(text)), 0.0
	for first := true; first || rest != ""; first = false {
		match := amount.FindStringSubmatch(rest)
		unit := time.Duration(0)
		if match != nil {
			if unit = units[match[2]]; unit == 0 {
				unit = units[strings.TrimSuffix(match[2], "s")]
			}
			if first && match[0] == rest && match[2] == "" {
				unit = time.Second
			}
		}
		if unit == 0 {
			return 0, fmt.Errorf("%q is not a length of time such as 90s, 2h or 3 days", text)
		}
		n, _ := strconv.ParseFloat(match[1], 64) // The pattern admits only numbers.
		sum, rest = sum+n*float64(unit), rest[len(match[0]):]
	}
	if sum > float64(longest) {
		return 0, fmt.Errorf("%q is longer than 200 years", text)
	}
	return time.Duration(sum), nil
}

// Parse reads a moment in the zone of now. A whole day or month also has a last
// moment; for anything else that equals the first.
func Parse(text string, now time.Time) (first, last time.Time, err error) {
	first, last, ok := parse(strings.Join(strings.Fields(strings.ToLower(text)), " "), now)
	switch {
	case !ok:
		err = fmt.Errorf("%q is not a time such as 2026-12-24T18:00:00Z, 2026-12-24, 2h, 3 days ago or yesterday 18:00", text)
	case first.Year() < 1970 || first.Year() > 2200:
		err = fmt.Errorf("%q is not between 1970 and 2200", text)
	}
	return first, last, err
}

func parse(text string, now time.Time) (first, last time.Time, ok bool) {
	for word, days := range map[string]int{"today": 0, "yesterday": -1} {
		if clock, found := strings.CutPrefix(text, word); found {
			text = now.AddDate(0, 0, days).Format(time.DateOnly) + clock
		}
	}
	if text == "now" {
		return now, now, true
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		return first, last, false // A year, a day or seconds: nobody can tell.
	}
	if ago, err := Length(strings.TrimSuffix(text, " ago")); err == nil {
		return now.Add(-ago), now.Add(-ago), true
	}
	if day, err := time.ParseInLocation(time.DateOnly, text, now.Location()); err == nil {
		return day, day.AddDate(0, 0, 1).Add(-1), true
	}
	if month, err := time.ParseInLocation("2006-01", text, now.Location()); err == nil {
		return month, month.AddDate(0, 1, 0).Add(-1), true
	}
	if !strings.Contains(text, "-") {
		text = now.Format(time.DateOnly) + " " + text
	}
	text = strings.ToUpper(strings.Replace(text, "t", " ", 1))
	for _, clock := range []string{" 15:04:05", " 15:04"} {
		for _, zone := range []string{"Z07:00", "Z0700", " Z07:00", " Z0700", ""} {
			if at, err := time.ParseInLocation(time.DateOnly+clock+zone, text, now.Location()); err == nil {
				return at, at, true
			}
		}
	}
	return first, last, false
}

// Zone reads a name such as Europe/Berlin or an offset such as +02:00. The empty
// name is this machine's zone.
func Zone(name string) (*time.Location, error) {
	if name == "" {
		return time.Local, nil
	}
	if at, err := time.Parse("-07:00", name); err == nil {
		_, offset := at.Zone()
		return time.FixedZone(name, offset), nil
	}
	return time.LoadLocation(name)
}

// LocalZone names this machine's zone for Zone on another, given the variable TZ.
// Go does not know the name, so where the system hides it this is now's offset.
func LocalZone(tz string, now time.Time) string {
	link, _ := os.Readlink("/etc/localtime")
	_, linked, _ := strings.Cut(link, "zoneinfo/")
	if name := cmp.Or(strings.TrimPrefix(tz, ":"), linked); name != "" {
		if _, err := time.LoadLocation(name); err == nil {
			return name
		}
	}
	return now.Format("-07:00")
}
