package producer

import (
	"testing"

	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

func TestATimeIsReadHoweverItWasSaved(t *testing.T) {
	const noon = 1796126400_250_000_000
	for text, want := range map[string]model.Time{
		`"2026-12-01T12:00:00.25Z"`:       noon,
		`"2026-12-01 12:00:00.25Z"`:       noon,
		`"2026-12-01 17:30:00.25+05:30"`:  noon,
		`"2026-12-01T07:00:00.250-0500"`:  noon,
		`"2026-12-01 12:00:00.250000+00"`: noon,
		`1796126400.25`:                   noon,
		`1796126400250`:                   noon,
		`"2026-12-01T12:00:00"`:           0, // In which zone?
		`"0001-01-01T00:00:00Z"`:          -1,
		`null`:                            0,
	} {
		if got := Time(rawjson.Parse(text)); got != want {
			t.Errorf("%s: got %d, want %d", text, got, want)
		}
	}
}
