package records

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// compressors each make one frame of a text.
func compressors(t *testing.T) map[string]func(string) string {
	zstdWith := func(options ...zstd.EOption) func(string) string {
		z, err := zstd.NewWriter(nil, append(options, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))...)
		if err != nil {
			t.Fatal(err)
		}
		return func(text string) string { return string(z.EncodeAll([]byte(text), nil)) }
	}
	return map[string]func(string) string{
		"zstd":                       zstdWith(),
		"zstd with no checksum":      zstdWith(zstd.WithEncoderCRC(false)),
		"zstd with skippable frames": zstdWith(zstd.WithEncoderPadding(64)),
		"gzip": func(text string) string {
			var packed bytes.Buffer
			z, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
			_, _ = z.Write([]byte(text))
			_ = z.Close()
			return packed.String()
		},
	}
}

// Frames end anywhere in a line, and the file is read while it ends anywhere in a frame.
func TestAGrowingCompressedLogYieldsEachRecordOnce(t *testing.T) {
	for name, compress := range compressors(t) {
		for seed, bom := range []string{"", "", "", "\ufeff"} {
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			var want []string
			for i := range 40 {
				want = append(want, fmt.Sprintf(`[%d,"%s"]`, i, strings.Repeat("x", random.IntN(900))))
			}
			want[20] = `["` + strings.Repeat("x", 400<<10) + `"]` // Several blocks, some of one repeated byte.

			var packed string
			for text := bom + strings.Join(want, "\n") + "\n"; text != ""; {
				size := min(random.IntN(1000), len(text))
				if len(text) > 300<<10 && len(text) < 400<<10 {
					size = 300 << 10
				}
				packed += compress(text[:size])
				text = text[size:]
			}

			path := filepath.Join(t.TempDir(), "log")
			var got []string
			var at Position
			for size := 4; size < len(packed); {
				size = min(size+random.IntN(len(packed)/15), len(packed))
				records, f := read(t, path, packed[:size], at)
				got = append(got, records...)
				at = f.Position
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s, seed %d: got %d records, want %d", name, seed, len(got), len(want))
			}
		}
	}
}

func TestACompressedLogResumesAtItsLastFrame(t *testing.T) {
	for name, compress := range compressors(t) {
		path := filepath.Join(t.TempDir(), "log")
		first := compress("[1]\n[2]\n")
		second := compress("[3]\n")
		third := compress("[4]\n")
		_, f := read(t, path, first+second, Position{})
		frameless := Position{Offset: f.Offset, Line: f.Line, Length: f.Length, Hash: f.Hash}
		spoiled := first[:4] + strings.Repeat("\xff", len(first)-4)

		for _, c := range []struct {
			name, file string
			from       Position
			want       string
		}{
			{"earlier frames are not decoded", spoiled + second + third, f.Position, "[4]"},
			{"a position that names no frame", first + second + third, frameless, "[4]"},
			{"compressed anew", compress("[1]\n[2]\n[3]\n[4]\n"), f.Position, "[4]"},
			{"decompressed", "[1]\n[2]\n[3]\n[4]\n", f.Position, "[4]"},
			{"replaced", first + compress("[7]\n") + third, f.Position, "[1][2][7][4]"},
			{"cut short", first, f.Position, "[1][2]"},
		} {
			got, after := read(t, path, c.file, c.from)
			if strings.Join(got, "") != c.want {
				t.Errorf("%s, %s: got %q, want %s", name, c.name, got, c.want)
			}
			if c.from == frameless && after.FrameStart != int64(len(first+second)) {
				t.Errorf("%s, %s: it leads to %+v", name, c.name, after.Position)
			}
		}
	}
}
