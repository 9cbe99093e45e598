package report

import (
	"fmt"
	"strconv"
)

// A Page is a part of a list. The zero value is all of it.
type Page struct {
	Offset int // How many entries to pass over.
	Limit  int // The most that are listed. Zero is no limit.
}

// ParseCount reads a whole number as it was typed, and refuses one below least. An empty text is zero.
func ParseCount(name, text string, least int) (int, error) {
	if text == "" {
		return 0, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < least {
		return 0, fmt.Errorf("%s takes a whole number from %d up, not %q", name, least, text)
	}
	return n, nil
}

// Cut keeps one page of the runs.
func (r *Runs) Cut(page Page) { r.Runs, r.Next = cut(r.Runs, page, "runs", &r.About) }

// Cut keeps the same page of the rows and of the requests. The totals still cover all.
func (c *Cost) Cut(page Page) {
	c.TotalRows = len(c.Rows)
	c.Rows, c.Next = cut(c.Rows, page, "rows", &c.About)
	if c.Requests != nil {
		var next int
		c.TotalRequests = new(len(c.Requests))
		c.Requests, next = cut(c.Requests, page, "requests", &c.About)
		c.Next = max(c.Next, next)
	}
}

// PageOf returns a page of a list and the offset of the next, which is zero if there is none.
func PageOf[T any](list []T, page Page) (kept []T, next int) {
	kept = list[min(page.Offset, len(list)):]
	if page.Limit <= 0 || page.Limit >= len(kept) {
		return kept, 0
	}
	return kept[:page.Limit], page.Offset + page.Limit
}

// cut is PageOf, with a note of what it leaves out.
func cut[T any](list []T, page Page, noun string, about *About) (kept []T, next int) {
	kept, next = PageOf(list, page)
	if len(kept) == len(list) {
		return kept, next
	}
	note := fmt.Sprintf("this page has %d of the %d %s", len(kept), len(list), noun)
	if next > 0 {
		note += fmt.Sprintf("; the next begins at offset %d", next)
	}
	about.Notes = append(about.Notes, note)
	return kept, next
}
