package clickhouse

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/hmz/hmz/internal/storage"
)

// seconds is a time since 1970, or a length of time, by ClickHouse's clock.
type seconds int64

// ClickHouse has no sequence of commits, so changes are tracked by time. Each Append is a batch
// with a random id and a time of arrival. A checkpoint has a time, and lists the recent batches
// that it covers. Changed returns the streams of every batch that arrived since a little before
// the latest checkpoint and that no checkpoint lists.
const (
	// overlap is how far before a checkpoint Changed looks for batches that it missed.
	// A batch becomes visible some time after its time of arrival, but within writeTimeout
	// if it was acknowledged. The rest allows for the clocks of a cluster.
	overlap = seconds(2 * writeTimeout / time.Second)
	day     = 24 * 60 * 60
	// A checkpoint is ignored after checkpointTTL, and a day later its summaries are dropped.
	checkpointTTL = 7 * day
)

// A pendingCheckpoint is what Changed saw, until Save stores it.
type pendingCheckpoint struct {
	number  int64
	at      seconds
	batches []int64
}

// pendingCheckpoints keeps the latest few. Losing one only makes Changed repeat itself.
type pendingCheckpoints struct {
	mu     sync.Mutex
	issued int64
	ring   [64]pendingCheckpoint
}

func (p *pendingCheckpoints) add(checkpoint pendingCheckpoint) int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.issued++
	checkpoint.number = p.issued
	p.ring[p.issued%int64(len(p.ring))] = checkpoint
	return p.issued
}

func (p *pendingCheckpoints) get(number int64) (pendingCheckpoint, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	checkpoint := p.ring[number%int64(len(p.ring))]
	return checkpoint, number != 0 && checkpoint.number == number
}

// Changed implements storage.Store. The streams are sorted, as their blocks are on disk.
func (s *Store) Changed(ctx context.Context, version storage.IndexVersion) ([]storage.ID, int64, error) {
	var next pendingCheckpoint
	var savedAt seconds // The time of the latest checkpoint, or zero.
	const times = "SELECT toInt64(toUInt32(now())), toInt64(toUInt32(max(at))) FROM hmz.marks WHERE recipe = %d"
	if err := s.readRow(ctx, fmt.Sprintf(times, version), (*int64)(&next.at), (*int64)(&savedAt)); err != nil {
		return nil, 0, err
	}

	age := next.at - savedAt

	var changed []int64
	var err error
	if age < checkpointTTL {
		changed, next.batches, err = s.uncoveredStreams(ctx, version, savedAt-overlap, next.at-overlap)
	} else {
		changed, next.batches, err = s.allStreams(ctx, next.at-overlap)
	}

	switch {
	case err != nil:
		return nil, 0, err
	case len(changed) > 0:
		return convert[storage.ID](changed), s.checkpoints.add(next), nil
	case savedAt > 0 && age > day: // Keep the rows of a quiet store from expiring.
		return nil, 0, s.saveCheckpoint(ctx, version, next)
	}
	return nil, 0, nil
}

// uncoveredStreams lists the streams of the batches since a time that no checkpoint lists,
// and those of the batches that are recent.
func (s *Store) uncoveredStreams(
	ctx context.Context, version storage.IndexVersion, since, recent seconds,
) (streams, batches []int64, err error) {
	query := fmt.Sprintf(`
		SELECT arraySort(groupUniqArray(stream)), groupUniqArrayIf(batch, arrived >= toDateTime(%d))
		FROM hmz.changes WHERE arrived >= toDateTime(%d) AND batch GLOBAL NOT IN (
			SELECT arrayJoin(batches) FROM hmz.marks WHERE recipe = %d AND at >= toDateTime(%[2]d))`,
		recent, since, version)
	err = s.readRow(ctx, query, &streams, &batches)
	return streams, batches, err
}

// allStreams lists every stream, and the batches that are recent. It reads the batches first,
// since the blocks of each were stored before it.
func (s *Store) allStreams(ctx context.Context, recent seconds) (streams, batches []int64, err error) {
	query := fmt.Sprintf("SELECT groupUniqArray(batch) FROM hmz.changes WHERE arrived >= toDateTime(%d)", recent)
	if err := s.readRow(ctx, query, &batches); err != nil {
		return nil, nil, err
	}
	err = s.readRow(ctx, "SELECT arraySort(groupUniqArray(stream)) FROM hmz.blocks", &streams)
	return streams, batches, err
}

// dropOldChanges drops each month of changes that is older than any checkpoint in use.
func (s *Store) dropOldChanges(ctx context.Context) error {
	var months []uint32
	query := fmt.Sprintf(`
		SELECT groupUniqArray(toYYYYMM(arrived)) FROM hmz.changes
		WHERE arrived < toDateTime(toStartOfMonth(now() - %d))`, checkpointTTL+day)
	if err := s.readRow(ctx, query, &months); err != nil || len(months) == 0 {
		return err
	}
	for _, month := range months {
		if err := s.exec(ctx, fmt.Sprintf("ALTER TABLE %s DROP PARTITION %d", s.localTable("changes"), month)); err != nil {
			return err
		}
	}
	// Head counts the changes, and must not come back to a value that it has had.
	return index{s}.AddTombstones(ctx, map[storage.ID]storage.Tombstone{0: {}})
}

func (s *Store) saveCheckpoint(ctx context.Context, version storage.IndexVersion, c pendingCheckpoint) error {
	row := []any{int64(version), time.Unix(int64(c.at), 0), c.batches}
	return s.insert(ctx, "marks", "recipe Int64, at DateTime, batches Array(Int64)", [][]any{row})
}

// Compact implements storage.Store. Once an hour it drops the changes and summaries that nobody
// reads any more. ClickHouse merges small blocks by itself.
func (s *Store) Compact(ctx context.Context) error {
	now := time.Now()
	due := s.nextCompaction.Load()
	if now.Unix() < due {
		return nil
	}

	claimed := s.nextCompaction.CompareAndSwap(due, now.Add(time.Hour).Unix())
	if !claimed {
		return nil
	}
	if err := s.dropOldChanges(ctx); err != nil {
		return err
	}
	var unused []int64
	err := s.readRow(ctx, fmt.Sprintf(`
		SELECT groupArray(recipe) FROM (
			SELECT recipe FROM (SELECT recipe, saved AS at FROM hmz.trees UNION ALL SELECT recipe, at FROM hmz.marks)
			GROUP BY recipe HAVING max(at) < now() - %d)`, checkpointTTL+day), &unused)
	if err != nil {
		return err
	}

	for _, version := range unused {
		for _, table := range []string{"seals", "trees"} {
			drop := fmt.Sprintf("ALTER TABLE %s DROP PARTITION %d", s.localTable(table), version)
			if err := s.exec(ctx, drop); err != nil {
				return err
			}
		}
	}
	return nil
}

func convert[To, From ~int64](from []From) []To {
	to := make([]To, len(from))
	for i, n := range from {
		to[i] = To(n)
	}
	return to
}
