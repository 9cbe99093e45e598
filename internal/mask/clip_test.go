package mask

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestClipKeepsBothEndsAndCountsTheGap(t *testing.T) {
	text := "<" + strings.Repeat("é", 5000) + ">"
	if got := Clip(text, len(text)); got != text {
		t.Errorf("a text that fits has %d of its %d bytes", len(got), len(text))
	}
	for _, got := range []string{Clip(text, 100), Clip(Clip(text, 100), 100), Clip(Clip(text, 3000), 100)} {
		want := "<" + strings.Repeat("é", 26) + " … [9898 bytes left out] … " + strings.Repeat("é", 25) + ">"
		if got != want || !utf8.ValidString(got) {
			t.Errorf("got %s", got)
		}
	}
}

func TestClipLeavesNoPartOfASecretAtEitherCut(t *testing.T) {
	key := "-----BEGIN PRIVATE KEY-----\n" + strings.Repeat("MII"+strings.Repeat("zebra7Q", 9)+"\n", 5) + "-----END PRIVATE KEY-----"
	for _, secret := range []string{"https://me:zebra-zebra-zebra@example.com", key} {
		for padding := range 500 {
			margin := strings.Repeat(".", padding)
			text := fmt.Sprint(margin, " ", secret, strings.Repeat(" word", 400), " ", secret, " ", margin)
			if got := Clip(text, 800); strings.Contains(got, "zebra") || !strings.Contains(got, "left out") {
				t.Fatalf("got %s", got)
			}
		}
	}
}
