// Package logsync is the protocol by which a machine sends its log to a team's server, for both its ends.
//
// The server mirrors each stream that it is sent. An edition is one sending of a stream from its start.
// Later facts are appended to it. If the machine replaces facts, it sends a new edition, and the part that
// completes that has the server delete the earlier ones. A repeated batch changes no total.
package logsync

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/cespare/xxhash/v2"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/hmz/hmz/internal/access"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/lazy"
)

const (
	// Path takes a Batch by POST, and answers that or a GET with an Answer.
	Path = "/v1/log"
	// WithdrawPath takes a Withdrawal by POST, and answers with a Withdrawn.
	WithdrawPath = "/v1/log/withdraw"

	// VersionHeader carries Version. A change that an older end would misread raises that. A new field does not.
	VersionHeader = "X-Hmz-Protocol"
	// Version is that of this protocol.
	Version = 1

	// MaxFacts bounds the facts of a batch.
	MaxFacts = 16384
	// MaxParts bounds its parts.
	MaxParts = 1024
	// maxTextBytes bounds the texts of a batch's facts, each of which may repeat those of the one before for free.
	maxTextBytes = 256 << 20
)

// CheckVersion says which end to upgrade, unless a sender's VersionHeader is one that this server reads.
func CheckVersion(header string) error {
	switch version, _ := strconv.Atoi(header); {
	case version > Version:
		return fmt.Errorf("this machine sends version %d of the protocol, and the server reads %d: upgrade hmz on the server", version, Version)
	case version < Version:
		return fmt.Errorf("this machine sends version %d of the protocol, and the server reads %d: upgrade hmz here", version, Version)
	}
	return nil
}

// A Batch is what one request carries. One with no parts only says that its sender is there.
type Batch struct {
	Sender  string `json:"sender"` // Tells a machine's store from any other.
	Host    string `json:"host"`
	Version string `json:"version"` // Of hmz.
	// Sequence rises with each batch. After is that of the last one that was acknowledged, or zero.
	// A server that has not seen that has lost something, and answers 409.
	Sequence int64 `json:"sequence"`
	After    int64 `json:"after"`

	Waiting int    `json:"waiting"`         // The sessions that are left to send after this.
	Stays   bool   `json:"stays,omitempty"` // The sender will be back, as a CI job will not.
	Leaves  bool   `json:"leaves,omitempty"`
	Parts   []Part `json:"parts"`
}

// A Part is some facts of one edition of a stream.
type Part struct {
	Stream    int64 `json:"stream"`
	Edition   int64 `json:"edition"`
	Completes bool  `json:"completes,omitempty"`
	// LostUpto is the time up to which the sender has pruned the stream. What the server has of that stays.
	LostUpto int64 `json:"lost_upto,omitempty"`

	Facts []fact.Fact `json:"-"`
}

// An Answer says whom the server takes the sender for.
type Answer struct {
	access.Person
	Machine string `json:"machine"` // The server's own id.
	// IntervalSeconds is how long the sender should wait before it sends new work by itself, if longer than its own.
	IntervalSeconds float64 `json:"interval_seconds,omitempty"`
}

// A Withdrawal takes the caller's text, or their work in some projects, off the server.
type Withdrawal struct {
	Text     bool     `json:"text,omitempty"`
	Projects []string `json:"projects,omitempty"`
}

// Withdrawn counts the session trees that a Withdrawal has changed.
type Withdrawn struct {
	Sessions int `json:"sessions"`
}

// Encode lays a batch out as sections, each after its length as a varint: its JSON, and then the metadata
// and the content of each part, as the store encodes them.
func (b *Batch) Encode() []byte {
	header, _ := json.Marshal(b) // Texts and numbers always encode.
	body := protowire.AppendBytes(nil, header)
	var metadata, content []byte
	for _, part := range b.Parts {
		facts := make([]*fact.Fact, len(part.Facts))
		for i := range facts {
			facts[i] = &part.Facts[i]
		}
		metadata, content = fact.Encode(metadata[:0], content[:0], facts)
		body = protowire.AppendBytes(protowire.AppendBytes(body, metadata), content)
	}
	return body
}

const (
	maxHeaderBytes = 256 << 10
	maxNameBytes   = 256
)

var (
	errCutShort = errors.New("it is cut short")
	validSender = lazy.Regexp(`^[0-9a-f]{32}$`)
)

// Decode undoes Encode for a sender that is not trusted. The digest is the same for batches with the same parts.
func Decode(body []byte) (_ *Batch, digest uint64, err error) {
	header, size := protowire.ConsumeBytes(body)
	if size < 0 || size > maxHeaderBytes {
		return nil, 0, errors.New("it does not begin with a header")
	}
	body = body[size:]
	b := new(Batch)
	if err := json.Unmarshal(header, b); err != nil {
		return nil, 0, err
	}
	if !validSender().MatchString(b.Sender) || max(len(b.Host), len(b.Version)) > maxNameBytes || b.Sequence <= 0 || b.Waiting < 0 {
		return nil, 0, errors.New("its header is not valid")
	}
	if len(b.Parts) > MaxParts {
		return nil, 0, fmt.Errorf("it has more than %d parts", MaxParts)
	}
	parts, _ := json.Marshal(b.Parts) // Numbers always encode.
	digest = xxhash.Sum64(parts) ^ xxhash.Sum64(body)

	left := allowance{facts: MaxFacts, textBytes: maxTextBytes}
	for i := range b.Parts {
		body, err = b.Parts[i].decode(body, &left)
		if err != nil {
			return nil, 0, fmt.Errorf("part %d: %w", i+1, err)
		}
	}
	if len(body) > 0 {
		return nil, 0, errors.New("something follows its last part")
	}
	return b, digest, nil
}

// An allowance is what a batch may still hold.
type allowance struct{ facts, textBytes int }

func (p *Part) decode(body []byte, left *allowance) (rest []byte, err error) {
	var sections [2][]byte
	for i := range sections {
		section, size := protowire.ConsumeBytes(body)
		if size < 0 {
			return nil, errCutShort
		}
		sections[i] = section
		body = body[size:]
	}

	count := fact.Count(sections[0])
	left.facts -= count
	if left.facts < 0 {
		return nil, fmt.Errorf("the batch has more than %d facts", MaxFacts)
	}
	p.Facts, err = fact.Decode(make([]fact.Fact, 0, count), string(sections[0]), string(sections[1]))
	if err != nil {
		return nil, err
	}
	for i := range p.Facts {
		left.textBytes -= p.Facts[i].Size()
		if left.textBytes < 0 {
			return nil, errors.New("the batch has too much text")
		}
		if err := p.Facts[i].Check(); err != nil {
			return nil, err
		}
		dropImplausible(&p.Facts[i])
	}
	return body, nil
}

// The most that one fact can be billed for.
const (
	maxCost        = 1e6 * 1e9
	maxWebSearches = 1e6
)

// dropImplausible takes out figures that would overflow a team's totals. To refuse them would hold up all else of their sender.
func dropImplausible(f *fact.Fact) {
	if f.Cost < 0 || f.Cost > maxCost {
		f.Cost = 0
	}
	if f.WebSearches < 0 || f.WebSearches > maxWebSearches {
		f.WebSearches = 0
	}
}
