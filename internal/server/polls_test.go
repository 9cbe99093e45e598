package server

import (
	"bytes"
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyALargeAndRecentAnswerIsGivenAgain(t *testing.T) {
	for _, c := range []struct {
		size         int
		pause, takes time.Duration
		want         byte
	}{
		{largeAnswer, 0, 10 * maxWait, 1},
		{largeAnswer, 0, maxWait / 2, 2},
		{largeAnswer, answerTTL / 2, answerTTL * 3 / 4, 2}, // Finished of late, but begun too long ago.
		{largeAnswer, 2 * answerTTL, 10 * maxWait, 2},
		{largeAnswer - 1, 0, 10 * maxWait, 2},
	} {
		synctest.Test(t, func(t *testing.T) {
			var p polls
			ask := func(version byte) byte {
				text, _ := p.answer(t.Context(), "query", func(context.Context) ([]byte, error) {
					time.Sleep(c.takes)
					return bytes.Repeat([]byte{version}, c.size), nil
				})
				return text[0]
			}
			ask(1)
			time.Sleep(c.pause)
			if got := ask(2); got != c.want {
				t.Errorf("%+v: got answer %d", c, got)
			}
			time.Sleep(c.takes + time.Millisecond)
			if ask(3) < 2 {
				t.Errorf("%+v: the first answer outlived the second", c)
			}
			time.Sleep(3 * answerTTL)
		})
	}
}

func TestNobodyWaitsForAnAnswerThatWillTakeTooLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p polls
		const takes = 3 * maxWait
		waited := func() time.Duration {
			asked := time.Now()
			_, _ = p.answer(t.Context(), "query", func(context.Context) ([]byte, error) {
				time.Sleep(takes)
				return make([]byte, largeAnswer), nil
			})
			return time.Since(asked)
		}
		first := waited()
		early := waited()
		time.Sleep(takes - maxWait/2)
		if late := waited(); first != takes || early != 0 || late != maxWait/2 {
			t.Errorf("waited %v for the first, %v as the next began, and %v near its end", first, early, late)
		}
		time.Sleep(3 * answerTTL)
	})
}
