package statusline

import (
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/hmz/hmz/internal/testutil/hmztest"
	"github.com/hmz/hmz/internal/testutil/spoil"
)

// Any input makes one line, which cannot drive the terminal and has no number that has overflowed.
func FuzzInput(f *testing.F) {
	f.Add(`{"session_id":"s","session_name":"Go","model":{"id":"m","display_name":"Opus"},"fast_mode":true,"effort":{"level":"high"},`+
		`"cost":{"total_cost_usd":1.5,"total_duration_ms":9000,"total_api_duration_ms":900},"pr":{"number":7,"review_state":"approved"},`+
		`"context_window":{"context_window_size":200000,"used_percentage":8,"current_usage":{"input_tokens":900,"cache_read_input_tokens":50}},`+
		`"rate_limits":{"five_hour":{"used_percentage":91,"resets_at":1796126400},"seven_day":{"used_percentage":4}}}`, []byte{})
	m := hmztest.New(f)
	overflow := regexp.MustCompile(`NaN|[+-]Inf|-92233|-2562047`)
	f.Fuzz(func(t *testing.T, text string, choices []byte) {
		text = spoil.JSON(text, choices)
		in, err := ReadInput(strings.NewReader(text), time.Minute)
		if err != nil || in.transcript() != "" || in.folder() != "" { // Those would lead out of the scratch home.
			return
		}
		line := Line{Settings: m.Settings, Input: in, Folder: m.UserHome, Now: hmztest.At(0), Recorded: func() Figures { return Figures{} }}
		got := Formats["plain"](line.Join(Segments()))
		if strings.ContainsFunc(got, unicode.IsControl) || overflow.MatchString(got) && !overflow.MatchString(text) {
			t.Errorf("%s gives %q", text, got)
		}
	})
}
