package server

import (
	"context"
	"sync"
	"time"
)

// Every answer is made for its request, and so holds all that was acknowledged
// before it. But a large fleet's takes long to make, and is asked for again and
// again: whoever would wait too long for that gets the one before it.
const (
	largeAnswer = 128 << 10 // Bytes: the status of about a hundred agents.
	patience    = 15 * time.Millisecond
	shelfLife   = time.Second
)

// polls keeps the latest large answer to each query, for a moment.
type polls struct {
	mutex   sync.Mutex
	byQuery map[string]*poll
}

type poll struct {
	latest *answer
	made   time.Time
	next   *answer // The one being made.
}

type answer struct {
	text []byte
	err  error
	done chan struct{}
}

func (p *polls) answer(ctx context.Context, query string, produce func(context.Context) ([]byte, error)) ([]byte, error) {
	p.mutex.Lock()
	known := p.byQuery[query]
	if known == nil || time.Since(known.made) > shelfLife {
		p.mutex.Unlock()
		text, err := produce(ctx)
		p.keep(query, &answer{text: text, err: err})
		return text, err
	}
	if known.next == nil {
		next := &answer{done: make(chan struct{})}
		known.next = next
		go func() {
			next.text, next.err = produce(context.WithoutCancel(ctx))
			p.keep(query, next)
			close(next.done)
		}()
	}
	latest, next := known.latest, known.next
	p.mutex.Unlock()
	select {
	case <-next.done:
		return next.text, next.err
	case <-time.After(patience):
		return latest.text, nil
	}
}

func (p *polls) keep(query string, a *answer) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if delete(p.byQuery, query); a.err != nil || len(a.text) < largeAnswer {
		return
	}
	if p.byQuery == nil {
		p.byQuery = map[string]*poll{}
	}
	kept := &poll{latest: a, made: time.Now()}
	p.byQuery[query] = kept
	time.AfterFunc(shelfLife, func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if p.byQuery[query] == kept {
			delete(p.byQuery, query)
		}
	})
}
