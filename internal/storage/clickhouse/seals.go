package clickhouse

import (
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/hmz/hmz/internal/storage"
)

// Blocks have no order here, so a tree's mark lists the identity of each of its blocks. A seal
// holds while all the blocks of its mark are there, whatever has happened in between.

// blockIdentity is the SQL for a number that changes with a block's facts, also when its text is removed.
const blockIdentity = "sipHash64(stream, hash, head_size)"

func encodeMark(identities []uint64) []byte {
	mark, _ := binary.Append(nil, binary.LittleEndian, identities) // Numbers always encode.
	return mark
}

func (s *Store) saveSeals(ctx context.Context, version storage.IndexVersion, summaries []storage.Summary) error {
	var rows [][]any
	for _, summary := range summaries {
		if seal := summary.Seal; seal != nil && len(summary.Streams) > 0 {
			rows = append(rows, []any{int64(version), int64(summary.Streams[0]), summary.Revision, seal.Mark, seal.Data})
		}
	}
	return s.insert(ctx, "seals", "recipe Int64, family Int64, stamp Int64, mark String, data String", rows)
}

// Updates implements storage.Store. It reads the trees that have seals one by one, and the others together.
func (s *Store) Updates(
	ctx context.Context, version storage.IndexVersion, streams []storage.ID,
) iter.Seq2[storage.Tree, error] {
	return func(yield func(storage.Tree, error) bool) {
		var sealed []int64
		query := fmt.Sprintf("SELECT groupUniqArray(family) FROM hmz.seals WHERE recipe = %d", version)
		if err := s.readRow(ctx, query, &sealed); err != nil {
			yield(storage.Tree{}, err)
			return
		}
		isSealed := map[storage.ID]bool{}
		for _, stream := range sealed {
			isSealed[storage.ID(stream)] = true
		}

		hasSeal := func(nodes []storage.ID) bool {
			return slices.ContainsFunc(nodes, func(node storage.ID) bool { return isSealed[node] })
		}
		s.eachTree(ctx, streams, storage.MetadataOnly, func(nodeSets [][]storage.ID) ([]storage.Tree, error) {
			trees, err := s.readTrees(ctx, slices.DeleteFunc(slices.Clone(nodeSets), hasSeal), storage.MetadataOnly)
			for _, nodes := range nodeSets {
				if err == nil && hasSeal(nodes) {
					var own []storage.Tree
					own, err = s.afterSeal(ctx, version, nodes)
					trees = append(trees, own...)
				}
			}
			return trees, err
		})(yield)
	}
}

// afterSeal reads the tree of some nodes, unless it is empty: its latest seal and the blocks that are new since.
func (s *Store) afterSeal(ctx context.Context, version storage.IndexVersion, nodes []storage.ID) ([]storage.Tree, error) {
	seal, err := s.latestSeal(ctx, version, nodes)
	if err != nil {
		return nil, err
	}
	isCovered := map[uint64]bool{}
	for identity := range slices.Chunk(seal.Mark, 8) {
		isCovered[binary.LittleEndian.Uint64(identity)] = true
	}

	var tree partialTree
	missing := maps.Clone(isCovered)
	var fresh []storage.ID // The hashes of the new blocks.
	var freshStreams []storage.ID
	listing := "SELECT stream, toInt64(hash), " + blockIdentity + ", toUInt32(arrived) FROM hmz.blocks WHERE stream IN (%s)"
	err = s.readByIDs(ctx, listing, nodes, func(rows driver.Rows) error {
		var stream, hash int64
		var identity uint64
		var arrived uint32
		err := rows.Scan(&stream, &hash, &identity, &arrived)
		tree.note(storage.ID(stream), identity, arrived)
		delete(missing, identity)
		if !isCovered[identity] {
			fresh = append(fresh, storage.ID(hash))
			freshStreams = append(freshStreams, storage.ID(stream))
		}
		return err
	})
	if err != nil {
		return nil, err
	}

	if len(seal.Data) == 0 || len(missing) > 0 || len(fresh) > maxIDs/2 {
		trees, err := s.readTrees(ctx, [][]storage.ID{nodes}, storage.MetadataOnly)
		for i := range trees {
			trees[i].IsIndexed = true
			trees[i].HadSeal = len(seal.Data) > 0
		}
		return trees, err
	}

	if len(fresh) > 0 {
		query := fmt.Sprintf("SELECT stream, heads FROM hmz.blocks PREWHERE stream IN (%s) AND toInt64(hash) IN (%s)",
			idList(freshStreams), idList(fresh))
		err = s.read(ctx, query, func(rows driver.Rows) error {
			b := storage.Block{Plain: true}
			err := rows.Scan((*int64)(&b.Stream), &b.Metadata)
			tree.Blocks = append(tree.Blocks, b)
			return err
		})
	}
	tree.Seal = seal.Data
	tree.HadSeal = true
	tree.IsIndexed = true
	return []storage.Tree{tree.completed()}, err
}

func (s *Store) latestSeal(ctx context.Context, version storage.IndexVersion, nodes []storage.ID) (seal storage.Seal, err error) {
	var latest int64
	query := fmt.Sprintf("SELECT stamp, mark, data FROM hmz.seals FINAL WHERE recipe = %d AND family IN (%%s)", version)
	err = s.readByIDs(ctx, query, nodes, func(rows driver.Rows) error {
		var revision int64
		var own storage.Seal
		err := rows.Scan(&revision, &own.Mark, &own.Data)
		if revision > latest {
			latest = revision
			seal = own
		}
		return err
	})
	return seal, err
}
