package sqlite

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"
)

// Removing work takes room on the disk before it gives any back: each change is written to the
// write-ahead log first, and the file shrinks only when the log is emptied into it. So that a full
// disk can still be pruned,
//
//   - once room is short, the log is emptied after every write, and a write that the file could not take is refused;
//   - a file of filler, the reserve, is deleted when a removal finds no room, and made again later;
//   - a removal that does not fit is made in smaller steps.

// reserveFile is beside the store's.
const reserveFile = "hmz.reserve"

const (
	// shortOfRoom is how little room, beyond the size of the log, makes each write empty it.
	shortOfRoom = 64 << 20
	// smallGrowth is left for the disk itself to refuse, since the reserve covers it.
	smallGrowth = 256 << 10
	// roomToOpen is enough for the index of the log, which is made when a store is opened.
	roomToOpen = 128 << 10
	// readerWait is how long emptying the log waits for readers, when it matters.
	readerWait = time.Second
)

// reserveSize is enough for some steps of a removal and, in a large store, for the pages of a full log.
func reserveSize(storeSize int64) int64 { return min(storeSize/2, 2<<20+storeSize/32, 32<<20) }

func fileSize(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

func (s *Store) folder() string { return filepath.Dir(s.files.path) }

// keepReserve sizes the reserve to suit the store, unless that takes most of the room that is left.
// If it fails, a later call does it.
func (s *Store) keepReserve() {
	path := filepath.Join(s.folder(), reserveFile)
	have := fileSize(path)
	want := reserveSize(fileSize(s.files.path))
	isTooSmall := have < want*7/8 && want >= roomToOpen
	switch {
	case have > 2*want:
		_ = os.Truncate(path, want)
	case isTooSmall && roomIn(s.folder()) >= 2*(want-have):
		_ = fill(path, have, want)
	}
}

// fill writes a part of a file with bytes that no file system can compress.
func fill(path string, from, to int64) error {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyN(io.NewOffsetWriter(f, from), rand.Reader, to-from)
	return errors.Join(err, f.Close())
}

// MakeRoomToOpen gives up a little of a store's reserve, for when Open has found the disk full.
// It reports whether there was any.
func MakeRoomToOpen(folder string) bool {
	path := filepath.Join(folder, reserveFile)
	size := fileSize(path)
	return size > 0 && os.Truncate(path, max(size-roomToOpen, 0)) == nil
}

func (s *Store) isShortOfRoom() bool {
	return roomIn(s.folder()) < fileSize(s.files.path+"-wal")+shortOfRoom
}

// errNoRoom refuses a write that the log could take, but not the file as well.
var errNoRoom = errors.New("the disk is full")

// ifItFits makes a write fail if it adds more than the disk can hold twice, in the log and in the file.
// Otherwise the log could not be emptied, and would keep the room that pruning needs.
func (s *Store) ifItFits(do func(*writer)) func(*writer) {
	return func(w *writer) {
		room := roomIn(s.folder())
		var before, after int64
		w.scan(sizeQuery, nil, &before)
		do(w)
		w.scan(sizeQuery, nil, &after)
		if growth := after - before; w.err == nil && growth > smallGrowth && 2*growth > room {
			w.err = errNoRoom
		}
	}
}

// saveRoom empties the log and sees to the reserve, while the disk still allows it.
// If that fails, the next write tries again.
func (s *Store) saveRoom(ctx context.Context) {
	if err := s.truncateWAL(ctx, 0); err == nil {
		s.keepReserve()
	}
}

// makeRoom follows a removal that found the disk full. The next attempt shows whether it helped.
func (s *Store) makeRoom(ctx context.Context) {
	_ = os.Remove(filepath.Join(s.folder(), reserveFile))
	_ = s.truncateWAL(ctx, readerWait)
}

// writeToFree is write for a change that leads to more room, and so may use the reserve.
func (s *Store) writeToFree(ctx context.Context, do func(*writer)) error {
	err := s.write(ctx, do)
	if !IsOutOfSpace(err) {
		return err
	}
	s.makeRoom(ctx)
	return s.write(ctx, do)
}

// writeInSteps is writeToFree for count things, with a transaction for each step of at most
// maxStep of them. A step that does not fit on the disk is halved.
func (s *Store) writeInSteps(ctx context.Context, count, maxStep int, do func(w *writer, from, to int)) error {
	step := maxStep
	for from := 0; from < count; {
		to := min(from+step, count)
		err := s.writeToFree(ctx, func(w *writer) { do(w, from, to) })
		switch {
		case err == nil:
			from = to
			step = min(step+step/4+1, maxStep)
		case IsOutOfSpace(err) && to-from > 1:
			step = (to - from) / 2
		default:
			return err
		}
	}
	return nil
}
