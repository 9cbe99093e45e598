package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/model"
)

// Quotas say how much of each plan's windows is used, and by whom.
type Quotas struct {
	About
	At     time.Time `json:"at,omitzero"` // Set if a past moment was asked about.
	Quotas []Quota   `json:"quotas"`
}

// A QuotaLevel is the latest that a vendor has said of a window that has not reset since.
type QuotaLevel struct {
	CLI      string     `json:"cli"`
	Account  string     `json:"account,omitempty"`
	Limit    string     `json:"limit"`
	Model    string     `json:"model,omitempty"` // Set if it limits only that.
	Minutes  int64      `json:"window_minutes"`
	Percent  float64    `json:"used_percent"`
	ResetsAt *time.Time `json:"resets_at"`
	SeenAt   time.Time  `json:"seen_at"`
	FullAt   *time.Time `json:"full_at"` // A forecast. Nil unless that is before the reset.
}

// A Quota is a level, with an estimate of who used it. The three kinds of share add up to the level.
type Quota struct {
	QuotaLevel
	Sessions    []QuotaShare `json:"sessions"` // The selected ones, the largest first.
	Unselected  float64      `json:"unselected_percent"`
	Unexplained float64      `json:"unexplained_percent"`
	IsEstimate  bool         `json:"shares_are_estimates"` // Always true.
}

// A QuotaShare is what a top-level session and its subagents are estimated to have used.
type QuotaShare struct {
	ID       string  `json:"id"`
	Title    string  `json:"title"`
	Checkout string  `json:"checkout"`
	Percent  float64 `json:"percent"`
}

// Window names the window's length, such as 5h or 7d.
func (q *QuotaLevel) Window() string {
	switch {
	case q.Minutes%(24*60) == 0:
		return fmt.Sprint(q.Minutes/(24*60), "d")
	case q.Minutes%60 == 0:
		return fmt.Sprint(q.Minutes/60, "h")
	}
	return fmt.Sprint(q.Minutes, "m")
}

// Owner says whose limit it is.
func (q *QuotaLevel) Owner() string {
	limit := cmp.Or(q.Model, q.Limit)
	if limit == q.CLI {
		limit = ""
	}
	return format.Join(" ", q.CLI, q.Account, limit)
}

func levelOf(w *analysis.QuotaWindow, now model.Time) QuotaLevel {
	optional := func(at model.Time) *time.Time {
		if at == 0 {
			return nil
		}
		return new(at.UTC())
	}
	top := w.Top()
	return QuotaLevel{
		CLI: w.CLI, Account: w.Account, Limit: w.Limit, Model: w.Model, Minutes: w.Minutes,
		Percent:  percent(float64(top.BasisPoints)),
		ResetsAt: optional(w.Resets), SeenAt: top.Last.UTC(), FullAt: optional(w.FullAt(now)),
	}
}

func percent(basisPoints float64) float64 { return math.Round(basisPoints) / 100 }

// LevelsOf lists those of the windows that have not reset by some moment.
func LevelsOf(windows []analysis.QuotaWindow, now model.Time) []QuotaLevel {
	levels := []QuotaLevel{}
	for i := range windows {
		if w := &windows[i]; now < w.Ends() {
			levels = append(levels, levelOf(w, now))
		}
	}
	return levels
}

// QuotasOf shares windows among all the work of their CLIs, and lists the sessions of which isSelected holds.
// The readings tell whose account a session is on.
func QuotasOf(readings []model.QuotaReading, all *model.Result, isSelected func(session string) bool) (*Quotas, error) {
	q := &Quotas{At: all.Range.AsOf.UTC(), Quotas: []Quota{}}
	accounts := map[string]string{}
	for _, r := range readings {
		accounts[r.Session] = r.Account
	}
	windows := analysis.QuotaWindows(readings)
	spends := make([][]analysis.QuotaSpend, len(windows))
	err := eachItem(all, model.MetadataOnly, func(*model.Turn) {}, func(it *model.Item) {
		for i := range windows {
			if spend, counts := spendOn(&windows[i], it, accounts); counts {
				spends[i] = append(spends[i], spend)
			}
		}
	})

	q.About = Describe(all)
	for i, w := range windows {
		level := levelOf(&w, all.Until)
		if w.Ends() <= all.Until {
			q.Notes = append(q.Notes, fmt.Sprintf("the %s window of %s has reset since it was last read", level.Window(), level.Owner()))
			continue
		}
		quota := Quota{QuotaLevel: level, Sessions: []QuotaShare{}, IsEstimate: true}
		quota.addShares(w.Shares(spends[i]), all, isSelected)
		q.Quotas = append(q.Quotas, quota)
	}
	if len(readings) == 0 {
		q.Notes = []string{"no CLI has told of a plan's limits: Codex does by itself, and Claude Code after hmz setup claude --statusline"}
	}
	return q, err
}

// spendOn tells whether a window may count an item. A session that has read no quota is taken for the usual account's.
func spendOn(w *analysis.QuotaWindow, it *model.Item, accounts map[string]string) (_ analysis.QuotaSpend, counts bool) {
	if !it.IsBilled() || it.Turn.CLI != w.CLI {
		return analysis.QuotaSpend{}, false
	}
	root := it.Turn.Session
	account := accounts[root.ID]
	for root.Parent != nil {
		root = root.Parent
		account = cmp.Or(account, accounts[root.ID])
	}
	spend := analysis.QuotaSpend{
		Session: strings.Clone(root.ID),
		At:      it.When,
		Cost:    it.Request.Price.Cost,
		Tokens:  it.Request.Tokens.Total(),
	}
	isOfModel := strings.Contains(strings.ToLower(it.Model), strings.ToLower(w.Model))
	return spend, account == w.Account && isOfModel && spend.Tokens > 0
}

func (q *Quota) addShares(shares map[string]float64, all *model.Result, isSelected func(string) bool) {
	described := map[string]*model.SessionSummary{}
	for _, s := range all.Sessions {
		if described[s.Root()] == nil || s.Session == s.Root() {
			described[s.Root()] = s
		}
	}

	q.Unexplained = q.Percent
	for _, id := range sortedKeys(shares) {
		share := QuotaShare{ID: id, Percent: percent(shares[id])}
		if s := described[id]; s != nil {
			share.Title = s.Title
			share.Checkout = cmp.Or(s.Checkout, s.Workspace)
		}
		q.Unexplained -= share.Percent
		if isSelected(id) {
			q.Sessions = append(q.Sessions, share)
		} else {
			q.Unselected += share.Percent
		}
	}
	q.Unselected = percent(100 * q.Unselected)
	q.Unexplained = percent(100 * max(q.Unexplained, 0))
	slices.SortStableFunc(q.Sessions, func(a, b QuotaShare) int { return cmp.Compare(b.Percent, a.Percent) })
}
