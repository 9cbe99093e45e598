package records

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/mask"
)

// stringsOf reads a line that is a list of strings, given as JSON has them.
func stringsOf(t *testing.T, escaped ...string) (texts []string) {
	t.Helper()
	lines, _ := read(t, filepath.Join(t.TempDir(), "records"), `["`+strings.Join(escaped, `","`)+"\"]\n", Position{})
	if len(lines) != 1 || json.Unmarshal([]byte(lines[0]), &texts) != nil || len(texts) != len(escaped) {
		t.Fatalf("%d records, and %d strings", len(lines), len(texts))
	}
	return texts
}

func FuzzACutSplitsNoEscape(f *testing.F) {
	for shift := range uint8(16) { // So that the cut falls on each byte of the piece.
		f.Add(`é\u00e9\"\\\\n`, shift)
	}
	f.Fuzz(func(t *testing.T, piece string, shift uint8) {
		text := []byte("123456" + strings.Repeat(piece, 20))
		if _, err := unquote(text); err != nil || 6+int(shift) > len(text) {
			return
		}
		at := outsideEscape(text, 6+int(shift))
		_, startErr := unquote(text[:at])
		_, endErr := unquote(text[at:])
		if startErr != nil || endErr != nil {
			t.Fatalf("cut into %q and %q", text[:at], text[at:])
		}
	})
}

func TestAHugeLineKeepsAPromptWholeAndBothEndsOfWhatIsLonger(t *testing.T) {
	prompt := strings.Repeat(`\u0001`, mask.MaxProse)
	log := "first" + strings.Repeat(`é\u00e9\"\\ line\n`, 1<<20) + "last"
	got := stringsOf(t, prompt, log, "after")
	if got[0] != strings.Repeat("\x01", mask.MaxProse) || got[2] != "after" {
		t.Errorf("%d bytes of the prompt, and then %q", len(got[0]), got[2])
	}
	lines := strings.Repeat("éé\"\\ line\n", 4<<10)
	if !strings.HasPrefix(got[1], "first"+lines) || !strings.HasSuffix(got[1], lines+"last") ||
		strings.Count(got[1], "bytes left out") != 1 || strings.Contains(got[1], "\ufffd") {
		t.Errorf("got %d bytes, from %.20q", len(got[1]), got[1])
	}
}

func TestACutInAHugeLineLeavesNoPartOfASecret(t *testing.T) {
	// Masking shrinks this text so far that the places where it was cut are near its ends.
	secrets := strings.Repeat("https://me:"+strings.Repeat("zebra", 100)+"@example.com ", 15_000)
	if got := stringsOf(t, secrets)[0]; strings.Contains(got, "zebra") || !strings.Contains(got, "me:[masked]") {
		t.Errorf("%d parts of passwords in %d bytes", strings.Count(got, "zebra"), len(got))
	}
}

func TestALineOfManyLongStringsIsNotSkipped(t *testing.T) {
	images := make([]string, maxRecord>>20+1)
	for i := range images {
		images[i] = fmt.Sprint(i, strings.Repeat(" ", 1<<20), "end")
	}
	if last := stringsOf(t, images...)[64]; !strings.HasPrefix(last, "64 ") || !strings.HasSuffix(last, " end") {
		t.Errorf("got %d bytes", len(last))
	}
}
