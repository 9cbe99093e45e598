package collector

import (
	"context"
	"os"
	"slices"

	"github.com/goccy/go-json"

	"github.com/hmz/hmz/internal/storage"
)

// Repair reads again the files from which the damaged blocks of some streams' trees came, and replaces
// those blocks. Damage in telemetry, or in the facts of a file that is gone or another machine's, stays,
// which is no error: read the trees again to see what is left.
func (c *Collector) Repair(ctx context.Context, streams []storage.ID) error {
	damaged, err := c.damagedSources(ctx, streams)
	if err != nil || len(damaged) == 0 {
		return err
	}
	cursors, err := c.cursorsOf(ctx, nil)
	if err != nil {
		return err
	}
	s := search{unreadable: &c.unreadable}
	for stream, sources := range damaged {
		for _, source := range sources {
			if source.Machine == c.machineID() && mayExist(source.File) {
				s.addToRepair(source.File)
				continue
			}
			// The block names no file, or one that has been moved.
			for _, path := range cursors.filesOf(stream) {
				s.addToRepair(path)
			}
		}
	}
	_, err = c.readFiles(ctx, &s)
	return err
}

// damagedSources lists, for each stream of some trees, where its damaged blocks came from, but for receivers.
func (c *Collector) damagedSources(ctx context.Context, streams []storage.ID) (map[storage.ID][]storage.Source, error) {
	index := c.store.Index()
	trees, err := storage.TreeNodes(ctx, index, streams, map[storage.ID]bool{})
	if err != nil {
		return nil, err
	}
	damaged := map[storage.ID][]storage.Source{}
	return damaged, index.Blocks(ctx, slices.Concat(trees...), func(b storage.Block) {
		if b.Source.Receiver != "" || slices.Contains(damaged[b.Stream], b.Source) {
			return
		}
		if _, damage := storage.Unpack(nil, []storage.Block{b}); damage != nil {
			damaged[b.Stream] = append(damaged[b.Stream], b.Source)
		}
	})
}

// filesOf lists the files that are known to have facts in a stream.
func (f fileCursors) filesOf(stream storage.ID) (paths []string) {
	for path, cursor := range f.byPath {
		var saved fileState
		if json.Unmarshal(cursor.State, &saved) != nil {
			continue
		}
		if storage.IDOf(saved.Session) == stream || slices.Contains(saved.Streams, stream) {
			paths = append(paths, path)
		}
	}
	return paths
}

func (s *search) addToRepair(path string) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		f := fileOf(path, info)
		f.repairs = true
		s.files = append(s.files, f)
	}
}
