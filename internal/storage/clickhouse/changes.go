package clickhouse

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/hmz/hmz/internal/storage"
)

// Times here are seconds by ClickHouse's clock.
const (
	// overlap is how far before a mark Changed looks for batches that the mark did
	// not see. A batch shows some time after it is dated, but within writeLimit if
	// it was acknowledged. The rest allows for the clocks of a cluster.
	overlap = int64(2 * writeLimit / time.Second)
	day     = 24 * 60 * 60
	// A mark is not believed after markLife, and a day later its summaries are dropped.
	markLife = 7 * day
)

// A pendingMark is what Changed saw, until Save stores it.
type pendingMark struct {
	number, at int64
	batches    []int64
}

// pendingMarks keeps the latest few. Losing one only makes Changed repeat itself.
type pendingMarks struct {
	mutex  sync.Mutex
	issued int64
	ring   [64]pendingMark
}

func (p *pendingMarks) add(mark pendingMark) int64 {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.issued++
	mark.number = p.issued
	p.ring[p.issued%int64(len(p.ring))] = mark
	return p.issued
}

func (p *pendingMarks) get(number int64) (pendingMark, bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	mark := p.ring[number%int64(len(p.ring))]
	return mark, number != 0 && mark.number == number
}

// Changed implements store.Store. The streams are sorted, as their blocks are on disk.
func (s *Store) Changed(ctx context.Context, recipe storage.IndexVersion) (streams []storage.ID, _ int64, err error) {
	var mark pendingMark
	var marked, from int64
	err = s.one(ctx, fmt.Sprintf("SELECT toInt64(toUInt32(now())), toInt64(toUInt32(max(at))) FROM hmz.marks WHERE recipe = %d", recipe), &mark.at, &marked)
	if err != nil {
		return nil, 0, err
	}
	unseen := ""
	from = marked - overlap
	if mark.at-marked < markLife {
		unseen = fmt.Sprintf(`WHERE arrived >= toDateTime(%d) AND batch GLOBAL NOT IN (
			SELECT arrayJoin(batches) FROM hmz.marks WHERE recipe = %d AND at >= toDateTime(%[1]d))`, from, recipe)
	}
	query := fmt.Sprintf("SELECT arraySort(groupUniqArray(stream)), groupUniqArrayIf(batch, arrived >= toDateTime(%d)) FROM hmz.changes %s", mark.at-overlap, unseen)
	err = s.read(ctx, query, func(rows driver.Rows) error {
		var changed []int64
		err := rows.Scan(&changed, &mark.batches)
		streams = convert[storage.ID](changed)
		return err
	})
	switch {
	case err != nil:
		return nil, 0, err
	case len(streams) > 0:
		return streams, s.marks.add(mark), nil
	case marked > 0 && mark.at-marked > day: // Keep the cache of a quiet store alive.
		return nil, 0, s.mark(ctx, recipe, mark)
	}
	return nil, 0, nil
}

func (s *Store) mark(ctx context.Context, recipe storage.IndexVersion, mark pendingMark) error {
	return s.insert(ctx, "marks", "recipe Int64, at DateTime, batches Array(Int64)", [][]any{{int64(recipe), time.Unix(mark.at, 0), mark.batches}})
}

// Compact implements store.Store. Once an hour it drops the summaries that nobody
// reads any more. ClickHouse merges small blocks by itself.
func (s *Store) Compact(ctx context.Context) error {
	now := time.Now()
	due := s.nextTidy.Load()
	if now.Unix() < due || !s.nextTidy.CompareAndSwap(due, now.Add(time.Hour).Unix()) {
		return nil
	}
	var unused []int64
	err := s.one(ctx, fmt.Sprintf(`
		SELECT groupArray(recipe) FROM (
			SELECT recipe FROM (SELECT recipe, saved AS at FROM hmz.summaries UNION ALL SELECT recipe, at FROM hmz.marks)
			GROUP BY recipe HAVING max(at) < now() - %d)`, markLife+day), &unused)
	for i := 0; err == nil && i < len(unused); i++ {
		err = s.exec(ctx, fmt.Sprintf("ALTER TABLE %s DROP PARTITION %d", s.local("summaries"), unused[i]))
	}
	return err
}

func convert[To, From ~int64](from []From) []To {
	to := make([]To, len(from))
	for i, n := range from {
		to[i] = To(n)
	}
	return to
}
