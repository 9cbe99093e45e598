package collector

import (
	"context"
	"sync"
	"time"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
)

// A committer joins the writes that arrive during one commit into the next, so
// that they share a sync.
type committer struct {
	store      storage.Store
	health     *health
	committing sync.Mutex // Held while a group is committed.
	joining    sync.Mutex // Guards next.
	next       *group
}

// A group is the writes of one commit.
type group struct {
	blocks  []storage.Block
	cursors []storage.Cursor
	done    chan struct{}
	err     error
}

// commit returns once the blocks and cursors are durable, or have failed to be.
func (c *committer) commit(ctx context.Context, blocks []storage.Block, cursors ...storage.Cursor) error {
	if len(blocks)+len(cursors) == 0 {
		return nil
	}
	storage.Date(blocks, model.TimeOf(time.Now()))
	c.joining.Lock()
	leads := c.next == nil
	if leads {
		c.next = &group{done: make(chan struct{})}
	}
	joined := c.next
	joined.blocks = append(joined.blocks, blocks...)
	joined.cursors = append(joined.cursors, cursors...)
	c.joining.Unlock()
	if leads {
		c.committing.Lock()
		defer c.committing.Unlock()
		c.joining.Lock()
		c.next = nil
		c.joining.Unlock()
		began := time.Now()
		// The others in the group must not fail because this caller has left.
		joined.err = c.store.Append(context.WithoutCancel(ctx), joined.blocks, joined.cursors)
		c.count(began, joined.err)
		close(joined.done)
	}
	<-joined.done
	return joined.err
}

// replace commits files that were read again. It joins no group, since it may be slow.
func (c *committer) replace(
	ctx context.Context, blocks []storage.Block, cursors []storage.Cursor, readings []*storage.Reading,
) error {
	storage.Date(blocks, model.TimeOf(time.Now()))
	began := time.Now()
	err := c.store.Replace(context.WithoutCancel(ctx), blocks, cursors, readings)
	c.count(began, err)
	return err
}

func (c *committer) count(began time.Time, err error) {
	c.health.change(func(h *Health) {
		h.Commits++
		h.CommitTime += time.Since(began)
		if err != nil {
			h.FailedCommits++
		}
	})
}
