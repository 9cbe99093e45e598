// Package pricelist holds what the public sources say that models cost, and its form as text.
package pricelist

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"
)

// The names of the sources. Where both list a model, genai-prices is used: it has the dates of
// price changes and the rates of service tiers.
const (
	GenAIPrices = "genai-prices"
	PiAI        = "pi-ai"
)

// A Source is one edition of a public list of prices.
type Source struct {
	Name    string `json:"name"`
	Version string `json:"version"` // Empty if it has none.
	Date    string `json:"date"`    // When it was published, or else downloaded.
}

// A Seller makes or resells models.
type Seller struct {
	ID         string `json:"id"`
	NameMatch  *Rule  `json:"provider_match,omitempty"` // Its other names.
	ModelMatch *Rule  `json:"model_match,omitempty"`    // The names that only its models have.
}

// A Section is the rows of one seller in one source. They are decoded when they are first needed.
type Section struct {
	Source Source
	Seller func() *Seller
	Rows   func() []*Row
	text   string // A line of JSON for the seller, and one for each row.
}

// NewSection makes a section of rows that have been checked.
func NewSection(source Source, seller *Seller, rows []*Row) (*Section, error) {
	var text strings.Builder
	lines := json.NewEncoder(&text)
	err := lines.Encode(seller)
	for _, row := range rows {
		err = errors.Join(err, lines.Encode(row))
	}
	return sectionOf(source, strings.TrimSpace(text.String())), err
}

func sectionOf(source Source, text string) *Section {
	header, body, _ := strings.Cut(text, "\n")
	return &Section{
		Source: source,
		text:   text,
		Seller: sync.OnceValue(func() *Seller { return mustDecode[Seller](header) }),
		Rows: sync.OnceValue(func() (rows []*Row) {
			for line := range strings.Lines(body) {
				rows = append(rows, mustDecode[Row](line))
			}
			return rows
		}),
	}
}

func mustDecode[T any](line string) *T {
	value := new(T)
	if err := json.Unmarshal([]byte(line), value); err != nil {
		panic("pricelist: a list that passed its checksum is damaged: " + err.Error())
	}
	return value
}

// A List is sections, in the order in which they are searched.
type List []*Section

// Join combines lists: genai-prices comes first, and each source's latest edition before its
// earlier ones. Of two editions of one day, that of the earlier list comes first.
func Join(lists ...List) List {
	joined := slices.Concat(lists...)
	slices.SortStableFunc(joined, func(a, b *Section) int {
		return cmp.Or(cmp.Compare(a.Source.Name, b.Source.Name), cmp.Compare(b.Source.Date, a.Source.Date))
	})
	return joined
}

// Sources returns the latest edition of each source in a list that Join made.
func (l List) Sources() []Source {
	sources := []Source{}
	for _, section := range l {
		sources = append(sources, section.Source)
	}
	return slices.CompactFunc(sources, func(a, b Source) bool { return a.Name == b.Name })
}

// Revision changes with the rows, and not with their dates.
func (l List) Revision() uint64 {
	hash := xxhash.New()
	for _, section := range l {
		_, _ = hash.WriteString(section.text) // It never fails.
	}
	return hash.Sum64()
}

// heading begins the text of a list. The number is that of the format.
const heading = "hmz-prices 1"

// String returns the list as text: the heading with a checksum of the rest, and then a paragraph
// for each section. That has a line for the source, one for the seller and one for each row, so a
// reader decodes only the sellers that it meets, and a diff is short.
func (l List) String() string {
	var body strings.Builder
	for _, s := range l {
		fmt.Fprintf(&body, "\n%s\n%s\n", strings.TrimSpace(s.Source.Name+" "+s.Source.Date+" "+s.Source.Version), s.text)
	}
	return firstLineFor(body.String()) + "\n" + body.String()
}

func firstLineFor(body string) string {
	return fmt.Sprintf("%s %016x", heading, xxhash.Sum64String(body))
}

// Parse reads what String wrote.
func Parse(text string) (List, error) {
	first, body, _ := strings.Cut(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	if first != firstLineFor(body) {
		return nil, errors.New("it is cut short, edited, or from a later hmz")
	}
	var list List
	for paragraph := range strings.SplitSeq(strings.TrimSpace(body), "\n\n") {
		origin, rest, found := strings.Cut(paragraph, "\n")
		if !found {
			continue
		}
		var source Source
		source.Name, origin, _ = strings.Cut(origin, " ")
		source.Date, source.Version, _ = strings.Cut(origin, " ")
		list = append(list, sectionOf(source, rest))
	}
	return list, nil
}
