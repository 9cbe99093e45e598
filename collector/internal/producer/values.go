package producer

import (
	"math"
	"strings"
	"time"

	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// absurdTime is a time that the writer rejects.
const absurdTime model.Time = -1

// Time reads ISO 8601 with a zone, or Unix seconds or milliseconds. It is zero if unreadable.
func Time(value rawjson.Value) model.Time {
	if !value.IsNumber() {
		return ParseTime(value.Text())
	}
	milliseconds := value.Float()
	if milliseconds < 1e11 {
		milliseconds *= 1000
	}
	microseconds := math.Round(min(max(milliseconds, -1), 9e12) * 1000)
	return model.Time(microseconds) * model.Time(time.Microsecond)
}

// ParseTime reads ISO 8601 with a zone. It is zero if unreadable.
func ParseTime(text string) model.Time {
	if text == "" {
		return 0
	}
	t, err := time.Parse(time.RFC3339Nano, text)
	for _, zone := range [...]string{"Z07:00", "Z0700", "Z07"} { // As other tools write it again.
		if err != nil {
			t, err = time.Parse("2006-01-02T15:04:05"+zone, strings.Replace(text, " ", "T", 1))
		}
	}

	switch {
	case err != nil:
		return 0
	case t.Year() < 1970 || t.Year() > 2200:
		return absurdTime
	}
	return model.TimeOf(t)
}

// UnixMilli is a time in whole milliseconds since 1970.
func UnixMilli(t model.Time) int64 { return int64(t) / int64(time.Millisecond) }

// Milliseconds reads a duration.
func Milliseconds(value rawjson.Value) time.Duration {
	return time.Duration(min(max(value.Float(), 0), 1e10) * float64(time.Millisecond))
}

// Text is the text of a message's content: a string, a block with a "text", or a list of either.
func Text(content rawjson.Value) string {
	if !content.IsList() {
		return blockText(content)
	}
	var parts []string
	for block := range content.Items() {
		if text := blockText(block); text != "" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "\n")
}

func blockText(block rawjson.Value) string {
	if block.IsObject() {
		return block.Field("text").Text()
	}
	return block.Text()
}

// HasAnyPrefix reports whether text begins with one of the prefixes.
func HasAnyPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

// IsUniqueID tells a response's id from the placeholder of the OpenAI Agents SDK,
// and from the three random digits that Ollama gives.
func IsUniqueID(id string) bool {
	fromOllama := strings.HasPrefix(id, "chatcmpl-") && len(id) <= len("chatcmpl-999")
	return id != "" && id != "__fake_id__" && !fromOllama
}
