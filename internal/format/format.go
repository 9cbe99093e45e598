// Package format writes amounts, lengths of time, lists and commands for people.
package format

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/hmz/hmz/internal/model"
)

// DateMinute is the layout of a time to the minute.
const DateMinute = "2006-01-02 15:04"

// Dollars prints a cost, or "unpriced" for nil. With isFloor it prints it as a lower bound.
func Dollars(cost *model.Money, isFloor bool) string {
	if cost == nil {
		return "unpriced"
	}
	text := fmt.Sprintf("$%.4f", cost.Dollars())
	if cost.Dollars() >= 1 || *cost == 0 {
		text = "$" + humanize.FormatFloat("#,###.##", cost.Dollars())
	} else if cost.Dollars() < 0.00005 {
		text = "<$0.0001"
	}
	if isFloor {
		return "≥" + strings.Replace(text, "<$0.0001", "$0.0000", 1)
	}
	return text
}

// Length prints a length of time in its two largest units.
func Length(d time.Duration) string {
	s := int64(max(d, 0) / time.Second)
	switch {
	case s < 60:
		return fmt.Sprintf("%ds", s)
	case s < 3600:
		return fmt.Sprintf("%dm%02ds", s/60, s%60)
	case s < 24*3600:
		return fmt.Sprintf("%dh%02dm", s/3600, s/60%60)
	}
	return fmt.Sprintf("%dd%02dh", s/(24*3600), s/3600%24)
}

// Age prints a length of time in its largest unit, so that it seldom changes.
func Age(d time.Duration) string {
	text := Length(d)
	return text[:strings.IndexAny(text, "smhd")+1]
}

// Compact prints a count in three digits at most, as in 45.2k.
func Compact(n int64) string {
	value := float64(n)
	for _, unit := range []string{"", "k", "M", "B"} {
		if value < 99.95 && unit != "" {
			return strings.TrimSuffix(fmt.Sprintf("%.1f", value), ".0") + unit
		}
		if value < 999.5 {
			return fmt.Sprintf("%.0f%s", value, unit)
		}
		value /= 1000
	}
	return fmt.Sprintf("%.1fT", value)
}

// PerSecond prints a rate. Only a rate of zero prints as 0.
func PerSecond(rate float64) string {
	if rate > 0 && rate < 9.95 {
		return fmt.Sprintf("%.1f", max(rate, 0.1))
	}
	return Compact(int64(rate + 0.5))
}

// Count prints a number with its noun.
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

// ShellQuoted makes a text one word of a POSIX shell.
func ShellQuoted(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// ShellWord quotes a word for a POSIX shell, if it needs that.
func ShellWord(word string) string {
	isSpecial := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:@", r)
	}
	if word != "" && !strings.ContainsFunc(word, isSpecial) {
		return word
	}
	return ShellQuoted(word)
}

// ShowCommand is the command that shows a session. An id that looks like a flag stays an id.
func ShowCommand(session string) string {
	if strings.HasPrefix(session, "-") {
		return "hmz show --session " + ShellWord(session)
	}
	return "hmz show " + ShellWord(session)
}

// Join puts a separator between the parts that are not empty.
func Join(separator string, parts ...string) string {
	present := slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" })
	return strings.Join(present, separator)
}
