// Package timeparse reads times and lengths of time as people type them.
package timeparse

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
	"d": Day, "day": Day, "w": 7 * Day, "week": 7 * Day, "ms": time.Millisecond,
	"mo": 30 * Day, "month": 30 * Day, "y": 365 * Day, "yr": 365 * Day, "year": 365 * Day,
}

const maxLength = 200 * 365 * Day

// checkUnits refuses a capital M, which is months in some tools and minutes in others.
func checkUnits(text string) error {
	if strings.Contains(text, "M") && regexp.MustCompile(`\d\s*M($|[^A-Za-z])`).MatchString(text) {
		return fmt.Errorf("%q is ambiguous: write m for minutes, or mo for months", text)
	}
	return nil
}

// Length reads "90s", "1h30m", "3 days", "3mo" or a bare number of seconds.
func Length(text string) (time.Duration, error) {
	if err := checkUnits(text); err != nil {
		return 0, err
	}
	amount := regexp.MustCompile(`^(\d+(?:\.\d+)?)\s*([a-z]*)\s*`)
	rest := strings.ToLower(strings.TrimSpace(text))
	sum := 0.0
	for first := true; first || rest != ""; first = false {
		match := amount.FindStringSubmatch(rest)
		var unit time.Duration
		if match != nil {
			name := match[2]
			unit = cmp.Or(units[name], units[strings.TrimSuffix(name, "s")])
			isBareNumber := first && match[0] == rest && name == ""
			if isBareNumber {
				unit = time.Second
			}
		}
		if unit == 0 {
			return 0, fmt.Errorf("%q is not a length of time such as 90s, 2h or 3 days", text)
		}
		n, _ := strconv.ParseFloat(match[1], 64) // The pattern admits only numbers.
		sum += n * float64(unit)
		rest = rest[len(match[0]):]
	}
	if sum > float64(maxLength) {
		return 0, fmt.Errorf("%q is longer than 200 years", text)
	}
	return time.Duration(sum), nil
}

// Parse reads a moment in the zone of now. A whole day or month also has a last
// moment; for anything else that equals the first.
func Parse(text string, now time.Time) (first, last time.Time, err error) {
	if err := checkUnits(text); err != nil {
		return first, last, err
	}
	first, last, ok := parse(strings.Join(strings.Fields(strings.ToLower(text)), " "), now)
	switch {
	case !ok:
		err = fmt.Errorf("%q is not a time such as 2026-12-24T18:00:00Z, 2026-12-24, "+
			"2h, 3 days ago or yesterday 18:00", text)
	case first.Year() < 1970 || first.Year() > 2200:
		err = fmt.Errorf("%q is not between 1970 and 2200", text)
	}
	return first, last, err
}

func parse(text string, now time.Time) (first, last time.Time, ok bool) {
	year, month, day := now.Date()
	for word, days := range map[string]int{"today": 0, "yesterday": -1} {
		if clock, found := strings.CutPrefix(text, word); found {
			text = time.Date(year, month, day+days, 0, 0, 0, 0, time.UTC).Format(time.DateOnly) + clock
		}
	}

	if text == "now" {
		return now, now, true
	}
	if first, last, ok := parsePeriod(text, now.Location()); ok {
		return first, last, true
	}

	if _, err := strconv.ParseFloat(text, 64); err == nil {
		return first, last, false // A bare number could be a year, a day or seconds.
	}
	length := strings.TrimSuffix(text, " ago")
	if unit, found := strings.CutPrefix(text, "last "); found {
		length = unit
		if units[unit] != 0 {
			length = "1 " + unit
		}
	}

	if ago, err := Length(length); err == nil {
		return now.Add(-ago), now.Add(-ago), true
	}
	at, ok := parseClock(text, now)
	return at, at, ok
}

// parsePeriod reads a day or a month.
func parsePeriod(text string, zone *time.Location) (first, last time.Time, ok bool) {
	for _, layout := range []string{time.DateOnly, "20060102"} {
		if day, err := time.Parse(layout, text); err == nil {
			return startOf(day, zone), startOf(day.AddDate(0, 0, 1), zone).Add(-1), true
		}
	}
	month, err := time.Parse("2006-01", text)
	return startOf(month, zone), startOf(month.AddDate(0, 1, 0), zone).Add(-1), err == nil
}

// startOf is the first moment of a date in a zone. Where the clocks skip midnight, that
// is when they jump, and where they pass it twice, the first time.
func startOf(date time.Time, zone *time.Location) time.Time {
	year, month, day := date.Date()
	start := time.Date(year, month, day, 0, 0, 0, 0, zone)
	zoneBegan, zoneEnds := start.ZoneBounds()
	if start.Day() != day {
		return zoneEnds
	}
	if earlier := zoneBegan.Add(-1); start.Sub(zoneBegan) < Day && earlier.Day() == day {
		_, offset := earlier.Zone()
		return time.Date(year, month, day, 0, 0, 0, 0, time.FixedZone("", offset)).In(zone)
	}
	return start
}

// parseClock reads a time of day, which is today's unless a date comes first.
func parseClock(text string, now time.Time) (time.Time, bool) {
	if !strings.Contains(text, "-") {
		text = now.Format(time.DateOnly) + " " + text
	}
	text = strings.NewReplacer(" at ", " ", "t", " ", " am", "am", " pm", "pm").Replace(text)
	for _, clock := range []string{" 15:04:05", " 15:04", " 3PM", " 3:04PM"} {
		for _, zone := range []string{"Z07:00", "Z0700", " Z07:00", " Z0700", ""} {
			at, err := time.ParseInLocation(time.DateOnly+clock+zone, strings.ToUpper(text), now.Location())
			if err != nil {
				continue
			}
			// A time that the clocks skipped, just after midnight, lands on the day before.
			if at.Format(time.DateOnly) != text[:len(time.DateOnly)] {
				_, at = at.ZoneBounds()
			}
			return at, true
		}
	}
	return time.Time{}, false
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

// LocalZone returns a name for this machine's zone that Zone can read on another machine.
// tz is the variable TZ. Where the system does not give a name, it is the offset at now.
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
