package sqlite

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/storagetest"
	"github.com/hmz/hmz/internal/testutil/smalldisk"
)

func (h testStore) fillDisk() {
	h.Helper()
	h.Must(os.WriteFile(filepath.Join(h.folder, "filler"), make([]byte, roomIn(h.folder)), 0o600))
	h.Equal("room", roomIn(h.folder), int64(0))
}

// noisyCall has so many bytes of text, which do not compress.
func noisyCall(session string, n, size int) fact.Fact {
	call := storagetest.Call(session, n)
	noise := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(n), byte(n >> 8)}).Read(noise)
	call.Content.Output = string(noise)
	return call
}

func TestAFullDiskCanBePruned(t *testing.T) {
	t.Parallel()
	if !smalldisk.WithOwnMounts(t) {
		return
	}
	for _, shape := range []struct{ sessions, calls, size int }{{200, 1, 30000}, {100, 20, 3000}, {2, 1000, 3000}} {
		for _, keepCosts := range []bool{false, true} {
			t.Run(fmt.Sprintf("%+v, keeping costs %t", shape, keepCosts), func(t *testing.T) {
				h := openIn(t, smalldisk.New(t, 32))
				var blocks []storage.Block
				for n := range shape.calls {
					for session := range shape.sessions {
						blocks = append(blocks, storage.Pack([]fact.Fact{noisyCall(fmt.Sprint(session), n, shape.size)})...)
					}
				}
				h.Must(h.s.Append(t.Context(), blocks, nil))
				recent := noisyCall("recent", 1, 3000)
				recent.End = int64(storagetest.Day(9))
				h.Append(recent)
				h.Refresh(1)
				h.truncateWAL()
				h.s.keepReserve()
				h.Must(h.s.Close())
				h.fillDisk()

				_, err := Open(t.Context(), h.folder)
				h.Equal("opening finds no room", IsOutOfSpace(err), true)
				h.Equal("there is a reserve", MakeRoomToOpen(h.folder), true)
				h = openIn(t, h.folder)
				pruned, err := h.s.Prune(t.Context(), storage.Pruning{Before: storagetest.Day(5), KeepCosts: keepCosts})
				h.Must(err)
				h.Equal("trees", pruned.Trees, shape.sessions)
				if room := roomIn(h.folder); room < 5<<20 {
					t.Errorf("%d bytes are free, after %+v", room, pruned)
				}

				var left []fact.Fact
				trees := 1
				if keepCosts {
					trees += shape.sessions
					for n := range shape.calls {
						call := storagetest.Call("1", n)
						call.Content = fact.Content{}
						left = append(left, call)
					}
				}
				h.Holds("1", left...)
				h.Holds("recent", recent)
				h.Refresh(1)
				h.Equal("summaries", len(h.Rows(1, storage.Filter{})), trees)
			})
		}
	}
}

// A store of an earlier release has no reserve.
func TestALargeSessionIsPrunedWithLittleRoomAndNoReserve(t *testing.T) {
	t.Parallel()
	if !smalldisk.WithOwnMounts(t) {
		return
	}
	for _, keepCosts := range []bool{false, true} {
		h := openIn(t, smalldisk.New(t, 32))
		var blocks []storage.Block
		for n := range 2000 {
			blocks = append(blocks, storage.Pack([]fact.Fact{noisyCall("a", n, 3000)})...)
		}
		h.Must(h.s.Append(t.Context(), blocks, nil))
		h.truncateWAL()
		h.Must(os.RemoveAll(filepath.Join(h.folder, reserveFile)))
		h.fillDisk()
		pruning := storage.Pruning{Before: storagetest.Day(5), KeepCosts: keepCosts}
		_, err := h.s.Prune(t.Context(), pruning)
		h.Refused(err, "too full to prune")
		h.Equal("blocks", len(h.Tree("a").Blocks), len(blocks))

		filler := filepath.Join(h.folder, "filler")
		h.Must(os.Truncate(filler, fileSize(filler)-256<<10))
		for _, want := range []int{1, 0} {
			pruned, err := h.s.Prune(t.Context(), pruning)
			h.Must(err)
			h.Equal("trees", pruned.Trees, want)
		}
		h.Equal("the disk is freed", roomIn(h.folder) > 5<<20, true)
	}
}

// A server's store stays open, and takes writes until the disk is full.
func TestAStoreThatHasFilledItsDiskCanBePruned(t *testing.T) {
	t.Parallel()
	if !smalldisk.WithOwnMounts(t) {
		return
	}
	// The second batch of 6 MB would fit in the log, but not in the file as well.
	for _, batchSize := range []int{100 << 10, 1 << 20, 6 << 20} {
		h := openIn(t, smalldisk.New(t, 16))
		stored := 0
		for {
			err := h.s.Append(t.Context(), storage.Pack([]fact.Fact{noisyCall(fmt.Sprint(stored), 1, batchSize)}), nil)
			if IsOutOfSpace(err) {
				break
			}
			h.Must(err)
			stored++
		}
		pruned, err := h.s.Prune(t.Context(), storage.Pruning{Before: storagetest.Day(5)})
		h.Must(err)
		h.Equal("trees", pruned.Trees, stored)
		h.Equal("some was stored, and most of the disk is free", stored > 0 && roomIn(h.folder) > 14<<20, true)
		h.Append(storagetest.Call("later", 1))
	}
}
