package records

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// read writes a file and returns its good records from a position on.
func read(t *testing.T, path, text string, from Position) (good []string, _ *File) {
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	f, err := Open(path, from)
	if err != nil {
		return nil, new(File) // It only began as a compressed file does.
	}
	defer f.Close()
	for {
		record, err := f.Next()
		if err != nil {
			return good, f
		}
		if record.Fault == nil {
			good = append(good, record.Value.Raw())
		}
	}
}

// A file that is read as it grows yields what it does when read whole.
func FuzzResuming(f *testing.F) {
	for seed, cut := range map[string]uint8{
		"{\"a\":1}\r\n\n{\"b\":\n[2]\n{\"c\":3}": 2, "{\n  \"a\": 1\n}\n{\n}\n": 1, "\xef\xbb\xbf{\"torn\n{}\n\x00\x00{}\n": 1,
		"\x1f\x8b\x08\n": 0, "\x28\xb5\x2f\xfd\n": 0,
	} {
		f.Add(seed, cut)
	}
	path := filepath.Join(f.TempDir(), "records")
	f.Fuzz(func(t *testing.T, text string, cut uint8) {
		whole, all := read(t, path, text, Position{})
		lines := strings.SplitAfter(text, "\n")
		got, first := read(t, path, strings.Join(lines[:min(int(cut), len(lines))], ""), Position{})
		rest, second := read(t, path, text, first.Position)
		if !second.Resumed {
			got = nil
		}
		// Indented values are rewritten, not appended to; and UTF-16 cannot be cut at a byte.
		if all.values == nil && !strings.Contains(text, "\xfe") && !strings.Contains(text, "\xff") && !slices.Equal(append(got, rest...), whole) {
			t.Fatalf("got %q then %q, want %q", got, rest, whole)
		}
	})
}

func TestAWeakMarkDoesNotResumeInTheWrongPlace(t *testing.T) {
	path := filepath.Join(t.TempDir(), "records")
	for _, c := range [][3]string{
		{"\ufeff{\"torn{}\n", "\ufeff{\"torn{}\n[1]\n", "[1]"},
		{"\ufeff[1]\n{}\n\n", "\ufeff[1]\n{}\n\n[2]\n", "[2]"},
		{"\ufeff[1]\n[2]\n\n\n\n\n", "\ufeff[1]\n[2]\n\n\n\n\n[3]\n", "[3]"},
		{"{\"torn\n", "[1,2,3,4]\n", "[1,2,3,4]"}, // Replaced.
	} {
		_, first := read(t, path, c[0], Position{})
		got, second := read(t, path, c[1], first.Position)
		if size := int64(len(strings.TrimPrefix(c[1], "\ufeff"))); !slices.Equal(got, c[2:]) || second.Offset != size {
			t.Errorf("%q: got %q up to %d, want %q up to %d", c[1], got, second.Offset, c[2], size)
		}
	}
}

func TestALineTooLongToKeepIsSkipped(t *testing.T) {
	path := filepath.Join(t.TempDir(), "records")
	if err := os.WriteFile(path, []byte("["+strings.Repeat("1,", maxRecord/2+1<<16)+"1]\n{}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	f, err := Open(path, Position{})
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	long, _ := f.Next()
	next, _ := f.Next()
	text := next.Value.Raw()
	if _, err := f.Next(); !errors.Is(long.Fault, errTooLong) || text != "{}" || !errors.Is(err, io.EOF) {
		t.Errorf("got %v, then %q, then %v", long.Fault, text, err)
	}
}
