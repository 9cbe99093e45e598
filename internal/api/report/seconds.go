package report

import (
	"math"
	"strconv"
	"time"

	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/model"
)

// Seconds is a length of time in whole milliseconds, so that parts add up to
// their whole. In JSON it is a number of seconds.
type Seconds int64

// secondsOf rounds a length of time down.
func secondsOf(d time.Duration) Seconds { return Seconds(d.Milliseconds()) }

func secondsBetween(start, end model.Time) Seconds { return secondsOf(analysis.Elapsed(start, end)) }

func (s Seconds) duration() time.Duration { return time.Duration(s) * time.Millisecond }

// String is for people, who want tenths only of short times.
func (s Seconds) String() string {
	if s < 60_000 {
		return strconv.FormatFloat(float64((s+50)/100)/10, 'f', -1, 64) + "s"
	}
	return format.Length(s.duration())
}

// MarshalJSON implements json.Marshaler.
func (s Seconds) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(s)/1e3, 'f', -1, 64), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *Seconds) UnmarshalJSON(text []byte) error {
	n, err := strconv.ParseFloat(string(text), 64)
	*s = Seconds(math.Round(n * 1e3))
	return err
}
