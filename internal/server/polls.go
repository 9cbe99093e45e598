package server

import (
	"context"
	"sync"
	"time"
)

// Every answer is made for its request, and so holds all that was acknowledged
// before it. But a large fleet's takes long to make, and is asked for again and
// again: whoever would wait too long for that gets one that was begun a moment ago.
const (
	largeAnswer = 128 << 10 // Bytes: the status of about a hundred agents.
	maxWait     = 15 * time.Millisecond
	answerTTL   = 200 * time.Millisecond // From when an answer is begun.
)

// polls keeps the latest large answer to each query, for a moment.
type polls struct {
	mutex   sync.Mutex
	byQuery map[string]poll
}

type poll struct {
	latest *answer
	next   *answer // The one being made.
}

type answer struct {
	begun time.Time
	took  time.Duration
	text  []byte
	err   error
	done  chan struct{}
}

func newAnswer() *answer { return &answer{begun: time.Now(), done: make(chan struct{})} }

func (a *answer) fresh() bool { return a != nil && time.Since(a.begun) <= answerTTL }

func (p *polls) answer(ctx context.Context, query string, produce func(context.Context) ([]byte, error)) ([]byte, error) {
	complete := func(ctx context.Context, a *answer) {
		a.text, a.err = produce(ctx)
		a.took = time.Since(a.begun)
		p.keep(query, a)
		close(a.done)
	}
	p.mutex.Lock()
	known, large := p.byQuery[query]
	if large && !known.next.fresh() {
		known.next = newAnswer()
		p.byQuery[query] = known
		go complete(context.WithoutCancel(ctx), known.next)
	}
	p.mutex.Unlock()
	if !large {
		own := newAnswer()
		complete(ctx, own)
		return own.text, own.err
	}
	var timeout <-chan time.Time
	if known.latest.fresh() {
		if time.Until(known.next.begun.Add(known.latest.took)) > maxWait {
			return known.latest.text, nil
		}
		timeout = time.After(maxWait)
	}
	select {
	case <-known.next.done:
		return known.next.text, known.next.err
	case <-timeout:
		return known.latest.text, nil
	}
}

func (p *polls) keep(query string, a *answer) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	delete(p.byQuery, query)
	if a.err != nil || len(a.text) < largeAnswer {
		return
	}
	if p.byQuery == nil {
		p.byQuery = map[string]poll{}
	}
	p.byQuery[query] = poll{latest: a}
	time.AfterFunc(answerTTL, func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if p.byQuery[query].latest == a {
			delete(p.byQuery, query)
		}
	})
}
